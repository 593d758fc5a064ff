// The metrics. A `Residual` returns the difference at (x, y), and 0 for a masked sample.
#pragma once

#include "mvfield/geometry.hpp"
#include "mvfield/modes.hpp"
#include "search/shared.hpp"

namespace mvfield::search {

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
      sum += metric == Metric::ssd ? distance * distance : distance;
      s = {s.b, s.c, s.d, difference};
    }
  }
  return metric == Metric::satd ? static_cast<std::uint64_t>(satd_of_rows(p, q, r, s)) : sum;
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
