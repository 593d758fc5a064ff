// Measures how new a frame is, by a controlled experiment: it is searched for in the one before,
// and in that one turned upside down, which has the same brightness, contrast and kind of detail
// but shows something else. After a cut, the two searches do about equally well.
#pragma once

#include "engine/analysis/thumbnails.hpp"
#include "mvfield/estimator.hpp"

namespace mvfield::detail {

/// How a frame follows from another.
struct Novelty {
  enum class Blank : std::uint8_t { neither, now, before };

  double value = 0;  ///< FrameStats::novelty.
  /// If just one of the two shows nothing, only the frames round them can tell a cut from a fade.
  Blank blank = Blank::neither;

  /// Within a shot, the previous frame leaves at most half the error energy that the control does.
  bool is_high() const { return value * value > 0.5; }
};

class NoveltyMeter {
 public:
  NoveltyMeter(Size picture, const Execution& execution);
  Novelty measure(const Thumbnail& now, const Thumbnail& before) const;

 private:
  Estimator near_;
  Estimator far_;  ///< For a fast pan.
};

}  // namespace mvfield::detail
