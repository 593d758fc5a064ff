// What makes a written video play as its source did: when each frame is shown, and which way up.
#pragma once

#include "io/ffmpeg/versions.hpp"
#include "io/video/video.hpp"

namespace mvfield::io::ffmpeg {

using DisplayMatrix = std::array<std::int32_t, 9>;

/// The stream's or else the frame's, which may be null. None if it leaves the picture as it is.
std::optional<DisplayMatrix> display_matrix_of(const AVStream& stream, const AVFrame* frame);
/// Fills in the HDR data, from the same places.
void read_light(const AVStream& stream, const AVFrame* frame, VideoInfo& info);
/// Gives a stream the rotation and the HDR data.
void write_side_data(const VideoInfo& info, AVStream& stream);

/// As in VideoInfo.
AVFieldOrder field_order_of(char interlacing);

/// The formats that an encoder takes, or none if it does not say.
std::vector<AVPixelFormat> pixel_formats_of(const AVCodec& codec);

/// What a container keeps depends on the codec and on FFmpeg's release. So this reads the finished
/// file at `written`, and notes what it lacks of `meant`.
std::vector<std::string> read_back(const std::string& written, const std::string& path,
                                   const Format& format, const VideoInfo& meant);

inline constexpr AVRational kMicroseconds{1, AV_TIME_BASE};

/// A longer leap of a clock is a splice, as in FFmpeg's own program.
inline constexpr std::int64_t kLongestPauseSeconds = 10;

/// The times of a video's frames as it is read.
class Timeline {
 public:
  /// With `splices`, as in MPEG-TS, a clock that leaps means a new part, which follows at once.
  Timeline(const VideoInfo& info, bool splices);

  Timing place(const AVFrame& frame);

 private:
  /// Some muxers store the wrong times of showing, and then those of decoding fall less often.
  struct Times {
    std::optional<std::int64_t> last;
    std::int64_t falls = 0;

    void add(std::int64_t time) {
      if (!DamageWatch::is_made_up(time) && std::exchange(last, time) >= time) ++falls;
    }
  };

  Times pts_;
  Times dts_;
  bool splices_;
  std::int64_t period_;
  std::int64_t longest_pause_;
  std::int64_t shift_ = 0;
  std::optional<std::int64_t> last_;
};

/// Turns the source's times into the rising ones that an encoder needs, from 0.
class Clock {
 public:
  struct Slot {
    std::int64_t start;
    std::int64_t duration;
  };

  /// `codec` is null if the frames are coded already.
  Clock(const VideoInfo& info, const AVOutputFormat& container, const AVCodec* codec);

  AVRational time_base() const { return time_base_; }
  /// The source's time for 0, in microseconds, once a frame has had a time.
  std::optional<std::int64_t> origin() const;
  /// A frame with no time, or with one that does not rise, follows the frame before it.
  Slot place(const Timing& time);

 private:
  AVRational source_base_;
  AVRational time_base_;
  std::int64_t period_;
  std::optional<std::int64_t> origin_;  ///< The source's time for 0.
  std::optional<Slot> last_;
};

}  // namespace mvfield::io::ffmpeg
