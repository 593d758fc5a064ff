// Arithmetic on vectors: rounding, limits and the order of ties.
#pragma once

#include "mvfield/geometry.hpp"
#include "search/shared.hpp"

namespace mvfield::search {

/// A grain is the distance between the positions that a search may use, in quarter pixels.
inline constexpr int kWholePixel = 4;

MVFIELD_SHARED Vector vector_of(int x, int y) {
  return {static_cast<std::int16_t>(x), static_cast<std::int16_t>(y)};
}

MVFIELD_SHARED bool is_whole(Vector v) { return ((v.x | v.y) & 3) == 0; }

/// The nearest multiple of a grain. Halves go up.
MVFIELD_SHARED Vector snap(Vector v, int grain) {
  return vector_of((v.x + (grain >> 1)) & -grain, (v.y + (grain >> 1)) & -grain);
}

MVFIELD_SHARED int median(int a, int b, int c) { return clamp(c, least(a, b), greatest(a, b)); }

MVFIELD_SHARED Vector median(Vector a, Vector b, Vector c) {
  return vector_of(median(a.x, b.x, c.x), median(a.y, b.y, c.y));
}

/// A rectangle of vectors, both corners included.
struct Window {
  Vector min;
  Vector max;

  MVFIELD_SHARED bool contains(Vector v) const {
    return v.x >= min.x && v.x <= max.x && v.y >= min.y && v.y <= max.y;
  }
  MVFIELD_SHARED Vector nearest(int x, int y) const {
    return vector_of(clamp<int>(x, min.x, max.x), clamp<int>(y, min.y, max.y));
  }
  MVFIELD_SHARED Vector nearest(Vector v) const { return nearest(v.x, v.y); }

  /// The part of this window that lies in the given bounds, which must overlap it.
  MVFIELD_SHARED Window cut(int left, int top, int right, int bottom) const {
    return {nearest(left, top), nearest(right, bottom)};
  }
  /// The largest window inside this one whose corners are multiples of a grain.
  MVFIELD_SHARED Window on_grain(int grain) const {
    return {vector_of((min.x + grain - 1) & -grain, (min.y + grain - 1) & -grain),
            vector_of(max.x & -grain, max.y & -grain)};
  }

  /// How many whole-pixel positions a window on that grain holds each way.
  MVFIELD_SHARED int columns() const { return ((max.x - min.x) >> 2) + 1; }
  MVFIELD_SHARED int rows() const { return ((max.y - min.y) >> 2) + 1; }
  MVFIELD_SHARED Vector at(int column, int row) const {
    return vector_of(min.x + column * kWholePixel, min.y + row * kWholePixel);
  }
};

/// Orders vectors of equal cost: by |x| + |y|, then y, then x. The first two leave only x's sign.
MVFIELD_SHARED std::uint32_t tie_order(Vector v) {
  const auto length = static_cast<std::uint32_t>(magnitude<int>(v.x) + magnitude<int>(v.y));
  return length << 16 | static_cast<std::uint32_t>(v.y + 0x4000) << 1 | (v.x > 0 ? 1U : 0U);
}

MVFIELD_SHARED Vector from_tie_order(std::uint32_t order) {
  const int y = static_cast<int>(order >> 1 & 0x7fff) - 0x4000;
  const int x = static_cast<int>(order >> 16) - magnitude(y);
  return vector_of((order & 1) != 0 ? x : -x, y);
}

/// A scored vector. `Cost` is uint32_t where Stage::narrow allows, and uint64_t elsewhere.
template <class Cost>
struct Choice {
  static constexpr Cost kUnscored = ~Cost{0};

  Vector vector;
  Cost cost = kUnscored;

  MVFIELD_SHARED bool scored() const { return cost != kUnscored; }
  MVFIELD_SHARED bool precedes(const Choice& other) const {
    return cost != other.cost ? cost < other.cost : tie_order(vector) < tie_order(other.vector);
  }
};

}  // namespace mvfield::search
