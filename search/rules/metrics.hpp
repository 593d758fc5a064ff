// The metrics. A `Residual` returns the difference at (x, y), and 0 for a masked sample.
#pragma once

#include "mvfield/geometry.hpp"
#include "mvfield/modes.hpp"
#include "search/rules/shared.hpp"

namespace mvfield::search {

/// All that planning and bounding need to know of a metric. Its kernels are chosen by a switch or
/// by for_each_metric(), so the compiler names each one that a new metric still lacks.
struct MetricTraits {
  const char* name;
  bool squares;     ///< It sums squares, so lambdas and thresholds are squared too.
  bool transforms;  ///< It sums the Hadamard transforms of cells, and not their samples.

  /// Turns a value that is stated for one sample of SAD into the metric's units.
  MVFIELD_SHARED std::uint64_t in_units(std::uint64_t linear) const {
    return squares ? linear * linear : linear;
  }
  /// The most that a sample adds. A transform spreads it over 16 coefficients, which are halved.
  MVFIELD_SHARED std::uint64_t worst_sample(int peak) const {
    return in_units(static_cast<std::uint64_t>(peak)) * (transforms ? 8 : 1);
  }
  /// Unless it squares, the metric shifted left by this is at least the difference of a cell's
  /// sums.
  MVFIELD_SHARED int bound_shift() const { return transforms ? 1 : 0; }
};

MVFIELD_SHARED MetricTraits traits_of(Metric metric) {
  switch (metric) {
    case Metric::sad: return {"sad", false, false};
    case Metric::ssd: return {"ssd", true, false};
    case Metric::satd: return {"satd", false, true};
  }
  return {};
}

inline constexpr int kMetricCount = [] {
  int count = 0;
  while (traits_of(static_cast<Metric>(count)).name != nullptr) ++count;
  return count;
}();

/// Calls visit.operator()<metric>() for each.
template <int kFirst = 0, class Visit>
constexpr void for_each_metric(const Visit& visit) {
  visit.template operator()<Metric{kFirst}>();
  if constexpr (kFirst + 1 < kMetricCount) for_each_metric<kFirst + 1>(visit);
}

/// Turns a lambda that is stated for 8-bit SAD into the units of a metric at a depth.
MVFIELD_SHARED std::uint64_t scaled_lambda(int lambda, Metric metric, int depth) {
  return traits_of(metric).in_units(static_cast<std::uint64_t>(lambda) << (depth - 8));
}

/// Every metric is a sum over cells of this side, counted from the block's corner. The part of a
/// cell that is outside the block holds zeros.
inline constexpr int kCellSide = 4;

struct Quad {
  int a = 0, b = 0, c = 0, d = 0;

  MVFIELD_SHARED Quad hadamard() const {
    return {a + b + c + d, a - b + c - d, a + b - c - d, a - b - c + d};
  }
  MVFIELD_SHARED int absolute_sum() const {
    return magnitude(a) + magnitude(b) + magnitude(c) + magnitude(d);
  }
};

/// The coefficients of a transform are all even or all odd, so the half is exact.
MVFIELD_SHARED int satd_of_rows(const Quad& p, const Quad& q, const Quad& r, const Quad& s) {
  const Quad h0 = p.hadamard(), h1 = q.hadamard(), h2 = r.hadamard(), h3 = s.hadamard();
  return (Quad{h0.a, h1.a, h2.a, h3.a}.hadamard().absolute_sum() +
          Quad{h0.b, h1.b, h2.b, h3.b}.hadamard().absolute_sum() +
          Quad{h0.c, h1.c, h2.c, h3.c}.hadamard().absolute_sum() +
          Quad{h0.d, h1.d, h2.d, h3.d}.hadamard().absolute_sum()) /
         2;
}

/// The cell at (x, y) of `area`.
template <class Residual>
MVFIELD_SHARED std::uint64_t cell_distortion(Metric metric, const Residual& residual, Rect area,
                                             int x, int y) {
  std::uint64_t sum = 0;
  Quad p, q, r, s;  // The differences pass through these, so that `residual` is compiled once.
  for (int row = y; row < y + kCellSide; ++row) {
    p = q, q = r, r = s;
    for (int column = x; column < x + kCellSide; ++column) {
      const int difference =
          column < area.right() && row < area.bottom() ? residual(column, row) : 0;
      const auto distance = static_cast<std::uint32_t>(magnitude(difference));
      sum += traits_of(metric).squares ? distance * distance : distance;
      s = {s.b, s.c, s.d, difference};
    }
  }
  return traits_of(metric).transforms ? static_cast<std::uint64_t>(satd_of_rows(p, q, r, s)) : sum;
}

template <class Residual>
MVFIELD_SHARED std::uint64_t block_distortion(Metric metric, const Residual& residual, Rect area) {
  std::uint64_t sum = 0;
  for (int y = area.y; y < area.bottom(); y += kCellSide) {
    for (int x = area.x; x < area.right(); x += kCellSide) {
      sum += cell_distortion(metric, residual, area, x, y);
    }
  }
  return sum;
}

}  // namespace mvfield::search
