#include "engine/draw/lettering.hpp"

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

void write(Canvas& canvas, std::string_view text, Point centre, float height) {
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

}  // namespace mvfield::render
