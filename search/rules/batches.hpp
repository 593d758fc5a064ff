// The candidates of one step. Each is a pure function of its index, so a back end may spread a
// batch over lanes. A candidate beyond the limits moves to the nearest vector within them.
#pragma once

#include "search/rules/coarse_probe.hpp"
#include "search/rules/neighbours.hpp"

namespace mvfield::search {

struct PatternBatch {
  const Step* step;
  Vector centre;
  int stride;
  Window limits;

  MVFIELD_SHARED int size() const { return step->count; }
  MVFIELD_SHARED Vector operator[](int i) const {
    const Vector offset = step->offsets[i];
    return limits.nearest(centre.x + offset.x * stride, centre.y + offset.y * stride);
  }
};

/// StepKind::near and StepKind::around.
struct SeedBatch {
  static constexpr int kNear = 6;

  const StageView* view;
  const Step* step;
  BlockPos pos;
  Vector predictor;
  Neighbours near;
  Window limits;

  MVFIELD_SHARED bool is_near() const { return step->kind == StepKind::near; }
  MVFIELD_SHARED int size() const { return is_near() ? kNear : step->count; }
  MVFIELD_SHARED Vector seed(int i) const {
    Vector v = view->prior_vector(pos, step->offsets[is_near() ? i & 1 : i]);
    if (!is_near()) return v;
    v = i == 0 ? predictor : v;
    v = i == 1 ? near.left : v;
    v = i == 2 ? near.up : v;
    v = i == 3 ? near.corner : v;
    return i == 5 && step->count == 0 ? Vector{} : v;
  }
  MVFIELD_SHARED Vector operator[](int i) const {
    return limits.nearest(snap(seed(i), step->precision));
  }
};

/// One round of a block's hints. The round after the last has no size above 0.
struct HintBatch {
  const Vector* hints;
  int count;
  int precision;
  Window limits;

  MVFIELD_SHARED HintBatch(const StageView& view, const PatternBatch& step, BlockPos pos, int round)
      : hints(view.job->hints), count(0), precision(step.step->precision), limits(step.limits) {
    const int* starts = view.job->hint_starts + view.stage->hint_table + view.index(pos);
    const int first = starts[0] + round * kMaxBatch;
    count = least(starts[1] - first, int{kMaxBatch});
    hints += count > 0 ? first : 0;
  }

  MVFIELD_SHARED int size() const { return count; }
  MVFIELD_SHARED Vector operator[](int i) const {
    return limits.nearest(snap(hints[i], precision));
  }
};

struct LoneBatch {
  Vector vector;

  MVFIELD_SHARED static int size() { return 1; }
  MVFIELD_SHARED Vector operator[](int /*i*/) const { return vector; }
};

/// The batch of a step of any kind, for a Scorer whose offer() should be compiled only once.
struct StepBatch {
  PatternBatch pattern;
  const StageView* view;
  BlockPos pos;
  Vector predictor;
  Neighbours near;
  Vector anchor;
  std::uint64_t probed;  ///< The low byte of each probe's key, which is its position.
  int round;

  MVFIELD_SHARED CoarseProbe probe(int i) const {
    return {*view, view->area(pos), anchor, pattern.step->offsets[i]};
  }
  MVFIELD_SHARED bool is_hints() const {
    return view->hinted && pattern.step->kind == StepKind::hints;
  }
  MVFIELD_SHARED int size() const {
    if (is_hints()) return HintBatch(*view, pattern, pos, round).size();
    return pattern.step->kind == StepKind::near ? int{SeedBatch::kNear} : pattern.size();
  }
  MVFIELD_SHARED Vector operator[](int i) const {
    const Step* step = pattern.step;
    if (step->kind == StepKind::near || step->kind == StepKind::around) {
      return SeedBatch{view, step, pos, predictor, near, pattern.limits}[i];
    }
    if (is_hints()) return HintBatch(*view, pattern, pos, round)[i];
    if (step->kind != StepKind::probe) return pattern[i];
    return pattern.limits.nearest(probe(i).vector(static_cast<std::uint32_t>(probed >> 8 * i)));
  }
};

/// What Scorer::offer() means: the cheapest candidate replaces `best` if it is cheaper still, and
/// the first of several such wins. A back end may skip any that it knows cannot win.
template <class Scorer, class Batch, class Cost>
MVFIELD_SHARED void offer_in_turn(Scorer& scorer, const Batch& batch, const Rate<Cost>& rate,
                                  Choice<Cost>& best) {
  for (int i = 0; i < batch.size(); ++i) {
    const Vector v = batch[i];
    const Cost cost = scorer.distortion(v) + rate(v);
    if (cost < best.cost) best = {v, cost};
  }
}

/// Whether a scan may return `choice`. A floor that is not scored admits everything.
template <class Cost>
MVFIELD_SHARED bool is_above(const Choice<Cost>& floor, const Choice<Cost>& choice) {
  return !floor.scored() || floor.precedes(choice);
}

template <class Cost>
MVFIELD_SHARED void admit(const Choice<Cost>& choice, const Choice<Cost>& floor,
                          Choice<Cost>& best) {
  if (choice.precedes(best) && is_above(floor, choice)) best = choice;
}

/// What Scorer::scan() means: of `best` and the window's whole-pixel vectors that are above the
/// floor, the one that precedes all others becomes `best`. The rate is never coupled.
template <class Scorer, class Cost>
MVFIELD_SHARED void scan_in_turn(Scorer& scorer, const Window& window, const Rate<Cost>& rate,
                                 const Choice<Cost>& floor, Choice<Cost>& best) {
  for (int row = 0; row < window.rows(); ++row) {
    for (int column = 0; column < window.columns(); ++column) {
      const Vector v = window.at(column, row);
      admit<Cost>({v, scorer.distortion(v) + rate.own(v)}, floor, best);
    }
  }
}

}  // namespace mvfield::search
