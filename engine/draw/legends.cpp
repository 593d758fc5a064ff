#include "engine/draw/legends.hpp"

#include <fmt/core.h>

#include <optional>

#include "engine/draw/lettering.hpp"
#include "engine/draw/palettes.hpp"

namespace mvfield::render {
namespace {

/// A legend is laid out about its centre, in units of the height of its digits.
struct Panel {
  Point centre;
  float unit;

  Point at(float x, float y) const { return centre + Point{x, y} * unit; }
};

void paint_rounded(Canvas& canvas, Point centre, Point half, float radius,
                   const std::function<Ink(Point)>& ink_at) {
  canvas.paint(around(centre, half + Point{1, 1}), [&](Point pixel) {
    const Point offset = pixel - centre;
    const Point beyond{std::max(std::abs(offset.x) - half.x + radius, 0.F),
                       std::max(std::abs(offset.y) - half.y + radius, 0.F)};
    return ink_at(offset) * coverage(length(beyond) - radius);
  });
}

std::optional<Panel> open_panel(Canvas& canvas, Point units) {
  const Point picture{float(canvas.size().width), float(canvas.size().height)};
  const float unit = std::max(std::round(std::max(picture.x, picture.y) / 110), 7.F);
  const Point half = units * (unit / 2);
  if (4 * half.x > picture.x || 6 * half.y > picture.y) return std::nullopt;
  const Panel panel{picture - half - Point{unit, unit}, unit};
  canvas.set_opacity(1);
  paint_rounded(canvas, panel.centre, half, unit / 2, [](Point) { return grey(0.1F) * 0.88F; });
  return panel;
}

/// With no exponent, which the lettering lacks.
std::string label(float value) {
  return value >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.2g}", value);
}

}  // namespace

void draw_wheel(Canvas& canvas, float rim, const std::function<Ink(Point)>& colour) {
  const auto panel = open_panel(canvas, {7.6F, 9.4F});
  if (!panel) return;
  const float radius = 3 * panel->unit;
  paint_rounded(canvas, panel->at(0, -0.9F), {radius, radius}, radius,
                [&](Point offset) { return colour(offset * (rim / radius)); });
  write(canvas, label(rim) + " px", panel->at(0, 3.3F), panel->unit);
}

void draw_heat_bar(Canvas& canvas, float top) {
  constexpr float kHalfBar = 8.5F;
  const auto panel = open_panel(canvas, {2 * kHalfBar + 4, 6.2F});
  if (!panel) return;
  const Point half = Point{kHalfBar, 0.55F} * panel->unit;
  write(canvas, "cost/px", panel->at(0, -1.9F), panel->unit);
  paint_rounded(canvas, panel->centre, half, panel->unit / 4,
                [&](Point offset) { return heat((offset.x / half.x + 1) / 2); });
  for (const float level : {0.F, 0.25F, 0.5F, 0.75F, 1.F}) {
    write(canvas, label(level * level * top), panel->at((2 * level - 1) * kHalfBar, 1.7F),
          panel->unit);
  }
}

}  // namespace mvfield::render
