// The prediction of one block, through the gatherer.
#pragma once

#include "kernels/cpu/table.hpp"

namespace mvfield::kernels::cpu {

/// Room for the largest block.
template <class Sample>
using BlockBuffer = TileBuffer<Sample, kMaxBlockSide, kMaxBlockSide>;

/// Each function returns either `spare`, which it has filled, or a view of the plane itself.
template <class Sample>
class Predictor {
 public:
  using In = Rows<const Sample>;

  Predictor(const search::Rules& rules, const PixelKernels<Sample>& kernels)
      : rules_(rules), kernels_(kernels) {}

  /// `block` is as for search::taps_for().
  In luma(const search::Surface& plane, Rect area, Size block, Vector v, Rows<Sample> spare) {
    const Rect moved{area.x + (v.x >> 2), area.y + (v.y >> 2), area.width, area.height};
    if (search::is_whole(v))
      return view_or_gather(plane, search::luma_outside(rules_), moved, spare);
    const In from = with_margin(plane, search::luma_outside(rules_), moved, search::kTapsBefore,
                                search::kTapsAfter);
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
    if ((shift.fraction_x | shift.fraction_y) == 0)
      return view_or_gather(plane, outside, moved, spare);
    kernels_.chroma(with_margin(plane, outside, moved, 0, 1), spare, {area.width, area.height},
                    shift);
    return spare;
  }

  In weighted(In luma, Size size, Weight weight, Rows<Sample> spare) const {
    if (weight == Weight{}) return luma;
    kernels_.weigh(luma, spare, size, weight, rules_.peak());
    return spare;
  }

 private:
  static constexpr int kTileSide = kMaxBlockSide + search::kTaps;

  In with_margin(const search::Surface& plane, search::Outside outside, Rect area, int before,
                 int after) {
    const Rect tile{area.x - before, area.y - before, area.width + before + after,
                    area.height + before + after};
    return view_or_gather(plane, outside, tile, tile_.rows()).at(before, before);
  }

  const search::Rules& rules_;
  const PixelKernels<Sample>& kernels_;
  TileBuffer<Sample, kTileSide, kTileSide> tile_;
};

}  // namespace mvfield::kernels::cpu
