// The prediction of one block, through the gatherer.
#pragma once

#include "kernels/cpu/half_pixel_cache.hpp"

namespace mvfield::kernels::cpu {

/// Room for the largest block.
template <class Sample>
using BlockBuffer = TileBuffer<Sample, kMaxBlockSide, kMaxBlockSide>;

/// What luma is predicted from.
template <class Sample>
struct Luma {
  search::Surface plane;
  Weight weight;
  HalfPixelCache<Sample>* cache = nullptr;
};

/// Each function returns either `spare`, which it has filled, or a view of the plane itself. The
/// rows of `spare` may be written up to a multiple of 16 bytes.
template <class Sample>
class Predictor {
 public:
  using In = Rows<const Sample>;

  Predictor(const search::Rules& rules, const PixelKernels<Sample>& kernels)
      : rules_(rules), kernels_(kernels) {}

  /// `block` is as for search::taps_for().
  In luma(const Luma<Sample>& from, Rect area, Size block, Vector v, Rows<Sample> spare) {
    In luma = spare;
    if (from.cache != nullptr && !search::is_whole(v)) {
      from.cache->predict(area, v, spare);
    } else {
      luma = filtered(from.plane, area, block, v, spare);
    }
    return weighted(luma, {area.width, area.height}, from.weight, spare);
  }

  /// The same without a cache or a weight.
  In filtered(const search::Surface& plane, Rect area, Size block, Vector v, Rows<Sample> spare) {
    const Rect moved{area.x + (v.x >> 2), area.y + (v.y >> 2), area.width, area.height};
    const search::Outside outside = search::luma_outside(rules_);
    if (search::is_whole(v)) return kernels_.view_or_gather(plane, outside, moved, spare);
    const In from = with_margin(plane, outside, moved, search::kTapsBefore,
                                {search::kTapsAfter + 1, search::kTapsAfter});
    const Size size{area.width, area.height};
    if (rules_.filter == Filter::h264) {
      kernels_.h264(from, spare, size, v.x & 3, v.y & 3, rules_.peak());
    } else {
      kernels_.separable(from, spare, size, search::taps_for(rules_, block, v));
    }
    return spare;
  }

  /// `area` is in chroma samples: see search::chroma_area().
  In chroma(const search::Surface& plane, Rect area, Vector v, Rows<Sample> spare) {
    const search::ChromaShift shift = search::chroma_shift(rules_, v);
    const Rect moved{area.x + shift.x, area.y + shift.y, area.width, area.height};
    const search::Outside outside = search::chroma_outside(rules_);
    if ((shift.fraction_x | shift.fraction_y) == 0) {
      return kernels_.view_or_gather(plane, outside, moved, spare);
    }
    kernels_.chroma(with_margin(plane, outside, moved, 0, {1, 1}), spare, {area.width, area.height},
                    shift);
    return spare;
  }

  /// Both planes, as PixelKernels::chroma_pair() lays them out. `area` is at most half of `to`
  /// wide.
  void chroma_pair(const search::Surface* planes, Rect area, Vector v, Rows<Sample> to) {
    const search::ChromaShift shift = search::chroma_shift(rules_, v);
    const Rect tile{area.x + shift.x, area.y + shift.y, area.width + 1, area.height + 1};
    const search::Outside outside = search::chroma_outside(rules_);
    kernels_.chroma_pair(kernels_.view_or_gather(planes[0], outside, tile, tile_.rows()),
                         kernels_.view_or_gather(planes[1], outside, tile, second_tile_.rows()), to,
                         {area.width, area.height}, shift);
  }

  In weighted(In luma, Size size, Weight weight, Rows<Sample> spare) const {
    if (weight == Weight{}) return luma;
    kernels_.weigh(luma, spare, size, weight, rules_.peak());
    return spare;
  }

 private:
  In with_margin(const search::Surface& plane, search::Outside outside, Rect area, int before,
                 Size after) {
    const Rect tile{area.x - before, area.y - before, area.width + before + after.width,
                    area.height + before + after.height};
    return kernels_.view_or_gather(plane, outside, tile, tile_.rows()).at(before, before);
  }

  const search::Rules& rules_;
  const PixelKernels<Sample>& kernels_;
  TileBuffer<Sample, kMaxBlockSide + 16, kMaxBlockSide + search::kTaps> tile_;
  TileBuffer<Sample, kMaxBlockSide / 2 + 16, kMaxBlockSide + 1> second_tile_;
};

}  // namespace mvfield::kernels::cpu
