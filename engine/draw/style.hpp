#pragma once

#include "mvfield/draw.hpp"

namespace mvfield::render {

/// Throws InvalidArgument if a member is outside its option's range.
void check_style(const Style& style);

}  // namespace mvfield::render
