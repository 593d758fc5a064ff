// The search of one block, for each kind of stage. The back end stores what these return, and
// visits the blocks of a patch in raster order. stepper.hpp says what a Scorer is.
#pragma once

#include "search/rules/batches.hpp"
#include "search/rules/stepper.hpp"

namespace mvfield::search {

template <class Cost>
MVFIELD_SHARED Choice<Cost> first_choice(const StageView& view, BlockPos pos,
                                         const Rate<Cost>& rate) {
  if (!view.stage->resumes) return {};
  const Match& prior = view.prior[view.index(pos)];
  return {prior.vector, static_cast<Cost>(prior.distortion) + rate(prior.vector)};
}

/// StageKind::steps.
template <class Scorer>
MVFIELD_SHARED Match search_by_steps(const StageView& view, Rect patch, BlockPos pos,
                                     Scorer& scorer) {
  using Cost = typename Scorer::Cost;
  const Rect area = view.area(pos);
  const Surroundings surroundings(view, patch, pos);
  const Neighbours near = surroundings.neighbours();
  const Rate<Cost> rate = surroundings.template rate<Cost>(near);
  Stepper stepper(view, scorer, pos, view.limits(area), rate, near, surroundings.usual_cost());
  scorer.load(area);
  return match_of(stepper.run(first_choice(view, pos, rate)), rate);
}

/// StageKind::exhaustive, for back ends that scan in a way of their own.
template <class Cost>
struct Exhaustive {
  Rect area;
  Window window;
  Rate<Cost> rate;
  Choice<Cost> floor;
  bool exhausted = false;  ///< The rank before was not filled, so this one cannot be.

  MVFIELD_SHARED Exhaustive(const StageView& view, BlockPos pos)
      : Exhaustive(view, pos, lone_rate<Cost>(view, pos)) {}

  MVFIELD_SHARED Exhaustive(const StageView& view, BlockPos pos, const Rate<Cost>& known_rate)
      : area(view.area(pos)), window(view.limits(area)), rate(known_rate) {
    if (view.stage->other_slot < 0) return;
    const Match& before = view.job->matches[view.stage->other_slot + view.index(pos)];
    exhausted = before.cost == kNoCost;
    floor = {before.vector, static_cast<Cost>(before.cost)};
  }
};

template <class Scorer>
MVFIELD_SHARED Match search_exhaustively(const StageView& view, BlockPos pos, Scorer& scorer) {
  const Exhaustive<typename Scorer::Cost> task(view, pos);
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
MVFIELD_SHARED JointMatch search_jointly(const StageView& view, BlockPos pos, Scorer& scorer) {
  using Cost = typename Scorer::Cost;
  const Rect area = view.area(pos);
  const Match own = view.results[view.index(pos)];
  const Match other = view.job->matches[view.stage->other_slot + view.index(pos)];
  const Rate<Cost> rate = rate_from<Cost>(own.predictor, view, pos);
  scorer.load(area);
  scorer.pair_with(other.vector);

  Choice<Cost> start{own.vector};
  if (view.stage->resumes) start.cost = static_cast<Cost>(own.distortion) + rate(own.vector);
  Stepper stepper(view, scorer, pos, view.limits(area), rate, Neighbours{}, 0);
  const Match found = match_of(stepper.run(start), rate);
  const std::uint64_t cost =
      found.cost + rate.lambda * std::uint64_t(rate.bits(other.vector, other.predictor));
  return {{found.vector, found.predictor, found.distortion, cost},
          {other.vector, other.predictor, found.distortion, cost}};
}

/// One of the caller's own candidates. `other` is for a joint stage, and its bits do not count.
template <class Scorer>
MVFIELD_SHARED Match score_candidate(const StageView& view, Rect area, Vector vector,
                                     Vector predictor, Vector other, Scorer& scorer) {
  using Cost = typename Scorer::Cost;
  const Rate<Cost> rate = rate_from<Cost>(predictor, view, {});
  scorer.load(area);
  if (view.stage->kind == StageKind::joint) scorer.pair_with(other);
  return match_of<Cost>({vector, scorer.distortion(vector) + rate(vector)}, rate);
}

inline constexpr int kMaxRanks = 8;

template <class Cost>
struct Ranking {
  Choice<Cost> ranks[kMaxRanks];

  MVFIELD_SHARED bool holds(Vector v) const {
    bool found = false;
    for (const Choice<Cost>& rank : ranks) found |= rank.scored() && rank.vector == v;
    return found;
  }

  MVFIELD_SHARED void insert(Choice<Cost> choice) {
    for (Choice<Cost>& rank : ranks) {
      const Choice<Cost> old = rank;
      if (!choice.precedes(old)) continue;
      rank = choice;
      choice = old;
    }
  }

  MVFIELD_SHARED Choice<Cost> take_first() {
    const Choice<Cost> first = ranks[0];
    for (int i = 0; i + 1 < kMaxRanks; ++i) ranks[i] = ranks[i + 1];
    ranks[kMaxRanks - 1] = {};
    return first;
  }
};

/// The rivals of a block's prior vector: its neighbours at the stage's precision, those one and two
/// pixels away, the vectors of the blocks around, the predictor, zero, and any exhaustive ranks.
struct RivalBatch {
  static constexpr int kRing = 9;

  const StageView* view;
  BlockPos pos;
  Vector predictor;
  Window limits;

  MVFIELD_SHARED int size() const {
    return 4 * kRing + 2 + (view->stage->other_slot < 0 ? 0 : view->stage->ranks);
  }

  MVFIELD_SHARED Vector seed(int i) const {
    const int ring = i / kRing;
    const Vector away = vector_of(i % 3 - 1, i % kRing / 3 - 1);
    if (ring < 3) {
      const Vector centre = view->prior_vector(pos);
      const int stride = ring == 0 ? view->stage->precision : ring * kWholePixel;
      return vector_of(centre.x + away.x * stride, centre.y + away.y * stride);
    }
    if (ring == 3) return view->prior_vector(pos, away);
    const int rank = i - 4 * kRing - 2;
    if (rank < 0) return rank == -2 ? predictor : Vector{};
    return view->job->matches[view->stage->other_slot + rank_offset(*view, rank) + view->index(pos)]
        .vector;
  }

  MVFIELD_SHARED Vector operator[](int i) const {
    return limits.nearest(snap(seed(i), view->stage->precision));
  }

  /// Ranks lie one after another, each with room for the whole picture.
  MVFIELD_SHARED static int rank_offset(const StageView& view, int rank) {
    return rank * grid_of(view.rules->picture, view.stage->shape).count();
  }
};

/// Calls store(Match* place, match) for each rank.
template <class Scorer, class Store>
MVFIELD_SHARED void search_ranks(const StageView& view, BlockPos pos, Scorer& scorer, Store store) {
  using Cost = typename Scorer::Cost;
  const Rect area = view.area(pos);
  const Rate<Cost> rate = lone_rate<Cost>(view, pos);
  const RivalBatch rivals{&view, pos, rate.predictor, view.limits(area)};
  Ranking<Cost> ranking;
  scorer.load(area);
  for (int i = 0; i < rivals.size(); ++i) {
    const Vector v = rivals[i];
    if (!ranking.holds(v)) ranking.insert({v, scorer.distortion(v) + rate(v)});
  }
  for (int rank = 0; rank < view.stage->ranks; ++rank) {
    store(view.results + RivalBatch::rank_offset(view, rank) + view.index(pos),
          match_of(ranking.take_first(), rate));
  }
}

}  // namespace mvfield::search
