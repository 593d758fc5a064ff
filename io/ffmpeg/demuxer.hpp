// The packets of a file's video, as the rules for damage let them through.
#pragma once

#include <deque>

#include "io/ffmpeg/opening.hpp"
#include "io/ffmpeg/syntax.hpp"
#include "io/files/input_file.hpp"

namespace mvfield::io::ffmpeg {

struct Coded {
  Owned<AVPacket> packet;
  std::int64_t index = 0;  ///< Among the stream's packets.
  std::int64_t pts = 0;    ///< As DamageWatch::Turn's.
  Coding coding{};
  bool monochrome = false;
  std::string headers{};  ///< For an entry: what a decoder that starts here lacks.

  /// By an edit list.
  bool is_hidden() const { return (packet->flags & AV_PKT_FLAG_DISCARD) != 0; }
};

class Demuxer {
 public:
  /// With `pipe`, which must outlive it, the bytes come from there.
  Demuxer(const std::string& name, const Opening& opening, const ReadOptions& options,
          InputFile* pipe = nullptr);

  AVFormatContext& file() const { return *file_; }
  AVStream& stream() const { return *stream_; }
  const AVCodec& codec() const { return *codec_; }
  DamageWatch& watch() { return *watch_; }
  bool knows_syntax() const { return syntax_->knows_codec(); }
  bool is_monochrome() const { return syntax_->is_monochrome(); }

  /// Null at the end, and at damage that ends the video.
  std::shared_ptr<const Coded> next();

  // These two go to a landmark before any packet is read. The first is quick, but not every
  // container can do it. If it returns false, the demuxer is spoilt.
  bool jump_to(const Landmark& landmark);
  bool walk_to(const Landmark& landmark);

 private:
  std::vector<LogLine> open_file(const Opening& opening);
  std::vector<LogLine> checked_log() const;
  void pick_stream();
  int read(AVPacket& packet);
  void admit(Owned<AVPacket> packet);
  void land(Owned<AVPacket> packet, const Landmark& landmark);

  std::string name_;
  Owned<AVIOContext> pipe_context_;
  Owned<AVFormatContext> file_;
  AVStream* stream_ = nullptr;
  const AVCodec* codec_ = nullptr;
  Owned<AVPacket> joined_tiles_;  ///< Null unless it is a tiled image, and empty once it is read.
  std::optional<Syntax> syntax_;
  std::optional<DamageWatch> watch_;
  std::deque<Owned<AVPacket>> unsent_;
};

/// `first_shown` is the packet of frame 0. The survey ends once it has passed the frame `until`.
Survey survey(Demuxer& demuxer, std::int64_t first_shown, std::int64_t until);

/// H.264 need not say how far it reorders. FFmpeg then learns that from a frame that comes too
/// late, and drops it, so the frames would depend on where decoding began. A strict decoder waits
/// instead.
inline bool may_reorder_further(const AVCodecParameters& stream) {
  return stream.codec_id == AV_CODEC_ID_H264 && stream.video_delay > 0;
}

inline std::optional<std::int64_t> known(std::int64_t time) {
  return time == AV_NOPTS_VALUE ? std::nullopt : std::optional(time);
}

}  // namespace mvfield::io::ffmpeg
