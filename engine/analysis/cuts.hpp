// Tells a scene cut from a flash, a fade, a mixed frame and a stretch of noise, by the frames
// round it. The verdict on a frame depends only on those within SceneAnalyser's reach.
#pragma once

#include <map>
#include <optional>

#include "engine/analysis/novelty.hpp"

namespace mvfield::detail {

/// Consecutive frames of one format. It looks at each only when it has to.
class CutFinder {
 public:
  /// `kernels` can read the frames.
  CutFinder(const NoveltyMeter& meter, const Format& format, std::span<const PictureView> frames,
            kernels::PlaneKernels& kernels)
      : meter_(meter), format_(format), frames_(frames), kernels_(kernels), seen_(frames.size()) {}

  /// Makes the thumbnails of these frames in one call.
  void look_at(int first, int count);
  const Novelty& novelty(int frame, int earlier);

  /// Whether is_cut() is false whichever frames follow.
  bool surely_follows(int frame);
  bool is_cut(int frame);

 private:
  bool has(int frame) const { return frame >= 0 && frame < std::ssize(frames_); }
  const Thumbnail& thumbnail(int frame);
  double apart(int a, int b) { return distance(thumbnail(a), thumbnail(b)); }

  bool breaks(int frame);
  bool is_mixed(int frame);
  bool is_bridged(int frame);
  bool goes_on_with_noise(int frame);

  const NoveltyMeter& meter_;
  Format format_;
  std::span<const PictureView> frames_;
  kernels::PlaneKernels& kernels_;
  std::vector<std::optional<Thumbnail>> seen_;
  std::map<std::pair<int, int>, Novelty> novelties_;
};

}  // namespace mvfield::detail
