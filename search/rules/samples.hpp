// The value of one sample: outside the picture, in the pyramid, between pixels, and weighted.
// A `Source` here is anything that returns the sample at (x, y) as an int.
#pragma once

#include "search/rules/job.hpp"

namespace mvfield::search {

/// What a plane continues with beyond its edges.
struct Outside {
  bool constant;
  int value;
  friend constexpr bool operator==(Outside, Outside) = default;
};

MVFIELD_SHARED Outside luma_outside(const Rules& rules) {
  return {rules.edge == Edge::constant, rules.edge_value};
}

/// A constant border has no colour.
MVFIELD_SHARED Outside chroma_outside(const Rules& rules) {
  return {rules.edge == Edge::constant, 1 << (rules.depth - 1)};
}

/// Sample (x, y) of a plane without end. `at` is only asked for those within `size`.
template <class Source>
MVFIELD_SHARED int extended_sample(const Source& at, Size size, Outside outside, int x, int y) {
  const int inside_x = clamp(x, 0, size.width - 1);
  const int inside_y = clamp(y, 0, size.height - 1);
  if (outside.constant && (inside_x != x || inside_y != y)) return outside.value;
  return at(inside_x, inside_y);
}

/// A plane without end.
template <class Sample>
struct Extended {
  Surface surface;
  Outside outside{};

  MVFIELD_SHARED int operator()(int x, int y) const {
    const auto at = [this](int column, int row) -> int { return *surface.at<Sample>(column, row); };
    return extended_sample(at, surface.size, outside, x, y);
  }
};

/// Sample (x, y) of the next level of the pyramid.
template <class Source>
MVFIELD_SHARED int halved(const Source& at, int x, int y) {
  return (at(2 * x, 2 * y) + at(2 * x + 1, 2 * y) + at(2 * x, 2 * y + 1) +
          at(2 * x + 1, 2 * y + 1) + 2) >>
         2;
}

/// A coarse sample is ignored if any of its four is.
template <class Source>
MVFIELD_SHARED int halved_mask(const Source& at, int x, int y) {
  return at(2 * x, 2 * y) | at(2 * x + 1, 2 * y) | at(2 * x, 2 * y + 1) | at(2 * x + 1, 2 * y + 1);
}

MVFIELD_SHARED int average(int a, int b) { return (a + b + 1) >> 1; }

MVFIELD_SHARED int weighted(int sample, Weight weight, int peak) {
  return clamp(((sample * weight.scale + 32) >> 6) + weight.offset, 0, peak);
}

MVFIELD_SHARED int six_taps(int a, int b, int c, int d, int e, int f) {
  return a + f - 5 * (b + e) + 20 * (c + d);
}

/// H.264's samples at twice the resolution: (x, y) moved by half_x and half_y half pixels, 0 to 2.
template <class Source>
MVFIELD_SHARED int h264_half_sample(const Source& at, int x, int y, int half_x, int half_y,
                                    int peak) {
  x += half_x >> 1;
  y += half_y >> 1;
  const bool across = (half_x & 1) != 0;
  const bool down = (half_y & 1) != 0;
  if (!across && !down) return at(x, y);
  int sum = 0;
  for (int i = down ? -2 : 0; i <= (down ? 3 : 0); ++i) {
    const int row = y + i;
    const int value = across ? six_taps(at(x - 2, row), at(x - 1, row), at(x, row), at(x + 1, row),
                                        at(x + 2, row), at(x + 3, row))
                             : 32 * at(x, row);
    const int tap = i == 0 || i == 1 ? 20 : (i == -1 || i == 2 ? -5 : 1);
    sum += value * (down ? tap : 32);
  }
  return clamp((sum + 512) >> 10, 0, peak);
}

/// The two half-pixel positions whose average is a quarter-pixel position. They may be the same.
struct HalfPair {
  int x0, y0, x1, y1;
};

/// A diagonal position takes the two corners that are fractional in one direction only.
MVFIELD_SHARED HalfPair h264_half_pair(int quarter_x, int quarter_y) {
  const HalfPair pair{quarter_x >> 1, quarter_y >> 1, (quarter_x + 1) >> 1, (quarter_y + 1) >> 1};
  const bool flip = (quarter_x & quarter_y & 1) != 0 && ((pair.x0 + pair.y0) & 1) == 0;
  return flip ? HalfPair{pair.x1, pair.y0, pair.x0, pair.y1} : pair;
}

template <class Source>
MVFIELD_SHARED int h264_sample(const Source& at, int x, int y, int quarter_x, int quarter_y,
                               int peak) {
  const HalfPair pair = h264_half_pair(quarter_x, quarter_y);
  const int first = h264_half_sample(at, x, y, pair.x0, pair.y0, peak);
  if (((quarter_x | quarter_y) & 1) == 0) return first;
  return average(first, h264_half_sample(at, x, y, pair.x1, pair.y1, peak));
}

/// A separable filter at one fractional position.
struct Taps {
  const std::int8_t* across;
  const std::int8_t* down;
  int first_bias;
  int first_shift;
  int peak;

