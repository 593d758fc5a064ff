#pragma once

#include "mvfield/settings.hpp"
#include "search/moves.hpp"

namespace mvfield::search {

/// The whole-pixel moves of a published method: any but `hier` and `full`.
Moves moves_of(Method method, int range);

}  // namespace mvfield::search
