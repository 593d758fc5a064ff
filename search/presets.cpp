#include "search/presets.hpp"

namespace mvfield::search {
namespace {

constexpr int kPixel = kWholePixel;
constexpr int kHalf = 2;
constexpr int kQuarter = 1;

Draft coarse_draft(int level, Slot prior) {
  return {.shape = coarse_shape(level),
          .prior = prior,
          .moves = {near(), around(kDiamond).above(128), window({-3, -2}, {4, 2}).above(256)},
          .patch = {4, 4},
          .lambda_sixteenths = 4,
          .guide = true};
}

Moves whole_moves() {
  return {near(), walk(kDiamond, kPixel, 16).above(32), around(kSquare).above(128, 16),
          walk(kSquare, kPixel, 8)};
}

Moves fraction_moves() {
  return {near(), walk(kDiamond, kHalf, 2).above(16), walk(kDiamond, kQuarter, 4)};
}

}  // namespace

Shape coarse_shape(int level) { return {level, {8, 8}, {8, 8}}; }

int top_level(const Builder& builder) {
  const int side = std::min(builder.picture().width, builder.picture().height);
  int level = 1;
  while (level + 1 < kMaxLevels && side >> level >= 32 &&
         (level < 2 || builder.range() >> level > 16)) {
    ++level;
  }
  return level;
}

Slot add_pyramid(Builder& builder, Preset /*preset*/, int last_level) {
  int level = top_level(builder);
  Slot slot = builder.add({.kind = StageKind::exhaustive,
                           .shape = coarse_shape(level),
                           .lambda_sixteenths = 4,
                           .guide = true});
  while (--level >= last_level) slot = builder.add(coarse_draft(level, slot));
  return slot;
}

Slot add_hierarchy(Builder& builder, Preset preset, const Shape& shape, int grain, Slot target) {
  const bool fine = preset == Preset::best || preset == Preset::smooth;
  Slot slot = add_pyramid(builder, preset, fine ? 1 : 2);
  const bool whole_only = grain == kPixel;
  slot = builder.add({.shape = shape, .prior = slot, .moves = whole_moves(), .patch = kPatch},
                     whole_only && !fine ? target : Slot{});
  if (whole_only && !fine) return slot;
  const Coupling coupling = preset == Preset::smooth ? Coupling::neighbours : Coupling::followers;
  return builder.add({.shape = shape,
                      .grain = grain,
                      .prior = slot,
                      .moves = fraction_moves(),
                      .patch = kPatch,
                      .coupling = fine ? coupling : Coupling::none},
                     target);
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
