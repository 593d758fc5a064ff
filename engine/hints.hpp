#pragma once

#include "engine/state.hpp"

namespace mvfield::detail {

/// Gives each block of each output the hints that cover its centre and that it may take.
void sort_hints(const search::Plan& plan, Rect region, std::span<const Hint> hints,
                HintTable& table);

}  // namespace mvfield::detail
