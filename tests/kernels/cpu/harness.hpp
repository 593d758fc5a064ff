// What the tests of all kernel families share: the tables, the depths, the sizes and the samples.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <string>

#include "kernels/cpu/cpu.hpp"
#include "search/plan/plan.hpp"
#include "tests/kernels/cpu/fenced.hpp"
#include "tests/kernels/cpu/sets.hpp"
#include "tests/support/parity.hpp"
#include "tests/support/random.hpp"

namespace mvfield::test {

using cpu::PixelKernels;

inline constexpr Size kLargest{kMaxBlockSide, kMaxBlockSide};

enum class Fill : std::uint8_t {
  noise,
  extremes,    ///< Each sample is 0 or the peak.
  six_taps,    ///< Extremes in the signs of H.264's taps, which drive its sums furthest both ways.
  eight_taps,  ///< The same for HEVC and AV1.
  zero,
  peak,
};

/// Four fills each, so that 16 trials meet all pairs of the first, or all fractions on one of the
/// second.
inline constexpr Fill kMetricFills[] = {Fill::noise, Fill::extremes, Fill::zero, Fill::peak};
inline constexpr Fill kFilterFills[] = {Fill::noise, Fill::extremes, Fill::six_taps,
                                        Fill::eight_taps};

template <class Sample>
Plane<Sample> filled(Size size, Fill fill, int depth, Random& random) {
  const int peak = (1 << depth) - 1;
  const auto six = [](int i) { return i % 3 == 1; };
  const auto eight = [](int i) { return (0b0101'1010 >> i % 8 & 1) != 0; };
  return {size, [&](int x, int y) {
            if (fill == Fill::noise) return random.between(0, peak);
            if (fill == Fill::extremes) return random.between(0, 1) * peak;
            if (fill == Fill::six_taps) return (six(x) == six(y)) == (x < 32) ? peak : 0;
            if (fill == Fill::eight_taps) return (eight(x) == eight(y)) == (x < 32) ? peak : 0;
            return fill == Fill::peak ? peak : 0;
          }};
}

inline constexpr int kTrials = kMaxBlockSide;

/// A trial has the largest size, and every width and every height. All trials together have every
/// size.
inline std::array<Size, kMaxBlockSide + 1> sizes_of(int trial) {
  std::array<Size, kMaxBlockSide + 1> sizes{kLargest};
  for (int width = 1; width <= kMaxBlockSide; ++width) {
    sizes[width] = {width, (width + trial) % kMaxBlockSide + 1};
  }
  return sizes;
}

/// Names a plane to a thread's caches, and is never the serial of a job.
inline std::uint64_t new_key() {
  static std::uint64_t key = std::uint64_t{1} << 62;
  return ++key;
}

inline Size grown(Size size, int by) { return {size.width + by, size.height + by}; }

inline std::string name_of(Size size) {
  return std::to_string(size.width) + "x" + std::to_string(size.height);
}

/// Whether `actual` is the top left of `expected`.
template <class Sample>
testing::AssertionResult same_samples(const Plane<Sample>& expected, Rows<Sample> actual,
                                      Size size) {
  for (int y = 0; y < size.height; ++y) {
    if (std::equal(actual[y], actual[y] + size.width, expected.rows()[y])) continue;
    int x = 0;
    while (actual[y][x] == expected.rows()[y][x]) ++x;
    return testing::AssertionFailure() << "sample (" << x << ", " << y << ") of " << name_of(size)
                                       << " is " << +actual[y][x] << ", not " << expected(x, y);
  }
  return testing::AssertionSuccess();
}

/// The kernels of one table at one depth, and memory for their arguments, each with its own stride.
template <class Sample>
struct Bench {
  const PixelKernels<Sample>& kernels;
  int depth;
  Random random{1};
  Fenced<Sample> first{2};
  Fenced<Sample> second{-3};
  Fenced<Sample> output{4};

  int peak() const { return (1 << depth) - 1; }
  Plane<Sample> plane(Size size, Fill fill) { return filled<Sample>(size, fill, depth, random); }
};

/// Calls check(size, corner) for all of a trial's, until one fails.
template <class Check>
void for_each_size(int trial, Check check) {
  SCOPED_TRACE("trial " + std::to_string(trial));
  for (const Size size : sizes_of(trial)) {
    for (const Corner corner : kCorners) {
      if (!testing::Test::HasFailure()) check(size, corner);
    }
  }
}

class Kernels : public OnEachSet {
 protected:
  /// Calls test(bench, trial) at each depth.
  template <class Test>
  static void run(int trials, Test test, int deepest = 16) {
    run_at(set().table.shallow, 8, trials, test);
    for (const int depth : {10, 12, 16}) {
      if (depth <= deepest) run_at(set().table.deep, depth, trials, test);
    }
  }

 private:
  template <class Sample, class Test>
  static void run_at(const PixelKernels<Sample>& kernels, int depth, int trials, Test test) {
    SCOPED_TRACE("depth " + std::to_string(depth));
    Bench<Sample> bench{kernels, depth};
    for (int trial = 0; trial < trials && !HasFailure(); ++trial) test(bench, trial);
  }
};

inline EstimatorMaker with(const cpu::InstructionSet& set, int threads = 1) {
  const auto make = [&set](const kernels::Setup& setup) {
    return make_host_executor(setup, std::make_unique<cpu::CpuKernels>(set));
  };
  return over(make, {.threads = threads});
}

}  // namespace mvfield::test
