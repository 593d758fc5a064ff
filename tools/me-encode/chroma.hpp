// Modes are chosen by luma. This keeps a skip from losing a change of colour.
#pragma once

#include "tools/me-encode/planner.hpp"
#include "tools/me-encode/residual.hpp"

namespace mvfield::encode {

/// Whether the motion predicts the square's chroma so well that nothing would be coded. It compares
/// source frames at whole samples, and says no when in doubt.
bool chroma_is_quiet(const Picture& picture, Square square, const Prediction& motion,
                     const Prices& prices);

}  // namespace mvfield::encode
