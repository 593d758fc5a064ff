// What makes a written video play as its source did: when each frame is shown, and which way up.
#pragma once

#include "io/ffmpeg/libav.hpp"
#include "io/video/video.hpp"

namespace mvfield::io::ffmpeg {

using DisplayMatrix = std::array<std::int32_t, 9>;

std::optional<DisplayMatrix> display_matrix_of(const AVStream& stream);
void set_display_matrix(AVStream& stream, const DisplayMatrix& matrix);

Timing timing_of(const AVFrame& frame);

/// Turns the source's times into the rising ones that an encoder needs.
class Clock {
 public:
  struct Slot {
    std::int64_t start;
    std::int64_t duration;
  };

  Clock(const VideoInfo& info, const AVOutputFormat& container, const AVCodec& codec);

  AVRational time_base() const { return time_base_; }
  /// A frame with no time, or with one that does not rise, follows the frame before it.
  Slot place(const Timing& time);

 private:
  AVRational source_base_;
  AVRational time_base_;
  std::int64_t period_;
  std::optional<Slot> last_;
};

}  // namespace mvfield::io::ffmpeg
