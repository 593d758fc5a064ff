#include "search/presets.hpp"

#include "search/grids.hpp"
#include "search/scout.hpp"

namespace mvfield::search {
namespace {

constexpr int kPixel = kWholePixel;
constexpr int kHalf = 2;
constexpr int kQuarter = 1;

/// The blocks that came after this one, and so had no say in its earlier search.
constexpr std::array<Vector, 4> kLater{{{1, 0}, {0, 1}, {-1, 1}, {1, 1}}};

// Where scouts start. For 16x16 blocks the first four cover 64 pixels each way. The next eight
// reach to 128, and the last fill in the corners and reach further sideways, as most motion does.
static_assert(kScoutSide == 16);
constexpr std::array<Vector, 4> kNearScouts{{{-16, -16}, {0, -16}, {-16, 0}, {0, 0}}};
constexpr std::array<Vector, 8> kFarScouts{
    {{-32, -16}, {16, -16}, {-32, 0}, {16, 0}, {-16, -32}, {0, -32}, {-16, 16}, {0, 16}}};
constexpr std::array<Vector, 8> kFarthestScouts{
    {{-32, -32}, {16, -32}, {-32, 16}, {16, 16}, {-48, -16}, {32, -16}, {-48, 0}, {32, 0}}};

/// What a wider search can save grows with a block's cost, so each wave of scouts has a higher
/// gate.
Moves with_scouts(Moves moves, int range, std::initializer_list<int> gates) {
  const std::array<Pattern, 3> waves{kNearScouts, kFarScouts, kFarthestScouts};
  for (int wave = 0; const int gate : gates) {
    if (range <= (wave == 0 ? 8 : 64)) break;
    moves.push_back(scouts(waves[wave++]).above(gate));
    moves.push_back(walk(kSquare, kPixel, 8).only(When::moved));
  }
  return moves;
}

/// The moves of the two passes at full size. The first finds whole pixels. The second carries good
/// vectors up, left and across patches, and sees its neighbours' real vectors in its predictors.
struct Passes {
  Moves first;
  Moves second;
};

Moves descent() { return {near(), walk(kDiamond, kPixel, 16).above(48)}; }

Passes usual_passes(int range, int grain) {
  const Move polish = grain == kPixel ? walk(kDiamond, kPixel, 16).only(When::moved)
                                      : walk(kDiamond, grain, 8).above(48);
  return {with_scouts(descent(), range, {1000, 1800}), {near(), around(kLater), polish}};
}

Passes thorough_passes(int range, int grain) {
  return {with_scouts({near(), walk(kDiamond, kPixel, 16), around(kSquare).above(100),
                       walk(kSquare, kPixel, 8)},
                      range, {500, 1000, 1500}),
          {near(), around(kSquare), walk(kDiamond, std::max(grain, kHalf), 2).above(16),
           walk(kSquare, grain, 4)}};
}

Slot add_top(Builder& builder) {
  return builder.add({.kind = StageKind::exhaustive,
                      .shape = coarse_shape(top_level(builder)),
                      .lambda_sixteenths = 4,
                      .guide = true});
}

Slot add_guide(Builder& builder, int level, Slot prior) {
  return builder.add({.shape = coarse_shape(level),
                      .prior = prior,
                      .moves = {near(), around(kDiamond), walk(kDiamond, kPixel, 8)},
                      .patch = {4, 4},
                      .lambda_sixteenths = 4,
                      .guide = true});
}

/// A guide block covers about two blocks each way.
Slot add_pyramid_for(Builder& builder, const Shape& shape) {
  return add_pyramid(builder, std::min(shape.block.width, shape.block.height) < 16 ? 1 : 2);
}

/// No scouts: the best match far away is rarely where a block really went.
Slot add_true_motion(Builder& builder, const Shape& shape, int grain, Slot target) {
  Slot slot = add_top(builder);
  for (int level = slot.shape.level - 1; level > 0; --level) slot = add_guide(builder, level, slot);
  return builder.add(
      {.shape = shape,
       .grain = grain,
       .prior = slot,
       .moves = {near(), around(kDiamond), walk(kDiamond, kHalf, 4), walk(kDiamond, grain, 4)},
       .patch = kPatch,
       .coupling = Coupling::neighbours},
      target);
}

}  // namespace

Shape coarse_shape(int level) { return {level, {8, 8}, {8, 8}}; }

int top_level(const Builder& builder) {
  const auto worth_halving = [&](int level) {
    const Size size = level_size(builder.picture(), level);
    return size.width * size.height >= 32 * 32 && (level < 2 || builder.range() >> level > 16);
  };
  int level = 1;
  while (level + 1 < kMaxLevels && worth_halving(level)) ++level;
  return level;
}

// Level 3 has no stage, because a walk at level 2 covers the same ground at the same cost.
Slot add_pyramid(Builder& builder, int last_level) {
  Slot slot = add_top(builder);
  for (int level = std::min(slot.shape.level - 1, 2); level >= last_level; --level) {
    slot = add_guide(builder, level, slot);
  }
  return slot;
}

Slot add_rough_search(Builder& builder, const Shape& shape) {
  const Slot guide = add_pyramid_for(builder, shape);
  return builder.add(
      {.shape = shape, .prior = guide, .moves = descent(), .patch = kPatch, .guide = true});
}

Slot add_hierarchy(Builder& builder, Preset preset, const Shape& shape, int grain, Slot target) {
  if (preset == Preset::smooth) return add_true_motion(builder, shape, grain, target);
  const auto [first, second] =
      (preset == Preset::best ? thorough_passes : usual_passes)(builder.range(), grain);
  Slot slot = add_pyramid_for(builder, shape);
  slot = builder.add({.shape = shape, .prior = slot, .moves = first, .patch = kPatch});
  return builder.add(
      {.shape = shape, .grain = grain, .prior = slot, .moves = second, .patch = kPatch}, target);
}

Slot add_sibling(Builder& builder, const Shape& shape, Slot sibling, Slot target) {
  return builder.add({.shape = shape,
                      .grain = builder.grain(),
                      .prior = sibling,
                      .moves = {near(), around(kSquare).above(32), walk(kDiamond, kPixel, 8),
                                walk(kDiamond, kHalf, 2), walk(kDiamond, kQuarter, 4)},
                      .patch = kPatch},
                     target);
}

Slot add_fractions(Builder& builder, Slot whole, Slot target) {
  return builder.add({.shape = whole.shape,
                      .grain = builder.grain(),
                      .prior = whole,
                      .moves = {once(kSquare, kHalf), once(kSquare, kQuarter)},
                      .predictor = PredictorRule::inherited},
                     target);
}

}  // namespace mvfield::search
