// The keys to the maps, in the bottom right corner, and a stroke font of the few characters that
// they use. A picture too small for one gets none.

#include <optional>

#include "engine/draw/drawings.hpp"
#include "engine/draw/palettes.hpp"
#include "search/text.hpp"

namespace mvfield::render {
namespace {

constexpr Point kDigit{4, 7};
constexpr float kAdvance = 6;

/// Lines through points, each of which is an x digit and a y digit. A dash lifts the pen.
constexpr std::string_view strokes_of(char character) {
  switch (character) {
    case '0': return "10 30 41 46 37 17 06 01 10";
    case '1': return "11 20 27-17 37";
    case '2': return "01 10 30 41 42 06 07 47";
    case '3': return "01 10 30 41 42 33 23 33 44 46 37 17 06";
    case '4': return "37 30 05 45";
    case '5': return "40 00 03 33 44 46 37 17 06";
    case '6': return "30 20 02 06 17 37 46 44 33 03";
    case '7': return "00 40 17";
    case '8': return "13 02 01 10 30 41 42 33 13 04 06 17 37 46 44 33";
    case '9': return "17 27 45 41 30 10 01 03 14 44";
    case '.': return "26 27";
    case '/': return "40 07";
    case 'c': return "42 12 03 06 17 47";
    case 'o': return "12 32 43 46 37 17 06 03 12";
    case 'p': return "09 02 32 43 46 37 07";
    case 's': return "42 12 03 14 35 46 37 07";
    case 't': return "10 16 27 47-02 42";
    case 'x': return "02 47-42 07";
    default: return "";
  }
}

float distance_to(std::string_view strokes, Point point) {
  const auto at = [&](std::size_t i) {
    return Point{float(strokes[i] - '0'), float(strokes[i + 1] - '0')};
  };
  float nearest = kAdvance;
  for (std::size_t i = 3; i < strokes.size(); i += 3) {
    if (strokes[i - 1] == '-') continue;
    const Point line = at(i) - at(i - 3), offset = point - at(i - 3);
    const float share = std::clamp(dot(offset, line) / dot(line, line), 0.F, 1.F);
    nearest = std::min(nearest, length(offset - line * share));
  }
  return nearest;
}

}  // namespace

/// Writes in white, with digits `height` pixels tall. An unknown character is a space.
static void write(Canvas& canvas, std::string_view text, Point centre, float height) {
  const float unit = height / kDigit.y, pen = std::max(height / 14, 0.55F);
  centre.x -= float(std::ssize(text) - 1) * kAdvance * unit / 2;
  for (const char character : text) {
    const Point corner = centre - kDigit * (unit / 2);
    canvas.paint(around(centre, {height / 2, height}), [&](Point pixel) {
      const float distance = distance_to(strokes_of(character), (pixel - corner) * (1 / unit));
      return kWhite * coverage(distance * unit - pen);
    });
    centre.x += kAdvance * unit;
  }
}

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
  return value >= 100 ? detail::text("{:.0f}", value) : detail::text("{:.2g}", value);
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
