// The arithmetic of the temporal filter, which host and device both compile. Every value fits 16
// bits, so that cpu/simd/blend.hpp can do the same with a tile in each lane.
//
// A plane is covered four times over by 8x8 tiles. In each tile, a prediction's difference from the
// frame goes through a DCT, and a coefficient counts for less the larger it is. So a prediction
// still helps at the frequencies where it is right, and nothing that stands out from the noise can
// cross from one frame to another. The tiles' changes fade into each other.
#pragma once

#include "search/rules/shared.hpp"

namespace mvfield::kernels {

inline constexpr int kTileSide = 8;
inline constexpr int kTileStep = 4;
inline constexpr int kTileSamples = kTileSide * kTileSide;

/// Tiles hold samples at this depth, whatever the picture's is.
inline constexpr int kBlendDepth = 12;
inline constexpr int kLargestChange = (1 << kBlendDepth) - 1;

inline constexpr int kOne = 32767;  ///< Of a fraction.
/// Shares are added up at this fewer bits, and the frame's own is then kOwnShare.
inline constexpr int kShareShift = 6;
inline constexpr int kOwnShare = 512;

/// With these two, the sum of the weighted coefficients fits.
inline constexpr int kMostNeighbours = 16;
inline constexpr int kLargestTolerance = 5000;

/// Sets a coefficient's limit for shrinking at three times the noise that is left in it.
inline constexpr int kShrinkLimit = 144;
/// The most that emphasis adds to a coefficient, as a fraction of the tolerance.
inline constexpr int kEmphasisLimit = 9830;

struct BlendRule {
  /// A tile of a prediction counts for nothing up to this mean agreement of its coefficients, and
  /// from there its trust rises with this slope.
  int least_agreement = 0;
  int slope = 1;
  /// Whether coefficients that are still within the noise are shrunk. Otherwise they get emphasis.
  bool shrinks = false;
};

/// What may change from one block or tile to the next.
struct BlendTuning {
  /// A coefficient that differs by this or more counts for nothing. 1 changes no sample.
  std::uint16_t tolerance = 1;
  /// A coefficient is raised by this fraction for each unit of its squared frequency.
  std::uint16_t emphasis = 0;
};

/// How a neighbour counts.
struct BlendShare {
  int weight = 0;  ///< A fraction of the frame's own.
  /// A tile's first coefficient may differ by this, or by any part of it, through a fade alone.
  int fade = 0;

