
#include "search/plan/plan.hpp"

#include "search/plan/methods.hpp"
#include "search/rules/detail.hpp"
#include "search/rules/stage.hpp"

namespace mvfield::search {
namespace {

using Slots = std::vector<Slot>;

/// The second estimate sees the pictures aligned, so that motion does not pass for a fade.
void add_fade_estimate(Builder& builder) {
  const int level = std::min(top_level(builder), 2);
  builder.add({.kind = StageKind::weigh, .shape = coarse_shape(level), .guide = true});
  const Slot motion = add_pyramid(builder, level, Effort::thorough);
  builder.add({.kind = StageKind::weigh, .shape = motion.shape, .prior = motion, .guide = true});
}

Slot add_seeding(Builder& builder, const Shape& shape) {
  builder.set_seeding(true);
  const Slot seeds = add_rough_search(builder, shape);
  builder.set_seeding(false);
  return seeds;
}

/// Where a whole-pixel search writes: to the target itself, unless fractions follow.
Slot whole_slot(Builder& builder, Slot target) {
  return builder.precision() == kWholePixel ? target : builder.reserve(target.shape);
}

void finish_fractions(Builder& builder, Slot whole, Slot target) {
  if (builder.precision() != kWholePixel) add_fractions(builder, whole, target);
}

/// Each rank is the best vector that comes after the rank before.
void add_exhaustive_ranks(Builder& builder, const Slots& ranks) {
  const Slot seeds = add_seeding(builder, ranks.front().shape);
  Slot before;
  for (const Slot rank : ranks) {
    builder.add({.kind = StageKind::exhaustive, .shape = rank.shape, .prior = seeds}, rank);
    builder.last().other_slot = before.start;
    before = rank;
  }
}

/// The search of one shape by any method but `full`.
void add_search(Builder& builder, Slot target) {
  const Settings& settings = builder.settings();
  if (settings.method == Method::hier) {
    add_hierarchy(builder, settings.preset, target.shape, builder.precision(), target);
    return;
  }
  const Draft draft{
      .shape = target.shape, .moves = moves_of(settings.method, builder.range()), .patch = kPatch};
  finish_fractions(builder, builder.add(draft, whole_slot(builder, target)), target);
}

void add_ranking(Builder& builder, Slot best, Slot rivals, const Slots& ranks) {
  builder.add({.kind = StageKind::ranking,
               .shape = best.shape,
               .precision = builder.precision(),
               .prior = best,
               .predictor = PredictorRule::inherited},
              ranks.front());
  builder.last().ranks = static_cast<int>(ranks.size());
  builder.last().other_slot = rivals.start;
}

void add_blocks(Builder& builder, const Slots& ranks) {
  const bool full = builder.settings().method == Method::full;
  if (full && builder.precision() == kWholePixel) return add_exhaustive_ranks(builder, ranks);

  const Shape shape = builder.main_shape();
  const Slot best = ranks.size() == 1 ? ranks.front() : builder.reserve(shape);
  Slots whole(full ? ranks.size() : 0);
  for (Slot& rank : whole) rank = builder.reserve(shape);
  if (full) {
    add_exhaustive_ranks(builder, whole);
    add_fractions(builder, whole.front(), best);
  } else {
    add_search(builder, best);
  }
  if (ranks.size() > 1) add_ranking(builder, best, full ? whole.front() : Slot{}, ranks);
}

/// A tree shares its root's predictor, so that one rate serves all shapes at a position.
void add_exhaustive_tree(Builder& builder, const Slots& shapes) {
  const Slot seeds = add_seeding(builder, shapes.front().shape);
  Slots whole;
  for (const Slot shape : shapes) {
    const bool root = whole.empty();
    whole.push_back(
        builder.add({.kind = StageKind::exhaustive,
                     .shape = shape.shape,
                     .prior = root ? seeds : whole.front(),
                     .predictor = root ? PredictorRule::median : PredictorRule::inherited},
                    whole_slot(builder, shape)));
    builder.last().tree_stages = root ? static_cast<int>(shapes.size()) : 0;
  }
  for (std::size_t i = 0; i < shapes.size(); ++i) finish_fractions(builder, whole[i], shapes[i]);
}

void add_hierarchical_tree(Builder& builder, const Slots& shapes) {
  add_search(builder, shapes[shapes.size() - 4]);
  add_partitions(builder, shapes);
}

void add_tree(Builder& builder, const Slots& shapes) {
  if (builder.settings().method == Method::full) return add_exhaustive_tree(builder, shapes);
  if (builder.settings().method == Method::hier) return add_hierarchical_tree(builder, shapes);
  for (const Slot shape : shapes) add_search(builder, shape);
}

Slots add_outputs(Builder& builder) {
  const Settings& settings = builder.settings();
  const int root = settings.partitions ? root_shape(builder.main_shape().block.width) : 0;
  Slots slots(settings.partitions ? kTreeShapes - root : settings.candidates);
  for (int i = root; Slot& slot : slots) {
    const Size block = tree_shape(i++);
    slot = builder.add_output(settings.partitions ? Shape{0, block, block} : builder.main_shape());
  }
  if (settings.intra) builder.reserve_intra_outputs();
  return slots;
}

void add_intra(Builder& builder) {
  int done = -1;
  for (const Output& output : builder.outputs()) {
    if (output.intra_slot == done) continue;
    builder.add({.kind = StageKind::intra, .shape = output.shape},
                {output.intra_slot, output.shape});
    done = output.intra_slot;
  }
}

}  // namespace

Plan make_plan(const Format& format, const Settings& settings) {
  Builder builder(format, settings);
  const Slots outputs = add_outputs(builder);
  if (settings.fades) add_fade_estimate(builder);
  if (settings.partitions) {
    add_tree(builder, outputs);
  } else {
    add_blocks(builder, outputs);
  }
  add_intra(builder);
  return std::move(builder).finish();
}

Plan make_joint_plan(const Format& format, const Settings& settings) {
  constexpr int kRounds = 2;
  Builder builder(format, settings);
  const std::array sides{builder.add_output(builder.main_shape()),
                         builder.add_output(builder.main_shape())};
  for (int turn = 0; turn < 2 * kRounds; ++turn) {
    const int side = turn % 2;
    builder.add({.kind = StageKind::joint,
                 .shape = builder.main_shape(),
                 .precision = builder.precision(),
                 .moves = {start(), settle(kDiamond, kWholePixel, 8)},
                 .patch = {4, 2}},
                sides[side]);
    builder.last().resumes = turn > 0;
    builder.last().side = side;
    builder.last().other_slot = sides[1 - side].start;
  }
  return std::move(builder).finish(StageKind::joint);
}

int rows_needed(const Plan& plan, Rect region) {
  int rows = 0;
  for (const Stage& stage : plan.stages) {
    const Grid grid = grid_of(plan.rules.picture, stage.shape, region);
    const int bottom = grid.area(0, grid.rows - 1).bottom();
    const bool filters = stage.precision < kWholePixel || stage.chroma;
    const int reach = stage.limits.max.y / kWholePixel + (filters ? kTapsAfter : 0) +
                      (stage.on_detail ? kDetailReach : 0);
    rows = std::max(rows, (bottom + reach) << stage.shape.level);
  }
  return std::min(rows, plan.rules.picture.height);
}

}  // namespace mvfield::search
