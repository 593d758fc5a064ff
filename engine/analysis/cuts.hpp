// Finds scene cuts by a controlled experiment: a frame is searched for in the one before, and in
// that one turned upside down, which has the same brightness, contrast and kind of detail but shows
// something else. After a cut, the two searches do about equally well.
#pragma once

#include <vector>

#include "kernels/planes.hpp"
#include "mvfield/estimator.hpp"

namespace mvfield::detail {

class CutDetector {
 public:
  CutDetector(const Format& format, const Execution& execution);

  /// FrameStats::novelty, for each of a run of frames but its first. `kernels` can read them.
  std::vector<double> novelties(std::span<const PictureView> frames,
                                kernels::PlaneKernels& kernels) const;

  /// Within a shot, the previous frame leaves at most half the error energy that the control does.
  static bool is_cut(double novelty) { return novelty * novelty > 0.5; }

 private:
  struct Thumbnail;

  double novelty(const Thumbnail& now, const Thumbnail& before) const;

  Format format_;
  int factor_;
  Estimator estimator_;
};

}  // namespace mvfield::detail