  MVFIELD_SHARED int least_fade() const { return search::least(fade, 0); }
  MVFIELD_SHARED int most_fade() const { return search::greatest(fade, 0); }
};

MVFIELD_SHARED int times(int value, int fraction) { return (value * fraction + 16384) >> 15; }

/// Cosines and sines of sixteenths of pi, as fractions. One above 1 is given less 1.
struct Dct {
  static constexpr int kCos1 = 32138, kSin1 = 6393, kCos3 = 27246, kSin3 = 18205;
  static constexpr int kRootCos2 = 10045, kRootSin2 = 17734;  ///< Times the root of 2.
  static constexpr int kRoot = 13573;
  static constexpr int kEighth = 4096;
};

/// Loeffler's DCT of the values `Step` apart, with a gain of the root of 8.
template <int Step>
MVFIELD_SHARED void forward_dct(int* x) {
  const int a0 = x[0] + x[7 * Step], a1 = x[Step] + x[6 * Step];
  const int a2 = x[2 * Step] + x[5 * Step], a3 = x[3 * Step] + x[4 * Step];
  const int b0 = x[0] - x[7 * Step], b1 = x[Step] - x[6 * Step];
  const int b2 = x[2 * Step] - x[5 * Step], b3 = x[3 * Step] - x[4 * Step];
  const int outer = a0 - a3, inner = a1 - a2;
  x[0] = a0 + a3 + (a1 + a2);
  x[4 * Step] = a0 + a3 - (a1 + a2);
  x[2 * Step] = outer + times(outer, Dct::kRootCos2) + times(inner, Dct::kRootSin2);
  x[6 * Step] = times(outer, Dct::kRootSin2) - inner - times(inner, Dct::kRootCos2);
  const int c0 = times(b0, Dct::kCos3) - times(b3, Dct::kSin3);
  const int c3 = times(b0, Dct::kSin3) + times(b3, Dct::kCos3);
  const int c1 = times(b1, Dct::kCos1) - times(b2, Dct::kSin1);
  const int c2 = times(b1, Dct::kSin1) + times(b2, Dct::kCos1);
  x[Step] = c0 + c2 + (c3 + c1);
  x[7 * Step] = c0 + c2 - (c3 + c1);
  x[3 * Step] = c0 - c2 + times(c0 - c2, Dct::kRoot);
  x[5 * Step] = c3 - c1 + times(c3 - c1, Dct::kRoot);
}

template <int Step>
MVFIELD_SHARED void inverse_dct(int* x) {
  const int outer =
      x[2 * Step] + times(x[2 * Step], Dct::kRootCos2) + times(x[6 * Step], Dct::kRootSin2);
  const int inner =
      times(x[2 * Step], Dct::kRootSin2) - x[6 * Step] - times(x[6 * Step], Dct::kRootCos2);
  const int a0 = x[0] + x[4 * Step] + outer, a3 = x[0] + x[4 * Step] - outer;
  const int a1 = x[0] - x[4 * Step] + inner, a2 = x[0] - x[4 * Step] - inner;
  const int third = x[3 * Step] + times(x[3 * Step], Dct::kRoot);
  const int fifth = x[5 * Step] + times(x[5 * Step], Dct::kRoot);
  const int c0 = x[Step] + x[7 * Step] + third, c2 = x[Step] + x[7 * Step] - third;
  const int c3 = x[Step] - x[7 * Step] + fifth, c1 = x[Step] - x[7 * Step] - fifth;
  const int b0 = times(c0, Dct::kCos3) + times(c3, Dct::kSin3);
  const int b3 = times(c3, Dct::kCos3) - times(c0, Dct::kSin3);
  const int b1 = times(c1, Dct::kCos1) + times(c2, Dct::kSin1);
  const int b2 = times(c2, Dct::kCos1) - times(c1, Dct::kSin1);
  x[0] = a0 + b0, x[Step] = a1 + b1, x[2 * Step] = a2 + b2, x[3 * Step] = a3 + b3;
  x[7 * Step] = a0 - b0, x[6 * Step] = a1 - b1, x[5 * Step] = a2 - b2, x[4 * Step] = a3 - b3;
}

/// The fraction of a tile's change that sample i takes. Those of four tiles add up to 1.
MVFIELD_SHARED int tile_window(int i) {
  const int x = i % kTileSide, y = i / kTileSide;
  return search::least(2 * x + 1, 15 - 2 * x) * search::least(2 * y + 1, 15 - 2 * y) * 512;
}

MVFIELD_SHARED int squared_frequency(int i) {
  return i % kTileSide * (i % kTileSide) + i / kTileSide * (i / kTileSide);
}

struct Tile {
  int values[kTileSamples];

  /// Both directions keep the energy.
  MVFIELD_SHARED void transform() {
    MVFIELD_UNROLL
    for (int x = 0; x < kTileSide; ++x) forward_dct<kTileSide>(&values[x]);
    scale_down();
    MVFIELD_UNROLL
    for (int i = 0; i < kTileSamples; i += kTileSide) forward_dct<1>(&values[i]);
  }

  MVFIELD_SHARED void transform_back() {
    MVFIELD_UNROLL
    for (int i = 0; i < kTileSamples; i += kTileSide) inverse_dct<1>(&values[i]);
    scale_down();
    MVFIELD_UNROLL
    for (int x = 0; x < kTileSide; ++x) inverse_dct<kTileSide>(&values[x]);
  }

