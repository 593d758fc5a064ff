// What a prediction's error will cost, once it is transformed and quantised.
#pragma once

#include "tools/me-encode/decide/blocks.hpp"

namespace mvfield::encode {

/// What one QP makes things worth.
struct Prices {
  explicit Prices(double qp);

  /// The squared error of a block, below which none of it will be coded.
  float quiet(int samples) const;

  float step;         ///< Of the quantiser, for an orthonormal transform.
  float bit;          ///< In squared error.
  float bit_for_sad;  ///< In absolute error.
};

/// Both are in squared error, with bits at their price.
struct ResidualCost {
  float skipped = 0;
  float coded = 0;  ///< No more than `skipped`.
};

/// As in x265's faster presets, a unit has one transform, or four if it is larger than 32x32.
template <int Side>
ResidualCost residual_cost(const Samples<Side>& current, const Samples<Side>& prediction,
                           const Prices& prices);

/// Seldom less than HEVC spends on the coefficients of an 8x8 block.
float bits_at_most(const std::array<std::int16_t, 64>& errors, float step);

}  // namespace mvfield::encode
