// Tells the user where a video that we write will not show as its source did.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/video/video.hpp"

namespace mvfield::io {

inline bool has_fields(const VideoInfo& info) {
  return info.interlacing == 't' || info.interlacing == 'b';
}

/// Which is what a reader assumes, if it is not told.
inline bool is_bt601(int matrix) { return matrix == kUnspecified || matrix == 5 || matrix == 6; }

/// A note, or none, of what `source` states and a reader of the output, who sees `kept`, will not
/// assume. `format` is that of the pictures written.
std::vector<std::string> note_losses(const std::string& path, const Format& format,
                                     const VideoInfo& source, const VideoInfo& kept);

/// A note, or none, of the wanted extras that no output gets. `holds_tracks` is for a container.
std::vector<std::string> note_extras(const std::string& path, const Extras& extras,
                                     bool holds_tracks);

/// For an output that holds a frame rate at most, and no time for each frame.
class Cadence {
 public:
  explicit Cadence(const VideoInfo& info) : rate_(info.frame_rate), time_base_(info.time_base) {}

  void add(const Timing& time);
  /// Adds a note if some frame will be shown over a frame's length from its time.
  void note_drift(const std::string& path, std::vector<std::string>& notes) const;

 private:
  Ratio rate_;
  Ratio time_base_;
  std::optional<double> origin_;  ///< In frames.
  std::int64_t frames_ = 0;
  bool drifts_ = false;
};

/// The least format that holds every sample of this one, and that FFmpeg reads right from Y4M. It
/// takes an unknown depth, such as that of "420p11", for 8 bits.
Format widely_read(const Format& format);

}  // namespace mvfield::io
