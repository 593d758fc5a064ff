
#include "search/plan/builder.hpp"

#include <bit>
#include <stdexcept>

#include "search/rules/coarse_probe.hpp"
#include "search/rules/stage.hpp"
#include "search/rules/vectors.hpp"

namespace mvfield::search {
namespace {

Mapping mapping(int block, int step, int level, int to_block, int to_step, int to_level) {
  // In half samples of the full picture. Overlapping blocks own the middle of their area.
  const std::int64_t unit = std::int64_t{2} * to_step << to_level;
  const std::int64_t centre = (block << level) - ((to_block - to_step) << to_level);
  return {static_cast<int>((std::int64_t{2} * step << level << 16) / unit),
          static_cast<int>(centre * 65536 / unit)};
}

Source source_of(Slot slot, const Shape& from) {
  if (slot.start < 0) return {};
  const Shape& to = slot.shape;
  return {slot.start, to,
          mapping(from.block.width, from.step.width, from.level, to.block.width, to.step.width,
                  to.level),
          mapping(from.block.height, from.step.height, from.level, to.block.height, to.step.height,
                  to.level)};
}

/// The most samples in a block's distortion.
std::uint64_t samples_of(const Stage& stage) {
  const auto luma = static_cast<std::uint64_t>(stage.shape.block.width) * stage.shape.block.height;
  return stage.chroma ? 3 * luma : luma;
}

bool is_narrow(const Stage& stage, const Rules& rules) {
  const std::uint64_t worst_sample = traits_of(stage.metric).worst_sample(rules.peak());
  const std::uint64_t worst_rate =
      scaled_lambda(kMaxLambda, stage.metric, rules.depth) * (1 + kPulls) * kMostVectorBits;
  return samples_of(stage) * worst_sample + worst_rate < (1U << 31);
}

/// Turns a threshold in 8-bit SAD over 256 samples into the stage's cost, with the least possible
/// rate.
std::uint64_t scaled_threshold(std::uint64_t threshold, const Stage& stage, const Rules& rules) {
  const auto samples =
      static_cast<std::uint64_t>(stage.shape.block.width) * stage.shape.block.height;
  const std::uint64_t linear = threshold << (rules.depth - 8);
  const std::uint64_t distortion =
      traits_of(stage.metric).squares ? linear * linear * samples >> 16 : linear * samples >> 8;
  const std::uint64_t bits = stage.coupled ? 2 * (1 + kPulls) : 2;
  return distortion + bits * scaled_lambda(stage.lambda, stage.metric, rules.depth);
}

void set_steps(Stage& stage, const Moves& moves, const Rules& rules) {
  for (const Move& move : moves) {
    Step step = move.step;
    if (step.stride < stage.precision && !step.terminates) continue;
    if (stage.step_count == kMaxSteps) throw std::logic_error("a stage has too many steps");
    if (stage.coupled && step.kind == StepKind::window)
      throw std::logic_error("the kernels that scan a window know no pulls");
    step.precision = static_cast<std::uint8_t>(std::max<int>(step.precision, stage.precision));
    step.threshold = scaled_threshold(step.threshold, stage, rules);
    stage.steps[stage.step_count++] = step;
  }
}

/// The level at which a thumbnail just fits in the block. 0 if there are no probes.
int probe_level(const Draft& draft) {
  const auto is_probe = [](const Move& move) { return move.step.kind == StepKind::probe; };
  if (std::ranges::none_of(draft.moves, is_probe)) return 0;
  const int side = std::min(draft.shape.block.width, draft.shape.block.height);
  return static_cast<int>(std::bit_width(static_cast<unsigned>(side / kThumbnailSide))) - 1;
}

/// Hints are seeds: they follow the one step that gives a search its start, or else come first.
/// A fixed pattern from zero may not look closely round a hint that wins, so it gets a walk.
Moves with_hints(Moves moves) {
  const Step first = moves.front().step;
  const bool from_zero = first.kind == StepKind::walk && first.count == 1;
  const auto place = moves.begin() + (from_zero || first.kind == StepKind::near ? 1 : 0);
  if (from_zero) {
    moves.insert(place, {hints(), walk(kSquare, kPixel, 8).only(When::moved)});
  } else {
    moves.insert(place, hints());
  }
  return moves;
}

}  // namespace

Builder::Builder(const Format& format, const Settings& settings) : settings_(settings) {
  plan_.rules = rules_for(format, settings);
}

Shape Builder::main_shape() const {
  const Size block = settings_.block.value_or(Size{});
  const int overlap = settings_.overlap.value_or(0);
  return {0, block, {block.width - overlap, block.height - overlap}};
}

Slot Builder::reserve(const Shape& shape) {
  const Slot slot{plan_.total_matches, shape};
  plan_.total_matches += grid_of(picture(), shape).count();
  return slot;
}

Slot Builder::add_output(const Shape& shape) {
  const Slot slot = reserve(shape);
  int hint_table = hint_table_of(shape);
  if (hint_table < 0) {
    hint_table = plan_.hint_starts;
    plan_.hint_starts += grid_of(picture(), shape).count() + 1;
  }
  plan_.outputs.push_back({shape, slot.start, -1, hint_table});
  plan_.output_matches = plan_.total_matches;
  return slot;
}

void Builder::reserve_intra_outputs() {
  const Output* before = nullptr;
  for (Output& output : plan_.outputs) {
    const bool shared = before != nullptr && before->shape == output.shape;
    output.intra_slot = shared ? before->intra_slot : reserve(output.shape).start;
    before = &output;
  }
  plan_.output_matches = plan_.total_matches;
}

Slot Builder::add(const Draft& draft, Slot target) {
  if (target.start < 0 && draft.kind != StageKind::weigh) target = reserve(draft.shape);
  Stage stage = stage_for(draft);
  stage.slot = std::max(target.start, 0);
  link(stage, draft);
  set_steps(stage, stage.hint_table >= 0 ? with_hints(draft.moves) : draft.moves, plan_.rules);
  plan_.levels = std::max({plan_.levels, stage.shape.level + 1, stage.probe_level + 1});
  if (stage.on_detail) plan_.detail_levels = std::max(plan_.detail_levels, stage.shape.level + 1);
  plan_.stages.push_back(stage);
  return target;
}

Stage Builder::stage_for(const Draft& draft) const {
  Stage stage{};
  stage.kind = draft.kind;
  stage.shape = draft.shape;
  stage.patch = draft.patch;
  stage.limits = limits_at(draft.shape.level, draft.precision);
  stage.precision = draft.precision;
  stage.metric = draft.guide ? Metric::sad : settings_.metric;
  stage.chroma = settings_.chroma && !draft.guide;
  stage.on_detail = draft.on_detail;
  stage.narrow = is_narrow(stage, plan_.rules);
  // Even with no lambda, a guide needs some to keep flat areas from scattering its vectors.
  stage.lambda = std::clamp(settings_.lambda.value_or(0) * draft.lambda_sixteenths / 16,
                            draft.guide ? 1 : 0, kMaxLambda);
  stage.probe_level = probe_level(draft);
  stage.predictor = draft.predictor;
  stage.coupled = draft.coupled;
  stage.caution = draft.caution;
  stage.seeding = seeding_;
  stage.hint_table = stage.other_slot = -1;
  return stage;
}

void Builder::link(Stage& stage, const Draft& draft) const {
  stage.prior = source_of(draft.prior, draft.shape);
  if (const Stage* writer = writer_of(draft.prior)) {
    stage.prior_is_seeding = writer->seeding;
    stage.resumes = writer->shape == stage.shape && writer->metric == stage.metric &&
                    writer->chroma == stage.chroma && writer->on_detail == stage.on_detail;
  }
  if (draft.shape.level > 0) return;
  stage.main = source_of({0, main_shape()}, draft.shape);
  if (draft.kind == StageKind::steps) stage.hint_table = hint_table_of(draft.shape);
}

Window Builder::limits_at(int level, int precision) const {
  const int reach = range() * kWholePixel;
  const Interval x = settings_.limit_x.value_or(Interval{-reach, reach});
  const Interval y = settings_.limit_y.value_or(Interval{-reach, reach});
  const Window whole =
      Window{vector_of(-reach, -reach), vector_of(reach, reach)}.cut(x.min, y.min, x.max, y.max);
  if (level == 0) return whole.at_precision(precision);

  // A coarse level rounds outwards, and has no use for vectors that leave the picture altogether.
  const auto coarse = [level](int quarters, int side) {
    return std::min(divide_up(quarters, kWholePixel << level), side) * kWholePixel;
  };
  const Size size = level_size(picture(), level);
  return {vector_of(-coarse(-whole.min.x, size.width), -coarse(-whole.min.y, size.height)),
          vector_of(coarse(whole.max.x, size.width), coarse(whole.max.y, size.height))};
}

const Stage* Builder::writer_of(Slot slot) const {
  const auto found = std::ranges::find_if(plan_.stages, [&](const Stage& stage) {
    return stage.slot == slot.start && stage.kind != StageKind::weigh;
  });
  return found == plan_.stages.end() ? nullptr : &*found;
}

int Builder::hint_table_of(const Shape& shape) const {
  const auto found = std::ranges::find(plan_.outputs, shape, &Output::shape);
  return found == plan_.outputs.end() ? -1 : found->hint_table;
}

Plan Builder::finish(StageKind scoring) && {
  // The smallest block, so that a candidate's own size picks its filter taps. Its size is unknown.
  constexpr Size kSmallest{kMinBlockSide, kMinBlockSide};
  plan_.scoring = stage_for({.kind = scoring, .shape = {0, kSmallest, kSmallest}, .precision = 1});
  plan_.scoring.narrow = false;
  return std::move(plan_);
}

}  // namespace mvfield::search
