// The pixel kernels of one instruction set. The portable table is complete, and others override it.
#pragma once

#include "kernels/cpu/tiles.hpp"
#include "mvfield/settings.hpp"
#include "search/rules/coarse_probe.hpp"

namespace mvfield::kernels::cpu {

/// The tile in which half-pixel planes are made.
inline constexpr Size kHalfTile{64, 16};
/// How far beyond that tile a kernel may read, each way. Vector loads take more than the taps need.
inline constexpr Size kHalfMargin{8, 3};

/// What a probe reads. Vector loads take more than its 19 columns.
inline constexpr Size kProbeTile{24, search::kProbeSide + search::kThumbnailSide - 1};

/// How many positions a sliding kernel scores at a time.
inline constexpr int kSlide = 8;

/// Two strips fill 16 bytes if they can.
template <class Sample>
constexpr int chroma_strip_width(int width) {
  return sizeof(Sample) == 1 && width % 8 == 0 ? 8 : 4;
}

/// Sizes go up to 64x64, and any for `weigh`. No kernel touches a sample that its comment does not
/// name.
template <class Sample>
struct PixelKernels {
  using In = Rows<const Sample>;
  using Out = Rows<Sample>;

  /// By Metric.
  std::uint64_t (*distortion[search::kMetricCount])(In a, In b, Size size);
  /// The SADs of `block` at `count` positions along a row of `strip`. The count is a multiple of
  /// kSlide, and the strip is count + size.width + kSlide samples wide.
  void (*sliding_sad)(In block, In strip, Size size, int count, std::uint32_t* sums);

  /// The least search::CoarseProbe key of a thumbnail, over the positions in a kProbeTile.
  std::uint32_t (*probe)(In thumbnail, In tile, int shift);

  /// These two read from kTapsBefore to kTapsAfter around the block, and one more column after.
  void (*h264)(In from, Out to, Size size, int quarter_x, int quarter_y, int peak);
  void (*separable)(In from, Out to, Size size, const search::Taps& taps);
  /// Reads one more row and column.
  void (*chroma)(In from, Out to, Size size, const search::ChromaShift& shift);
  /// The same for both planes at once, so that one distortion serves for the two. The width is a
  /// multiple of 4, and `to` gets strips of chroma_strip_width() from each plane in turn.
  void (*chroma_pair)(In cb, In cr, Out to, Size size, const search::ChromaShift& shift);
  /// Fills a kHalfTile of four planes, `plane_step` apart: whole, across, down, and both.
  void (*half_planes)(In from, Out to, std::ptrdiff_t plane_step, int peak);

  // `to` may be an input of these three.
  void (*average)(In a, In b, Out to, Size size);
  void (*weigh)(In from, Out to, Size size, Weight weight, int peak);
  /// Takes `current` where the mask is set, so that the difference there is zero.
  void (*hide)(In from, In current, Rows<const std::uint8_t> mask, Out to, Size size);

  /// `count` samples of the next pyramid level, from twice as many of two rows.
  void (*halve)(const Sample* upper, const Sample* lower, Sample* to, int count);

  /// gather_tile() for an extended plane, 16 bytes at a time. The plane must be at least that wide,
  /// and the rows of `to` are written up to a multiple of it.
  void (*gather_extended)(const search::Surface& plane, Rect tile, Rows<Sample> to);

  /// cpu::view_or_gather(), with `spare` as for gather_extended.
  In view_or_gather(const search::Surface& plane, search::Outside outside, Rect tile,
                    Rows<Sample> spare) const {
    if (lies_inside(tile, plane.size)) [[likely]] {
      return rows_of<Sample>(plane, tile.x, tile.y);
    }
    if (outside.constant || plane.size.width < 16) {
      gather_tile(plane, outside, tile, spare);
    } else {
      gather_extended(plane, tile, spare);
    }
    return spare;
  }
};

template <template <class> class Kernels>
struct BySample {
  Kernels<std::uint8_t> shallow;
  Kernels<std::uint16_t> deep;

  template <class Sample>
  const Kernels<Sample>& of() const {
    if constexpr (sizeof(Sample) == 1) {
      return shallow;
    } else {
      return deep;
    }
  }
};

using KernelTable = BySample<PixelKernels>;

}  // namespace mvfield::kernels::cpu
