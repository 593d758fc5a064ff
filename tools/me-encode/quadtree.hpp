// Cuts a picture into coding units, by rate and distortion.
#pragma once

#include "tools/me-encode/scene.hpp"

namespace mvfield::encode {

/// Returns Coding::units, and overwrites `map` with their motion. No choice depends on `threads`.
std::vector<Unit> build_trees(const Scene& scene, MotionMap& map, int threads);

int rounded_qp(double qp);

}  // namespace mvfield::encode
