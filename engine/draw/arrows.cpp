// One arrow for each group of a few blocks.
#include <array>
#include <optional>

#include "engine/draw/drawings.hpp"

namespace mvfield::render {
namespace {

constexpr int kArrowsInRow = 40;
constexpr int kLeastSpacing = 16;
constexpr int kSmallestPartition = 8;

struct Arrow {
  Point centre;
  Point movement;  ///< Zero for no arrow.
};

/// An arrow for each block of a uniform grid.
struct Arrows {
  Grid grid;
  std::vector<Arrow> all;
};

Arrow arrow_of(const Subject& subject, Rect area, Vector vector) {
  const Point movement = subject.movement(Point{float(vector.x), float(vector.y)} * 0.25F);
  const bool shown = movement != Point{} && shows_motion(subject, area, vector);
  return {centre_of(area), shown ? movement : Point{}};
}

/// A split is cut into its smallest blocks, so that arrows are as even as on any other field.
Arrows arrows_of_split(const Subject& subject) {
  constexpr int kSide = kSmallestPartition;
  const Rect extent = subject.extent();
  const Grid grid{subject.format.size,
                  {kSide, kSide},
                  {kSide, kSide},
                  extent.x / kSide,
                  extent.y / kSide,
                  (extent.width - 1) / kSide + 1,
                  (extent.height - 1) / kSide + 1};
  std::vector<Arrow> all(grid.count());
  for (const Block& part : subject.input.field.split()) {
    for (int y = part.area.y; y < part.area.bottom(); y += kSide) {
      for (int x = part.area.x; x < part.area.right(); x += kSide) {
        const int index = (y - extent.y) / kSide * grid.columns + (x - extent.x) / kSide;
        all[index] = arrow_of(subject, grid.area(index), part.match.vector);
      }
    }
  }
  return {grid, std::move(all)};
}

Arrows arrows_of(const Subject& subject) {
  if (!subject.input.field.split().empty()) return arrows_of_split(subject);
  Arrows arrows{subject.grid(), {}};
  for (int index = 0; const Match& match : subject.input.field.matches()) {
    arrows.all.push_back(arrow_of(subject, arrows.grid.area(index++), match.vector));
  }
  return arrows;
}

float median_of(std::vector<Arrow>& arrows, float Point::* axis) {
  const auto along = [axis](const Arrow& arrow) { return arrow.movement.*axis; };
  const auto middle = arrows.begin() + std::ssize(arrows) / 2;
  std::ranges::nth_element(arrows, middle, {}, along);
  return along(*middle);
}

/// The real vector nearest to the median of a group's moving blocks. If only a minority agrees
/// with it, it is placed amid them, so that a small object's arrow lies on the object.
std::optional<Arrow> speaker_for(std::vector<Arrow>& group) {
  const std::ptrdiff_t blocks = std::ssize(group);
  const Point middle = (group.front().centre + group.back().centre) * 0.5F;
  std::erase_if(group, [](const Arrow& arrow) { return arrow.movement == Point{}; });
  if (group.empty()) return std::nullopt;
  const Point median{median_of(group, &Point::x), median_of(group, &Point::y)};
  const Point movement = std::ranges::min(group, {}, [&](const Arrow& arrow) {
                           return length(arrow.movement - median);
                         }).movement;
  const float tolerance = 1 + length(movement) / 2;
  std::erase_if(group, [&](const Arrow& a) { return length(a.movement - movement) > tolerance; });
  if (8 * std::ssize(group) < blocks) return std::nullopt;
  if (2 * std::ssize(group) > blocks) return Arrow{middle, movement};
  Point sum;
  for (const Arrow& arrow : group) sum = sum + arrow.centre;
  return Arrow{sum * (1 / float(group.size())), movement};
}

std::vector<Arrow> thinned(const Arrows& arrows, Size group) {
  const Grid& grid = arrows.grid;
  std::vector<Arrow> speakers, members;
  for (int top = 0; top < grid.rows; top += group.height) {
    for (int left = 0; left < grid.columns; left += group.width) {
      members.clear();
      for (int row = top; row < std::min(top + group.height, grid.rows); ++row) {
        const auto first = arrows.all.begin() + std::ptrdiff_t{row} * grid.columns + left;
        members.insert(members.end(), first, first + std::min(group.width, grid.columns - left));
      }
      if (const auto speaker = speaker_for(members)) speakers.push_back(*speaker);
    }
  }
  return speakers;
}

/// The points p with dot(normal, p) <= limit.
struct Side {
  Point normal;
  float limit;
};

/// An arrow that points along x, with its middle at the origin.
class Outline {
 public:
  Outline(float length, float weight)
      : tip_(length / 2),
        head_(std::min(4.2F * weight, length / 2)),
        shaft_(std::min(weight / 2, head_ / 6)) {}

  float half_width() const { return head_ * kSine / kCosine; }

  /// How far a point is outside. Corners are mitred, but for the tip.
  float distance(float x, float y) const {
    const float aside = std::abs(y), ahead = x - tip_;
    const float head = std::max({ahead * kSine + aside * kCosine, -ahead - head_, ahead});
    const float shaft = std::max({aside - shaft_, -x - tip_, ahead + head_ / 2});
    return std::min(head, shaft);
  }

