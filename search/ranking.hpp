// StageKind::ranking: the best few distinct vectors of a block.
#pragma once

#include "search/batches.hpp"

namespace mvfield::search {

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

/// The rivals of a block's prior vector: its neighbours on the stage's grain, those one and two
/// pixels away, the vectors of the blocks around, the predictor, zero, and any exhaustive ranks.
struct RivalBatch {
  static constexpr int kRing = 9;

  const StageView* view;
  Cell cell;
  Vector predictor;
  Window limits;

  MVFIELD_SHARED int size() const {
    return 4 * kRing + 2 + (view->stage->other_slot < 0 ? 0 : view->stage->ranks);
  }

  MVFIELD_SHARED Vector seed(int i) const {
    const int ring = i / kRing;
    const Vector away = vector_of(i % 3 - 1, i % kRing / 3 - 1);
    if (ring < 3) {
      const Vector centre = view->prior_vector(cell);
      const int stride = ring == 0 ? view->stage->grain : ring * kWholePixel;
      return vector_of(centre.x + away.x * stride, centre.y + away.y * stride);
    }
    if (ring == 3) return view->prior_vector(cell, away);
    const int rank = i - 4 * kRing - 2;
    if (rank < 0) return rank == -2 ? predictor : Vector{};
    return view->job
        ->matches[view->stage->other_slot + rank_offset(*view, rank) + view->index(cell)]
        .vector;
  }

  MVFIELD_SHARED Vector operator[](int i) const {
    return limits.nearest(snap(seed(i), view->stage->grain));
  }

  /// Ranks lie one after another, each with room for the whole picture.
  MVFIELD_SHARED static int rank_offset(const StageView& view, int rank) {
    return rank * grid_of(view.rules->picture, view.stage->shape).count();
  }
};

/// Calls store(Match* place, match) for each rank.
template <class Scorer, class Store>
MVFIELD_SHARED void search_ranks(const StageView& view, Cell cell, Scorer& scorer, Store store) {
  using Cost = typename Scorer::Cost;
  const Rect area = view.area(cell);
  const Rate<Cost> rate = lone_rate<Cost>(view, cell);
  const RivalBatch rivals{&view, cell, rate.predictor, view.limits(area)};
  Ranking<Cost> ranking;
  scorer.load(area);
  for (int i = 0; i < rivals.size(); ++i) {
    const Vector v = rivals[i];
    if (!ranking.holds(v)) ranking.insert({v, scorer.distortion(v) + rate(v)});
  }
  for (int rank = 0; rank < view.stage->ranks; ++rank) {
    store(view.results + RivalBatch::rank_offset(view, rank) + view.index(cell),
          match_of(ranking.take_first(), rate));
  }
}

}  // namespace mvfield::search
