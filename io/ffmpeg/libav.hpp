// FFmpeg's headers, and owners for its objects.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include "io/video/damage.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/hwcontext.h>
#include <libavutil/imgutils.h>
#include <libavutil/mastering_display_metadata.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

namespace mvfield::io::ffmpeg {

struct Release {
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVCodecParameters* stream) const { avcodec_parameters_free(&stream); }
  void operator()(AVCodecParserContext* parser) const { av_parser_close(parser); }
  void operator()(AVBufferRef* buffer) const { av_buffer_unref(&buffer); }
  void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
  /// For a context from avio_alloc_context().
  void operator()(AVIOContext* stream) const {
    av_freep(&stream->buffer);
    avio_context_free(&stream);
  }
  void operator()(AVFormatContext* file) const {
    if (file->iformat != nullptr) return avformat_close_input(&file);
    avio_closep(&file->pb);
    avformat_free_context(file);
  }
};

template <typename T>
using Owned = std::unique_ptr<T, Release>;

/// Owns what an allocator returned, or throws if it failed.
template <typename T>
Owned<T> own(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return Owned<T>(object);
}

/// Throws if a status is a failure: of the memory or the threads, or else to write `path`.
void check_written(int status, const std::string& path);
/// Throws if a status says that the machine, and not a file, has failed.
void check_resources(int status);

/// For a decoder's `opaque`. Each of its threads has the one that its packet was sent with, so the
/// decoder's log reaches the watch with the packet's number.
struct PacketTag {
  std::atomic<DamageWatch*> watch;  ///< Null if the log is not to be heard.
  std::atomic<std::int64_t> packet;
  std::int64_t pts;
};

/// Another library in the process may use `opaque` too, so only tags that are listed here are read.
class PacketTags {
 public:
  static constexpr std::int64_t kCount = 2048;  ///< More than a decoder holds.

  PacketTags();
  PacketTags(const PacketTags&) = delete;
  PacketTags& operator=(const PacketTags&) = delete;
  ~PacketTags();

  /// They are used in turn.
  PacketTag& operator[](std::int64_t turn) { return tags_[(turn + kCount) % kCount]; }
  /// Null unless it is one of ours.
  static const PacketTag* find(const void* opaque);

 private:
  std::array<PacketTag, kCount> tags_{};
};

/// Keeps FFmpeg's log off the terminal, so that a failure stays one line.
void capture_log();
/// The last error that FFmpeg logged on this thread since the call before, or else the status's.
std::string explain(int status);
/// The warnings and errors of this thread since the call before, without those of codecs.
std::vector<LogLine> take_demuxer_log();

}  // namespace mvfield::io::ffmpeg
