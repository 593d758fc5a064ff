// Finds the cheapest way to code one square.
#pragma once

#include "tools/me-encode/decide/neighbours.hpp"
#include "tools/me-encode/decide/residual.hpp"
#include "tools/me-encode/lookahead/planner.hpp"

namespace mvfield::encode {

struct Choice {
  Mode mode;
  float cost = 0;  ///< Squared error, and bits at their price.
};

Choice choose_mode(const Scene& scene, const MotionMap& map, Square square, const Prices& prices);

/// Whether the motion predicts the square's chroma so well that nothing would be coded. It compares
/// source frames at whole samples, and says no when in doubt.
bool chroma_is_quiet(const Picture& picture, Square square, const Prediction& motion,
                     const Prices& prices);

}  // namespace mvfield::encode
