#include "search/plan/methods.hpp"

#include "search/rules/coarse_probe.hpp"
#include "search/rules/stage.hpp"

namespace mvfield::search {
namespace {

/// The blocks that came after this one, and so had no say in its earlier search.
constexpr std::array<Vector, 4> kLater{{{1, 0}, {0, 1}, {-1, 1}, {1, 1}}};
constexpr std::array<Vector, 2> kNext{{{1, 0}, {0, 1}}};
constexpr std::array<Vector, 1> kLeft{{{-1, 0}}};
constexpr std::array<Vector, 1> kUp{{{0, -1}}};

// Where probes start. For 16x16 blocks, one covers 32 pixels each way, and the ring round it 96.
static_assert(kProbeSide == 16);
constexpr std::array<Vector, 1> kCentralProbe{{{-8, -8}}};
constexpr std::array<Vector, 8> kRingOfProbes{
    {{-24, -8}, {8, -8}, {-8, -24}, {-8, 8}, {-24, -24}, {8, -24}, {-24, 8}, {8, 8}}};
// For `best`, the first four cover 64 pixels each way. The next eight reach to 128, and the last
// fill in the corners and reach further sideways, as most motion does.
constexpr std::array<Vector, 4> kNearProbes{{{-16, -16}, {0, -16}, {-16, 0}, {0, 0}}};
constexpr std::array<Vector, 8> kFarProbes{
    {{-32, -16}, {16, -16}, {-32, 0}, {16, 0}, {-16, -32}, {0, -32}, {-16, 16}, {0, 16}}};
constexpr std::array<Vector, 8> kFarthestProbes{
    {{-32, -32}, {16, -32}, {-32, 16}, {16, 16}, {-48, -16}, {32, -16}, {-48, 0}, {32, 0}}};

/// Probes that go out for blocks above a threshold, as Move::above() takes it.
struct Wave {
  Pattern probes;
  int range;  ///< With no more than this, they would find nothing new.
  int cost;
  int sixteenths = 0;
};

/// What a wider search can save grows with a block's cost, so each wave has a higher threshold.
Moves with_probes(Moves moves, int range, const Move& polish, std::initializer_list<Wave> waves) {
  for (const Wave& wave : waves) {
    if (range <= wave.range) break;
    moves.push_back(probes(wave.probes).above(wave.cost, wave.sixteenths));
    moves.push_back(polish.only(When::moved));
  }
  return moves;
}

/// The moves of the two passes at full size. The first finds whole pixels. The second carries good
/// vectors up, left and across patches, and sees its neighbours' real vectors in its predictors.
struct Passes {
  Moves first;
  Moves second;
  int first_lambda_sixteenths = 16;
};

/// Most of the work goes to blocks that stand out from their neighbours, which finds a bad match in
/// dim or soft video too. With half the lambda, the first pass lets a better vector win one block,
/// from which it can spread.
Passes usual_passes(int range, int precision) {
  // A diagonal step takes more bits than either of its halves, so a diamond often stops short of
  // it.
  const Moves second = precision == kPixel
                           ? Moves{near(kNext), walk(kDiamond, kPixel, 8).only(When::moved)}
                           : Moves{near(kNext), walk(kDiamond, precision, 8).above(20),
                                   once(kDiagonals, precision).above(20, 18),
                                   walk(kDiamond, precision, 4).only(When::moved)};
  return {
      with_probes({near(), walk(kDiamond, kPixel, 16).above(60)}, range, walk(kDiamond, kPixel, 8),
                  {{kCentralProbe, 8, 200, 14}, {kRingOfProbes, 32, 1760}}),
      second, 8};
}

/// Probes go out in both passes. By the second, the neighbours' costs tell noise from a bad match.
Passes thorough_passes(int range, int precision) {
  const Move square = walk(kSquare, kPixel, 8);
  const Move fine = walk(kSquare, precision, 8);
  const Moves first{near(), walk(kDiamond, kPixel, 16).above(40), around(kSquare).above(100, 14),
                    square};
  const Moves second{near(),         around(kSquare),
                     fine.above(24), walk(kSquare, kHalf, 2).above(150, 16),
                     square,         fine.only(When::moved)};
  return {
      with_probes(first, range, square, {{kNearProbes, 8, 1000}, {kFarProbes, 64, 1800}}),
      with_probes(
          second, range, settle(kSquare, kPixel, 8),
          {{kNearProbes, 8, 400, 14}, {kFarProbes, 64, 900, 8}, {kFarthestProbes, 64, 1200, 8}})};
}

Draft guide_draft(int level) {
  return {.shape = coarse_shape(level), .lambda_sixteenths = 4, .guide = true};
}

Draft exhaustive_top(const Builder& builder) {
  Draft draft = guide_draft(top_level(builder));
  draft.kind = StageKind::exhaustive;
  return draft;
}

/// An object that is too small for the level above may be further away than a walk goes.
Move scan_for_small_objects(int threshold) { return window({-7, -7}, {8, 8}).above(threshold); }

/// Scans the whole range only for blocks that a walk from zero does not explain.
Slot add_quick_top(Builder& builder, Effort effort) {
  Draft draft = guide_draft(top_level(builder));
  const int across = 2 * divide_up(builder.range(), 1 << draft.shape.level);
  const Move descend = walk(kDiamond, kPixel, 4);
  const Move scan = window(vector_of(-across, -across), vector_of(across, across));
  draft.moves = effort == Effort::rough ? Moves{near(), descend.above(100), scan.above(2000)}
                                        : Moves{near(), descend, scan.above(500)};
  return builder.add(draft);
}

Slot add_guide(Builder& builder, int level, Slot prior, Effort effort) {
  Draft draft = guide_draft(level);
  draft.prior = prior;
  draft.patch = {4, 4};
  draft.moves = effort != Effort::thorough
                    ? Moves{near(), walk(kDiamond, kPixel, 8).above(100)}
                    : Moves{near(), around(kDiamond), walk(kDiamond, kPixel, 8)};
  if (effort == Effort::thorough && level == 2) draft.moves.push_back(scan_for_small_objects(500));
  return builder.add(draft);
}

/// A guide block covers about two blocks each way.
Slot add_pyramid_for(Builder& builder, const Shape& shape, Effort effort) {
  return add_pyramid(builder, std::min(shape.block.width, shape.block.height) < 16 ? 1 : 2, effort);
}

Slot add_scan_for_small_objects(Builder& builder, Draft draft) {
  draft.coupled = false;
  draft.lambda_sixteenths = 16;
  draft.moves = {scan_for_small_objects(2200)};
  return builder.add(draft);
}

/// Two passes at each level, in which a block pays for leaving its neighbours. At the coarse levels
/// it pays most, since there a repeating pattern aliases, and seems to move in a way of its own.
Slot add_guides_on_detail(Builder& builder) {
  Draft draft = exhaustive_top(builder);
  draft.lambda_sixteenths = 32;
  draft.on_detail = true;
  Slot slot = builder.add(draft);
  for (int level = slot.shape.level - 1; level > 0; --level) {
    draft = guide_draft(level);
    draft.prior = slot;
    draft.patch = {4, 4};
    draft.coupled = draft.on_detail = true;
    draft.moves = {near(), around(kDiamond), walk(kDiamond, kPixel, 8)};
    if (level == 3) draft.lambda_sixteenths = 64;
    draft.prior = builder.add(draft);
    if (level == 2) draft.prior = add_scan_for_small_objects(builder, draft);
    draft.caution = 96;
    draft.moves = {near(), around(kLater), walk(kDiamond, kPixel, 4).only(When::moved)};
    slot = builder.add(draft);
  }
  return slot;
}

/// No probes: the best match far away is rarely where a block really went. The last stage only
/// scores each vector on the samples themselves, as a field's costs must be.
Slot add_true_motion(Builder& builder, const Shape& shape, int precision, Slot target) {
  Draft draft{.shape = shape,
              .prior = add_guides_on_detail(builder),
              .moves = {near(), walk(kDiamond, kPixel, 8)},
              .patch = kPatch,
              .coupled = true,
              .caution = 32,
              .on_detail = true};
  draft.prior = builder.add(draft);
  draft.precision = precision;
  draft.moves = {near(), walk(kDiamond, kHalf, 2), walk(kDiamond, precision, 4)};
  draft.caution = 0;
  return builder.add({.shape = shape,
                      .precision = precision,
                      .prior = builder.add(draft),
                      .moves = {around(kCentre)},
                      .patch = kPatch},
                     target);
}

Slot add_true_motion_in_steady_light(Builder& builder, const Shape& shape, int precision,
                                     Slot target) {
  Slot slot = builder.add(exhaustive_top(builder));
  for (int level = slot.shape.level - 1; level > 0; --level) {
    slot = add_guide(builder, level, slot, Effort::thorough);
  }
  slot = builder.add({.shape = shape,
                      .prior = slot,
                      .moves = {near(), walk(kDiamond, kPixel, 8)},
                      .patch = kPatch});
  return builder.add({.shape = shape,
                      .precision = precision,
                      .prior = slot,
                      .moves = {near(), walk(kDiamond, kHalf, 2), walk(kDiamond, precision, 4)},
                      .patch = kPatch,
                      .coupled = true},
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
Slot add_pyramid(Builder& builder, int last_level, Effort effort) {
  Slot slot = effort == Effort::thorough ? builder.add(exhaustive_top(builder))
                                         : add_quick_top(builder, effort);
  for (int level = std::min(slot.shape.level - 1, 2); level >= last_level; --level) {
    slot = add_guide(builder, level, slot, effort);
  }
  return slot;
}

Slot add_rough_search(Builder& builder, const Shape& shape) {
  const Slot guide = add_pyramid_for(builder, shape, Effort::rough);
  return builder.add({.shape = shape,
                      .prior = guide,
                      .moves = {near(), walk(kDiamond, kPixel, 16).above(80)},
                      .patch = kPatch,
                      .guide = true});
}

Slot add_hierarchy(Builder& builder, Preset preset, const Shape& shape, int precision,
                   Slot target) {
  if (preset == Preset::smooth) {
    const auto add =
        builder.settings().steady_light ? add_true_motion_in_steady_light : add_true_motion;
    return add(builder, shape, precision, target);
  }
  const auto [first, second, first_lambda] =
      (preset == Preset::best ? thorough_passes : usual_passes)(builder.range(), precision);
  Slot slot = add_pyramid_for(builder, shape, Effort::quick);
  slot = builder.add({.shape = shape,
                      .prior = slot,
                      .moves = first,
                      .patch = kPatch,
                      .lambda_sixteenths = first_lambda});
  return builder.add(
      {.shape = shape, .precision = precision, .prior = slot, .moves = second, .patch = kPatch},
      target);
}

// Wide searches pay for 8x8, where a split gains most, and for 32x32, on which the larger shapes
// rest. Any other shape can only win where its parts agree, so it tries little but their vectors.
void add_partitions(Builder& builder, std::span<const Slot> shapes) {
  const auto add = [&](Size block, Size prior, const Moves& moves) {
    const auto find = [&](Size size) {
      return std::ranges::find(shapes, size, [](const Slot& slot) { return slot.shape.block; });
    };
    const auto target = find(block);
    if (target == shapes.end()) return;
    builder.add({.shape = target->shape,
                 .precision = builder.precision(),
                 .prior = *find(prior),
                 .moves = moves,
                 .patch = kPatch},
                *target);
  };
  const auto far = [](int pixels) { return settle(kDiamond, pixels * kPixel, 8); };
  add({8, 8}, {16, 16},
      {near(), around(kSquare).above(200), walk(kDiamond, kPixel, 4), walk(kDiamond, kQuarter, 4),
       far(16).above(100, 16)});
  // A block's prior vector is that of its second half.
  add({8, 16}, {8, 8}, {near(), around(kUp).above(200)});
  add({16, 8}, {8, 8}, {near(), around(kLeft).above(200)});
  for (const Size half : {Size{16, 32}, Size{32, 16}}) add(half, {16, 16}, {near()});
  add({32, 32}, {16, 16}, {near(), far(8).above(16, 16)});
  for (const Size large : {Size{32, 64}, Size{64, 32}, Size{64, 64}})
    add(large, {32, 32}, {near()});
}

Slot add_fractions(Builder& builder, Slot whole, Slot target) {
  return builder.add({.shape = whole.shape,
                      .precision = builder.precision(),
                      .prior = whole,
                      .moves = {once(kSquare, kHalf), once(kSquare, kQuarter)},
                      .predictor = PredictorRule::inherited},
                     target);
}

}  // namespace mvfield::search
