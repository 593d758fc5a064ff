// Finds the cheapest way to code one square.
#pragma once

#include "tools/me-encode/decide/neighbours.hpp"
#include "tools/me-encode/decide/residual.hpp"
#include "tools/me-encode/lookahead/planner.hpp"

namespace mvfield::encode {

struct Choice {
  Mode mode{};
  Shape shape = Shape::whole;
  Mode second{};
  float cost = 0;  ///< Squared error, and bits at their price.
};

/// `seed` is the motion of the square that holds this one.
Choice choose_mode(const Scene& scene, const MotionMap& map, Square square, const Prices& prices,
                   const Prediction& seed);
/// For a square of 16 or more, whose quarters are in the map.
Choice choose_halves(const Scene& scene, const MotionMap& map, Square square, const Prices& prices);

/// Whether the motion predicts the square's chroma so well that nothing would be coded. It compares
/// source frames at whole samples, and says no when in doubt.
bool chroma_is_quiet(const Scene& scene, Square square, const Prediction& motion,
                     const Prices& prices);

}  // namespace mvfield::encode
