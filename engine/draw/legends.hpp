// The keys to the maps, in the bottom right corner. A picture too small for one gets none.
#pragma once

#include "engine/draw/canvas.hpp"

namespace mvfield::render {

/// `colour` is that of a movement, and `rim` the length at the wheel's edge.
void draw_wheel(Canvas& canvas, float rim, const std::function<Ink(Point)>& colour);

/// For heat(sqrt(cost / top)).
void draw_heat_bar(Canvas& canvas, float top);

}  // namespace mvfield::render
