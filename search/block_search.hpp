// The search of one block, for each kind of stage. The back end stores what these return, and
// visits the blocks of a patch in raster order. stepper.hpp says what a Scorer is.
#pragma once

#include "search/stepper.hpp"

namespace mvfield::search {

/// The hints of one block, as indices into Job::hints.
struct HintRange {
  int first = 0;
  int end = 0;
};

MVFIELD_SHARED HintRange hints_of(const StageView& view, Cell cell) {
  if (!view.hinted) return {};
  const int* starts = view.job->hint_starts + view.stage->hint_table + view.index(cell);
  return {starts[0], starts[1]};
}

template <class Cost>
MVFIELD_SHARED Choice<Cost> first_choice(const StageView& view, Cell cell, const Rate<Cost>& rate) {
  if (!view.stage->resumes) return {};
  const Match& prior = view.prior[view.index(cell)];
  return {prior.vector, static_cast<Cost>(prior.distortion) + rate(prior.vector)};
}

/// StageKind::steps. Each hint gets a search of its own, so that one which is a little off is not
/// lost to a worse vector that happens to be exact.
template <class Scorer>
MVFIELD_SHARED Match search_by_steps(const StageView& view, Rect patch, Cell cell, Scorer& scorer) {
  using Cost = typename Scorer::Cost;
  const Stage& stage = *view.stage;
  const Rect area = view.area(cell);
  const Surroundings surroundings(view, patch, cell);
  const Neighbours near = surroundings.neighbours();
  const Rate<Cost> rate = surroundings.template rate<Cost>(near);
  Stepper stepper(view, scorer, cell, view.limits(area), rate, near, surroundings.usual_cost());
  scorer.load(area);

  // One loop serves the plan's steps and the hints' steps, so that the stepper is compiled once.
  const Step* steps = stage.steps;
  const Step* end = steps + stage.step_count;
  Choice<Cost> start = first_choice(view, cell, rate);
  Choice<Cost> best;
  for (HintRange hints = hints_of(view, cell);; ++hints.first) {
    const Choice<Cost> found = stepper.run(steps, end, start);
    if (found.cost < best.cost) best = found;
    if (hints.first == hints.end) return match_of(best, rate);
    steps = stage.steps + stage.step_count;
    end = steps + stage.hint_step_count;
    start = {view.job->hints[hints.first]};
    scorer.forget();
  }
}

/// StageKind::exhaustive, for back ends that scan in a way of their own.
template <class Cost>
struct Exhaustive {
  Rect area;
  Window window;
  Rate<Cost> rate;
  Choice<Cost> floor;
  bool exhausted = false;  ///< The rank before was not filled, so this one cannot be.

  MVFIELD_SHARED Exhaustive(const StageView& view, Cell cell)
      : Exhaustive(view, cell, lone_rate<Cost>(view, cell)) {}

  MVFIELD_SHARED Exhaustive(const StageView& view, Cell cell, const Rate<Cost>& known_rate)
      : area(view.area(cell)), window(view.limits(area)), rate(known_rate) {
    if (view.stage->other_slot < 0) return;
    const Match& before = view.job->matches[view.stage->other_slot + view.index(cell)];
    exhausted = before.cost == kNoCost;
    floor = {before.vector, static_cast<Cost>(before.cost)};
  }
};

template <class Scorer>
MVFIELD_SHARED Match search_exhaustively(const StageView& view, Cell cell, Scorer& scorer) {
  const Exhaustive<typename Scorer::Cost> task(view, cell);
  Choice<typename Scorer::Cost> best;
  scorer.load(task.area);
  if (!task.exhausted) scorer.scan(task.window, task.rate, task.floor, best);
  return match_of(best, task.rate);
}

/// A bi-prediction: `own` goes to the stage's slot and `other` to its other_slot, both in place.
struct JointMatch {
  Match own;
  Match other;
};

/// StageKind::joint.
template <class Scorer>
MVFIELD_SHARED JointMatch search_jointly(const StageView& view, Cell cell, Scorer& scorer) {
  using Cost = typename Scorer::Cost;
  const Rect area = view.area(cell);
  const Match own = view.results[view.index(cell)];
  const Match other = view.job->matches[view.stage->other_slot + view.index(cell)];
  const Rate<Cost> rate{own.predictor, lambda_of<Cost>(view, cell)};
  scorer.load(area);
  scorer.pair_with(other.vector);

  const Step* steps = view.stage->steps;
  Stepper stepper(view, scorer, cell, view.limits(area), rate, Neighbours{}, 0);
  const Match found =
      match_of(stepper.run(steps, steps + view.stage->step_count, {own.vector}), rate);
  const std::uint64_t cost =
      found.cost + rate.lambda * std::uint64_t(vector_bits(other.vector, other.predictor));
  return {{found.vector, found.predictor, found.distortion, cost},
          {other.vector, other.predictor, found.distortion, cost}};
}

/// One of the caller's own candidates.
template <class Scorer>
MVFIELD_SHARED Match score_candidate(const StageView& view, Rect area, Vector vector,
                                     Vector predictor, Scorer& scorer) {
  using Cost = typename Scorer::Cost;
  const Rate<Cost> rate{predictor, lambda_of<Cost>(view, {})};
  scorer.load(area);
  return match_of<Cost>({vector, scorer.distortion(vector) + rate(vector)}, rate);
}

}  // namespace mvfield::search
