// Vectors: their rounding and limits, the order of ties, and their price in bits.
#pragma once

#include "mvfield/geometry.hpp"
#include "search/rules/metrics.hpp"
#include "search/rules/shared.hpp"

namespace mvfield::search {

/// Precisions are given as the distance between positions in quarter pixels: 4, 2 or 1.
inline constexpr int kWholePixel = 4;

MVFIELD_SHARED Vector vector_of(int x, int y) {
  return {static_cast<std::int16_t>(x), static_cast<std::int16_t>(y)};
}

MVFIELD_SHARED bool is_whole(Vector v) { return ((v.x | v.y) & 3) == 0; }

/// The nearest multiple of a precision. Halves go up.
MVFIELD_SHARED Vector snap(Vector v, int precision) {
  return vector_of((v.x + (precision >> 1)) & -precision, (v.y + (precision >> 1)) & -precision);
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
  /// The largest window inside this one whose corners are multiples of a precision.
  MVFIELD_SHARED Window at_precision(int precision) const {
    return {vector_of((min.x + precision - 1) & -precision, (min.y + precision - 1) & -precision),
            vector_of(max.x & -precision, max.y & -precision)};
  }

  /// How many whole-pixel positions a window at that precision holds each way.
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

MVFIELD_SHARED int leading_zeros(std::uint32_t value) {
#ifdef __CUDA_ARCH__
  return __clz(static_cast<int>(value));
#else
  return __builtin_clz(value);
#endif
}

/// The length of a signed Exp-Golomb code.
MVFIELD_SHARED int golomb_bits(int value) {
  return 63 - 2 * leading_zeros(static_cast<std::uint32_t>(2 * magnitude(value) + 1));
}

MVFIELD_SHARED int vector_bits(Vector v, Vector predictor) {
  return golomb_bits(v.x - predictor.x) + golomb_bits(v.y - predictor.y);
}

/// The most that vector_bits() returns for vectors within kMaxRange.
inline constexpr int kMostVectorBits = 62;

/// The caller's price for a component, by its distance from the predictor's. The last entry also
/// serves for all that are further.
struct CostTable {
  const std::uint16_t* entries = nullptr;
  int last = 0;
  int greatest = 0;  ///< Of the entries.

  MVFIELD_SHARED int operator()(int difference) const {
    return entries[least(magnitude(difference), last)];
  }
};

inline constexpr int kPulls = 3;

template <class Cost>
struct Rate {
  Vector predictor;
  Cost lambda = 0;
  CostTable table{};  ///< If it has entries, they stand for the bits, and lambda is 1.
  /// Bits from the pulls count too. They smooth the field, and are not reported.
  bool coupled = false;
  Vector pulls[kPulls] = {};

  MVFIELD_SHARED int bits(Vector v, Vector from) const {
    if (table.entries == nullptr) return vector_bits(v, from);
    return table(v.x - from.x) + table(v.y - from.y);
  }
  MVFIELD_SHARED Cost own(Vector v) const { return lambda * Cost(bits(v, predictor)); }

  MVFIELD_SHARED Cost operator()(Vector v) const {
    if (!coupled) return own(v);
    return own(v) + lambda * Cost(bits(v, pulls[0]) + bits(v, pulls[1]) + bits(v, pulls[2]));
  }
};

}  // namespace mvfield::search