 private:
  MVFIELD_SHARED void scale_down() {
    MVFIELD_UNROLL
    for (int& value : values) value = times(value, Dct::kEighth);
  }
};

/// The weighted mean of one tile's predictions. Two values share each int, because a GPU's thread
/// has too few registers for more.
class TileBlend {
 public:
  MVFIELD_SHARED TileBlend(const BlendRule& rule, BlendTuning tuning)
      : rule_(rule),
        tolerance_(tuning.tolerance),
        emphasis_(tuning.emphasis),
        scale_(kOne / tolerance_) {}

  /// Takes a prediction less the frame, and spoils it.
  MVFIELD_SHARED void add(Tile& difference, BlendShare neighbour) {
    difference.transform();
    difference.values[0] -=
        search::clamp(difference.values[0], neighbour.least_fade(), neighbour.most_fade());
    int agreed = 0;
    MVFIELD_UNROLL
    for (int i = 0; i < kTileSamples; ++i) {
      const int agreement = agreement_of(difference.values[i]);
      // A change of brightness says nothing against the other coefficients.
      if (i > 0) agreed += agreement >> kShareShift;
      difference.values[i] = paired(difference.values[i], agreement);
    }
    const int trust =
        search::clamp(agreed - rule_.least_agreement, 0, kOne / rule_.slope) * rule_.slope;
    const int weight = times(times(trust, trust), neighbour.weight);
    MVFIELD_UNROLL
    for (int i = 0; i < kTileSamples; ++i) {
      const int share = times(low_half(difference.values[i]), weight);
      sums_[i] += paired(times(high_half(difference.values[i]), share), share >> kShareShift);
    }
  }

  /// Turns the frame's samples into this tile's part of their change.
  MVFIELD_SHARED void finish(Tile& frame) const {
    frame.transform();
    MVFIELD_UNROLL
    for (int i = 0; i < kTileSamples; ++i) {
      frame.values[i] =
          search::clamp(change_of(i, frame.values[i]), -kLargestChange, +kLargestChange);
    }
    frame.transform_back();
    MVFIELD_UNROLL
    for (int i = 0; i < kTileSamples; ++i) frame.values[i] = times(frame.values[i], tile_window(i));
  }

 private:
  MVFIELD_SHARED static int paired(int high, int low) { return high * 65536 + low; }
  MVFIELD_SHARED static int high_half(int pair) { return pair >> 16; }
  MVFIELD_SHARED static int low_half(int pair) { return pair & 0xffff; }

  /// 1 - (difference / tolerance)², or 0.
  MVFIELD_SHARED int agreement_of(int difference) const {
    const int margin = search::greatest(tolerance_ - search::magnitude(difference), 0) * scale_;
    return margin + times(margin, kOne - margin);
  }

  MVFIELD_SHARED int change_of(int i, int coefficient) const {
    const int shares = kOwnShare + low_half(sums_[i]);
    const auto own = static_cast<int>(unsigned{kOne * kOwnShare} / static_cast<unsigned>(shares));
    const int change = times(high_half(sums_[i]), own);
    if (i == 0) return change;
    const int mean = coefficient + change;
    if (rule_.shrinks) return change - times(mean, noise_in(mean, shares));
    const int limit = times(tolerance_, kEmphasisLimit);
    const int raise = times(mean, emphasis_ * squared_frequency(i));
    return change + times(search::clamp(raise, -limit, limit), kOne - own);
  }

  /// The fraction of a coefficient that is taken for noise. Each share has left less of that.
  MVFIELD_SHARED int noise_in(int mean, int shares) const {
    const int size = search::least(search::magnitude(mean), tolerance_) * scale_;
    return search::greatest(kShrinkLimit - times(times(size, size), shares), 0) *
           (kOne / kShrinkLimit);
  }

  BlendRule rule_;
  int tolerance_;
  int emphasis_;
  int scale_;
  int sums_[kTileSamples] = {};  ///< Of the weighted differences, and of their shares.
};

}  // namespace mvfield::kernels
