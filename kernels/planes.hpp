// Work on whole planes, and its rules, which host and device both compile.
#pragma once

#include <cstdint>
#include <span>

#include "mvfield/picture.hpp"
#include "search/rules/samples.hpp"

namespace mvfield::kernels {

/// Y, Cb, Cr or a mask within the caller's planes, which may interleave them or align them high.
struct Component {
  const void* data = nullptr;  ///< The first sample.
  std::ptrdiff_t stride = 0;   ///< In bytes.
  Size size;
  int bytes = 1;  ///< Of a sample.
  int step = 1;   ///< Samples from one to the next.
  int shift = 0;  ///< The unused bits below a sample.

  MVFIELD_SHARED bool is_plain() const { return step == 1 && shift == 0; }
  MVFIELD_SHARED int row_bytes() const { return ((size.width - 1) * step + 1) * bytes; }
  MVFIELD_SHARED const std::uint8_t* row(int y) const {
    return static_cast<const std::uint8_t*>(data) + y * stride;
  }
  MVFIELD_SHARED int operator()(int x, int y) const {
    const std::ptrdiff_t at = std::ptrdiff_t{x} * step;
    return (bytes == 1 ? row(y)[at] : reinterpret_cast<const std::uint16_t*>(row(y))[at]) >> shift;
  }
};

/// Guards against accidents, not forgery. Files keep its results, so it must never change. Each
/// row is padded with zeros to whole rounds, and a round gives each lane a little-endian word.
struct Digest {
  static constexpr int kLanes = 4;  ///< Enough to hide the multiplier's latency.
  static constexpr int kRoundBytes = 8 * kLanes;

  /// A picture's planes as they are stored, and its mask. Absent ones have no rows.
  struct Input {
    Component planes[4];
  };

  MVFIELD_SHARED static std::uint64_t start(int lane) { return lane + 1; }
  MVFIELD_SHARED static std::uint64_t mix(std::uint64_t state, std::uint64_t word) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const std::uint64_t product = (state ^ word) * kGoldenRatio;
    return product << 31 | product >> 33;
  }
  MVFIELD_SHARED static std::uint32_t result(const std::uint64_t* lanes) {
    std::uint64_t all = 0;
    for (int lane = 0; lane < kLanes; ++lane) all = mix(all, lanes[lane]);
    return static_cast<std::uint32_t>(mix(all, 0));
  }
};

/// Where two blocks overlap, one fades into the other. This is a block's share, in 64ths, of its
/// sample `at` along one axis. It is block `index` of `count`.
MVFIELD_SHARED int overlap_share(int at, int side, int step, int index, int count) {
  const int overlap = side - step;
  const bool rises = index > 0 && at < overlap;
  if (!rises && (index + 1 == count || at < step)) return 64;
  const int rise = (64 * (2 * (rises ? at : at - step) + 1) + overlap) / (2 * overlap);
  return rises ? rise : 64 - rise;
}

/// One component of a picture that a grid of vectors predicts.
struct Compensation {
  search::Rules rules;
  Grid grid;
  Size block;  ///< As for search::taps_for().
  bool is_chroma = false;
  int sides = 1;  ///< Two predictions are averaged.
  Component references[2];
  Weight weights[2];
  Component to;
};

struct PlaneCopy {
  Component from;
  void* to;  ///< It gets plain samples, with no padding.
};

/// Each function returns when its work is done.
class PlaneKernels {
 public:
  PlaneKernels() = default;
  PlaneKernels(const PlaneKernels&) = delete;
  PlaneKernels& operator=(const PlaneKernels&) = delete;
  virtual ~PlaneKernels() = default;

  virtual void copy(std::span<const PlaneCopy> copies) = 0;
  virtual void digest(std::span<const Digest::Input> inputs, std::span<std::uint32_t> digests) = 0;

  // These two take samples as they are stored, with a step of 1 and no shift.
  virtual std::uint64_t squared_error(const Component& first, const Component& second) = 0;
  /// The sums over the whole squares of planes of one size, plane by plane in raster order.
  virtual void sum_squares(std::span<const Component> planes, int side,
                           std::span<std::uint32_t> sums) = 0;
};

/// For a GPU's own memory. Either end of a copy may also be on the host.
class DeviceKernels : public PlaneKernels {
 public:
  /// `vectors` is on the host, and has a grid of them for each side.
  virtual void compensate(std::span<const Compensation> components,
                          std::span<const Vector> vectors) = 0;
};

PlaneKernels& host_plane_kernels();

}  // namespace mvfield::kernels
