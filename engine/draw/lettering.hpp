// A stroke font of the few characters that legends use, sharp at any size.
#pragma once

#include <string_view>

#include "engine/draw/canvas.hpp"

namespace mvfield::render {

/// Writes in white, with digits `height` pixels tall. An unknown character is a space.
void write(Canvas& canvas, std::string_view text, Point centre, float height);

}  // namespace mvfield::render
