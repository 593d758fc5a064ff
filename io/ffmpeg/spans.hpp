// Decodes several spans of a stream at once, and gives the frames that one decoder would.
//
// A span runs from one entry to a later one. Its decoder stops short of a closed entry, and drains.
// Past an open one it goes on, for the leading pictures, until it gives that entry's own frame.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "io/ffmpeg/codec.hpp"

namespace mvfield::io::ffmpeg {

struct SpanLimits {
  int decoders = 1;
  int threads = 1;             ///< Of each decoder.
  std::int64_t least_packets;  ///< Of a span.
  std::size_t waiting_bytes;   ///< Of the frames that one decoder may have ready.
};

/// One thread at a time may call it. That thread also reads the packets.
class SpanDecoder {
 public:
  /// With `entered`, the demuxer is at an entry and not at the stream's start.
  SpanDecoder(const CodecSetup& setup, Demuxer& demuxer, const SpanLimits& limits, bool entered);
  SpanDecoder(const SpanDecoder&) = delete;
  SpanDecoder& operator=(const SpanDecoder&) = delete;
  ~SpanDecoder();

  /// Nothing at the end. It reads ahead for no more than `wanted` frames, this one included.
  std::optional<Decoded> next(std::int64_t wanted);

  /// How many have begun.
  std::int64_t spans() const { return first_span_ + std::ssize(spans_); }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Span {
    std::shared_ptr<const Coded> entry;
    std::int64_t first;  ///< These two count the packets that were read.
    std::int64_t cursor;
    const Span* after = nullptr;
    std::deque<std::int64_t> dts{};  ///< Of its first packets.
    std::deque<Decoded> frames{};
    bool starved = false;
    bool done = false;
    std::exception_ptr failure{};
  };

  struct Worker {
    std::condition_variable woken;
    std::size_t waiting_bytes = 0;
    std::thread thread;
  };

  // On the caller's thread.
  bool has_room(std::int64_t wanted) const;
  void feed(Lock& lock);
  void begin_span(const std::shared_ptr<const Coded>& entry);
  void await(Lock& lock, const Span& span, std::int64_t wanted);
  Decoded hand_out(Span& span);
  Worker& worker_of(std::int64_t span) { return workers_[span % limits_.decoders]; }

  // On a worker's.
  void work(std::int64_t first_span);
  void decode(Codec& codec, Span& span, Worker& worker);
  std::shared_ptr<const Coded> packet_for(Span& span, Worker& worker);
  void deliver(Decoded decoded, Span& span, Worker& worker);

  const CodecSetup& setup_;
  Demuxer& demuxer_;
  SpanLimits limits_;
  bool entered_;

  std::mutex mutex_;
  std::condition_variable progress_;
  const Span* awaited_ = nullptr;
  std::deque<std::shared_ptr<const Coded>> packets_;  ///< Those that a span may still need.
  std::size_t packet_bytes_ = 0;
  std::int64_t read_ = 0;
  std::int64_t last_read_ = 0;  ///< These two are indices in the stream.
  std::int64_t last_given_ = 0;
  bool ended_ = false;
  bool stopping_ = false;
  std::deque<Span> spans_;
  std::int64_t first_span_ = 0;
  std::deque<Worker> workers_;
};

}  // namespace mvfield::io::ffmpeg
