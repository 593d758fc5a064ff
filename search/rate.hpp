// The price of a vector.
#pragma once

#include "mvfield/modes.hpp"
#include "search/vectors.hpp"

namespace mvfield::search {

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

/// Turns a lambda that is stated for 8-bit SAD into the units of a metric at a depth.
MVFIELD_SHARED std::uint64_t scaled_lambda(int lambda, Metric metric, int depth) {
  const std::uint64_t linear = static_cast<std::uint64_t>(lambda) << (depth - 8);
  return metric == Metric::ssd ? linear * linear : linear;
}

inline constexpr int kPulls = 3;

template <class Cost>
struct Rate {
  Vector predictor;
  Cost lambda = 0;
  bool coupled =
      false;  ///< Bits from the pulls count too. They smooth the field, and are not reported.
  Vector pulls[kPulls] = {};

  MVFIELD_SHARED Cost own(Vector v) const { return lambda * Cost(vector_bits(v, predictor)); }

  MVFIELD_SHARED Cost operator()(Vector v) const {
    if (!coupled) return own(v);
    return own(v) + lambda * Cost(vector_bits(v, pulls[0]) + vector_bits(v, pulls[1]) +
                                  vector_bits(v, pulls[2]));
  }
};

}  // namespace mvfield::search
