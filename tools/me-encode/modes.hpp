// Finds the cheapest way to code one square.
#pragma once

#include "tools/me-encode/neighbours.hpp"
#include "tools/me-encode/residual.hpp"

namespace mvfield::encode {

struct Choice {
  Mode mode;
  float cost = 0;  ///< Squared error, and bits at their price.
};

Choice choose_mode(const Scene& scene, const MotionMap& map, Square square, const Prices& prices);

}  // namespace mvfield::encode