  /// The head and the shaft, each as the four sides within which `distance` is under `reach`.
  std::array<std::array<Side, 4>, 2> parts(float reach) const {
    const float barbs = reach + tip_ * kSine, edges = reach + shaft_;
    return {{{{{{kSine, kCosine}, barbs},
               {{kSine, -kCosine}, barbs},
               {{-1, 0}, reach + head_ - tip_},
               {{1, 0}, reach + tip_}}},
             {{{{0, 1}, edges},
               {{0, -1}, edges},
               {{-1, 0}, reach + tip_},
               {{1, 0}, reach + tip_ - head_ / 2}}}}};
  }

 private:
  // Of half the angle at the tip.
  static constexpr float kSine = 5.F / 13;
  static constexpr float kCosine = 12.F / 13;

  float tip_;
  float head_;
  float shaft_;
};

/// Where a band of rows may meet an arrow, which fills only a fifth of the rectangle around it.
class Footprint {
 public:
  Footprint(const Outline& outline, float reach, Point centre, Point along)
      : parts_(outline.parts(reach + kSlack)), centre_(centre) {
    for (auto& part : parts_) {
      for (auto& [normal, limit] : part) {
        normal = along * normal.x + Point{-along.y, along.x} * normal.y;
      }
    }
  }

  std::pair<int, int> operator()(Rect band) const {
    const float top = float(band.y) + 0.5F - centre_.y, bottom = top + float(band.height - 1);
    const float start = float(band.x) + 0.5F - centre_.x, end = start + float(band.width - 1);
    float left = end + 1, right = start;
    for (const auto& part : parts_) {
      float from = start, to = end;
      for (const auto& [normal, limit] : part) {
        const float room = limit - std::min(normal.y * top, normal.y * bottom);
        if (normal.x > 0) to = std::min(to, room / normal.x);
        if (normal.x < 0) from = std::max(from, room / normal.x);
        if (normal.x == 0 && room < 0) to = start - 1;
      }
      if (from <= to) left = std::min(left, from), right = std::max(right, to);
    }
    return {band.x + int(left - start), band.x + int(right - start) + 1};
  }

 private:
  static constexpr float kSlack = 0.05F;  ///< For rounding.

  std::array<std::array<Side, 4>, 2> parts_;
  Point centre_;
};

/// Pure blue and red are too dark to read against a dark rim, so they take more white than yellow.
Ink lightened(Ink hue) {
  const float luma = 0.3F * hue.red + 0.59F * hue.green + 0.11F * hue.blue;
  return mix(hue, kWhite, 0.5F - 0.4F * luma);
}

/// A light core in a dark rim: one of the two stands out on any footage.
void paint_arrow(Canvas& canvas, const Arrow& arrow, float size, float weight) {
  const Point along = arrow.movement * (1 / length(arrow.movement));
  const Ink core = canvas.is_grey() ? kWhite : lightened(hue_of(along));
  const Outline outline(size, weight);
  const float rim = std::max(0.4F * weight, 0.8F);
  const float margin = 2 * rim + 1;  // For the mitres of the barbs.
  const Point half{size / 2 + margin, outline.half_width() + margin};
  const Point slant{std::abs(along.x), std::abs(along.y)};
  const Point reach{dot(slant, half), dot(slant, {half.y, half.x})};
  canvas.paint(
      around(arrow.centre, reach),
      [=, centre = arrow.centre](Point pixel) {
        const float outside =
            outline.distance(dot(along, pixel - centre), cross(along, pixel - centre));
        return over(core * coverage(outside), kBlack * (0.75F * coverage(outside - rim)));
      },
      Footprint(outline, rim + 0.5F, arrow.centre, along));
}

}  // namespace

void draw_arrows(const Subject& subject, Canvas& canvas) {
  const Arrows arrows = arrows_of(subject);
  const Size step = arrows.grid.step;
  const int wanted =
      subject.style.spacing.value_or(std::max(subject.longer_side() / kArrowsInRow, kLeastSpacing));
  const auto blocks = [wanted](int side) { return std::max((wanted + side / 2) / side, 1); };
  const Size group{blocks(step.width), blocks(step.height)};
  const auto spacing = float(std::min(group.width * step.width, group.height * step.height));
  const float weight = std::max(spacing / 15, 1.4F);
  const LengthScale scale = subject.logarithmic_scale();
  const auto entry_for = [&](float pixels) {
    return KeyEntry{pixels, subject.style.scale ? pixels * subject.scale_or(1)
                                                : spacing * (0.28F + 0.65F * scale(pixels))};
  };
  const auto paint = [&](Point centre, Point movement, float size) {
    paint_arrow(canvas, {centre, movement}, size, weight);
  };
  for (const auto& [centre, movement] : thinned(arrows, group)) {
    paint(centre, movement, entry_for(length(movement)).size);
  }
  if (!subject.style.legend) return;
  const float top = subject.style.scale
                        ? std::exp2(std::round(std::log2(spacing / subject.scale_or(1))))
                        : scale.top();
  const std::array lengths = subject.style.scale ? std::array{top / 4, top / 2, top}
                                                 : std::array{1.F, std::round(std::sqrt(top)), top};
  std::array<KeyEntry, 3> entries{};
  std::ranges::transform(lengths, entries.begin(), entry_for);
  draw_arrow_key(canvas, entries, paint);
}

}  // namespace mvfield::render
