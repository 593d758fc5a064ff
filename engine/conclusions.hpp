// What the engine derives on the host from a field's finished matches.
#pragma once

#include "engine/state.hpp"

namespace mvfield::detail {

/// Flags each block whose match, searched backwards, leads to about where the block is.
void flag_consistent(FieldState& forward, const FieldState& backward);

/// Picks the cheapest split of each tree. Of equal ones, that with the larger blocks wins.
void choose_split(FieldState& field);

}  // namespace mvfield::detail