  MVFIELD_SHARED int first_pass(int sum) const { return (sum + first_bias) >> first_shift; }
  MVFIELD_SHARED int second_pass(int sum) const {
    return clamp((sum + (2048 >> first_shift)) >> (12 - first_shift), 0, peak);
  }
};

/// `block` is the size that a codec would see: that of a whole block, even at the picture's edge.
MVFIELD_SHARED Taps taps_for(const Rules& rules, Size block, Vector v) {
  const FilterBank& bank = rules.bank;
  return {bank.taps[block.width <= 4 ? 1 : 0][v.x & 3],
          bank.taps[block.height <= 4 ? 1 : 0][v.y & 3], bank.first_bias, bank.first_shift,
          rules.peak()};
}

MVFIELD_SHARED Size coded_size(const Stage& stage, Rect area) {
  return {greatest(area.width, stage.shape.block.width),
          greatest(area.height, stage.shape.block.height)};
}

template <class Source>
MVFIELD_SHARED int separable_sample(const Source& at, int x, int y, const Taps& taps) {
  int total = 0;
  for (int j = 0; j < kTaps; ++j) {
    if (taps.down[j] == 0) continue;
    int sum = 0;
    for (int i = 0; i < kTaps; ++i) {
      sum += taps.across[i] * at(x + i - kTapsBefore, y + j - kTapsBefore);
    }
    total += taps.down[j] * taps.first_pass(sum);
  }
  return taps.second_pass(total);
}

/// The luma that `v` predicts for (x, y). It reads from kTapsBefore to kTapsAfter around there.
template <class Source>
MVFIELD_SHARED int luma_sample(const Rules& rules, const Source& at, Size block, int x, int y,
                               Vector v) {
  x += v.x >> 2;
  y += v.y >> 2;
  if (is_whole(v)) return at(x, y);
  if (rules.filter == Filter::h264) return h264_sample(at, x, y, v.x & 3, v.y & 3, rules.peak());
  return separable_sample(at, x, y, taps_for(rules, block, v));
}

/// A luma vector in the samples of a chroma plane: whole ones, and sixteenths.
struct ChromaShift {
  int x, y, fraction_x, fraction_y;
};

MVFIELD_SHARED ChromaShift chroma_shift(const Rules& rules, Vector v) {
  const int x = v.x * (4 >> rules.chroma_shift_x);
  const int y = v.y * (4 >> rules.chroma_shift_y);
  return {x >> 4, y >> 4, x & 15, y & 15};
}

/// Bilinear, as in H.264.
MVFIELD_SHARED int chroma_blend(int a, int b, int c, int d, const ChromaShift& shift) {
  const int upper = a * (16 - shift.fraction_x) + b * shift.fraction_x;
  const int lower = c * (16 - shift.fraction_x) + d * shift.fraction_x;
  return (upper * (16 - shift.fraction_y) + lower * shift.fraction_y + 128) >> 8;
}

template <class Source>
MVFIELD_SHARED int chroma_sample(const Rules& rules, const Source& at, int x, int y, Vector v) {
  const ChromaShift shift = chroma_shift(rules, v);
  x += shift.x;
  y += shift.y;
  return chroma_blend(at(x, y), at(x + 1, y), at(x, y + 1), at(x + 1, y + 1), shift);
}

/// The chroma samples that a block's luma touches.
MVFIELD_SHARED Rect chroma_area(const Rules& rules, Rect area) {
  const int x = area.x >> rules.chroma_shift_x;
  const int y = area.y >> rules.chroma_shift_y;
  return {x, y, ((area.right() - 1) >> rules.chroma_shift_x) - x + 1,
          ((area.bottom() - 1) >> rules.chroma_shift_y) - y + 1};
}

/// Whether the mask hides a luma sample. A chroma sample goes with its top-left luma sample.
MVFIELD_SHARED bool is_masked(const Surface& mask, int x, int y) {
  return mask.data != nullptr && *mask.at<std::uint8_t>(x, y) != 0;
}

}  // namespace mvfield::search
