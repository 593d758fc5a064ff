// The keys to the drawings, in the corner that is shown at the bottom right, and a stroke font of
// the few characters that they use. A picture too small for one gets none.

#include <numbers>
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

/// A legend is laid out about its centre, as it is shown, in units of the height of its digits.
class Panel {
 public:
  /// Paints the background, if the picture has room.
  static std::optional<Panel> open(Canvas& canvas, Point units) {
    Panel panel(canvas);
    const Point stored{float(canvas.size().width), float(canvas.size().height)};
    const Point picture = extent_of(panel.shown(stored)), half = units * (panel.unit_ / 2);
    if (4 * half.x > picture.x || 6 * half.y > picture.y) return std::nullopt;
    const Point corner = picture * 0.5F - half - Point{panel.unit_, panel.unit_};
    panel.centre_ = stored * 0.5F + panel.stored(corner);
    canvas.set_opacity(1);
    panel.paint_rounded({}, units * 0.5F, 0.5F, [](Point) { return grey(0.1F) * 0.88F; });
    return panel;
  }

  static float unit_for(Size picture) {
    return std::max(std::round(float(std::max(picture.width, picture.height)) / 110), 7.F);
  }

  /// A direction in the picture as it is stored.
  Point stored(Point shown) const { return {dot(shown, right_), dot(shown, down_)}; }
  Point at(Point place) const { return centre_ + stored(place * unit_); }

  /// `ink_at` takes the offset from `place`.
  void paint_rounded(Point place, Point half, float radius,
                     const std::function<Ink(Point)>& ink_at) const {
    paint(place, half, [&](Point offset) {
      const Point beyond{std::max(std::abs(offset.x) - half.x + radius, 0.F),
                         std::max(std::abs(offset.y) - half.y + radius, 0.F)};
      return ink_at(offset) * coverage((length(beyond) - radius) * unit_);
    });
  }

  /// In white. An unknown character is a space.
  void write(std::string_view text, Point centre) const {
    const float step = kAdvance / kDigit.y, pen = std::max(unit_ / 14, 0.55F);
    centre.x -= float(std::ssize(text) - 1) * step / 2;
    for (const char character : text) {
      paint(centre, {0.5F, 1}, [&](Point offset) {
        const float away = distance_to(strokes_of(character), offset * kDigit.y + kDigit * 0.5F);
        return kWhite * coverage(away * unit_ / kDigit.y - pen);
      });
      centre.x += step;
    }
  }

 private:
  explicit Panel(Canvas& canvas)
      : canvas_(&canvas),
        unit_(unit_for(canvas.size())),
        right_{float(canvas.display()[0]), float(canvas.display()[1])},
        down_{float(canvas.display()[2]), float(canvas.display()[3])} {}

  static Point extent_of(Point diagonal) { return {std::abs(diagonal.x), std::abs(diagonal.y)}; }
  Point shown(Point stored) const { return right_ * stored.x + down_ * stored.y; }

  void paint(Point place, Point half, const std::function<Ink(Point)>& ink_at) const {
    const Point centre = at(place);
    canvas_->paint(around(centre, extent_of(stored(half * unit_)) + Point{1, 1}),
                   [&](Point pixel) { return ink_at(shown(pixel - centre) * (1 / unit_)); });
  }

  Canvas* canvas_;
  float unit_;
  Point right_;  ///< How the stored axes are shown.
  Point down_;
  Point centre_;
};

/// With no exponent, which the lettering lacks.
std::string label(float value) {
  return value >= 100 ? detail::text("{:.0f}", value) : detail::text("{:.2g}", value);
}

}  // namespace

void draw_wheel(Canvas& canvas, float rim, const std::function<Ink(Point)>& colour) {
  constexpr float kRadius = 3;
  const auto panel = Panel::open(canvas, {7.6F, 9.4F});
  if (!panel) return;
  panel->paint_rounded({0, -0.9F}, {kRadius, kRadius}, kRadius, [&](Point offset) {
    return over(colour(panel->stored(offset * (rim / kRadius))), grey(0.5F));
  });
  panel->write(label(rim) + " px", {0, 3.3F});
}

/// A rose of the directions, and beside it a row for each length.
void draw_arrow_key(Canvas& canvas, std::span<const KeyEntry> lengths,
                    const std::function<void(Point, Point, float)>& paint) {
  constexpr float kRose = 6.4F, kLabel = 6, kRow = 1.8F;
  constexpr int kDirections = 8;
  const float unit = Panel::unit_for(canvas.size());
  const float longest = lengths.back().size / unit, width = kRose + longest + kLabel + 0.5F;
  const auto panel = Panel::open(canvas, {width, kRose});
  if (!panel) return;
  for (int i = 0; i < kDirections; ++i) {
    const float angle = 2 * std::numbers::pi_v<float> * float(i) / kDirections;
    const Point way{std::cos(angle), std::sin(angle)};
    paint(panel->at(Point{(kRose - width) / 2, 0} + way * 1.7F), panel->stored(way), 1.9F * unit);
  }
  for (float y = -kRow * float(lengths.size() - 1) / 2; const auto& [pixels, size] : lengths) {
    paint(panel->at({kRose + (longest - width) / 2, y}), panel->stored({1, 0}), size);
    panel->write(label(pixels) + " px", {(width - kLabel) / 2 - 0.25F, y});
    y += kRow;
  }
}

void draw_heat_bar(Canvas& canvas, float top) {
  constexpr float kHalfBar = 8.5F;
  const auto panel = Panel::open(canvas, {2 * kHalfBar + 4, 6.2F});
  if (!panel) return;
  panel->write("cost/px", {0, -1.9F});
  panel->paint_rounded({}, {kHalfBar, 0.55F}, 0.25F,
                       [&](Point offset) { return heat((offset.x / kHalfBar + 1) / 2); });
  for (const float level : {0.F, 0.25F, 0.5F, 0.75F, 1.F}) {
    panel->write(label(level * level * top), {(2 * level - 1) * kHalfBar, 1.7F});
  }
}

}  // namespace mvfield::render
