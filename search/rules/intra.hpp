// StageKind::intra: what a block's luma costs when predicted from the samples above and left of it.
#pragma once

#include "search/rules/job.hpp"
#include "search/rules/metrics.hpp"
#include "search/rules/samples.hpp"

namespace mvfield::search {

enum class IntraMode : std::uint8_t { flat, vertical, horizontal, gradient };
inline constexpr int kIntraModes = 4;

template <class Sample>
class IntraPredictor {
 public:
  MVFIELD_SHARED IntraPredictor(const Surface& picture, Rect area, int depth)
      : picture_(picture), area_(area), depth_(depth) {
    int sum = 0;
    for (int x = area.x; x < area.right(); ++x) sum += above(x);
    for (int y = area.y; y < area.bottom(); ++y) sum += left(y);
    mean_ = (sum + (area.width + area.height) / 2) / (area.width + area.height);
  }

  MVFIELD_SHARED int operator()(IntraMode mode, int x, int y) const {
    if (mode == IntraMode::flat) return mean_;
    if (mode == IntraMode::vertical) return above(x);
    if (mode == IntraMode::horizontal) return left(y);
    return clamp(above(x) + left(y) - above(greatest(area_.x - 1, 0)), 0, (1 << depth_) - 1);
  }

  // A missing side borrows the first sample of the other, and the first block sees grey.
  MVFIELD_SHARED int above(int x) const {
    return area_.y > 0 ? *picture_.at<Sample>(x, area_.y - 1) : beside(0);
  }
  MVFIELD_SHARED int left(int y) const { return area_.x > 0 ? beside(y) : above(0); }

 private:
  MVFIELD_SHARED int beside(int y) const {
    return area_.x > 0 ? *picture_.at<Sample>(area_.x - 1, y) : 1 << (depth_ - 1);
  }

  Surface picture_;
  Rect area_;
  int depth_;
  int mean_ = 0;
};

template <class Sample>
MVFIELD_SHARED Match intra_match(const StageView& view, BlockPos pos) {
  const Rect area = view.area(pos);
  const IntraPredictor<Sample> predict(view.current(), area, view.rules->depth);
  std::uint64_t best = kNoCost;
  for (int mode = 0; mode < kIntraModes; ++mode) {
    const auto residual = [&](int x, int y) {
      if (is_masked(view.mask(), x, y)) return 0;
      return *view.current().at<Sample>(x, y) - predict(static_cast<IntraMode>(mode), x, y);
    };
    best = least(best, block_distortion(view.stage->metric, residual, area));
  }
  return {{}, {}, best, best};
}

}  // namespace mvfield::search
