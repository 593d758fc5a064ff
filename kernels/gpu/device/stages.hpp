// A kernel for each kind of stage. Those that search give each patch to a wave, whose lanes all
// follow the shared rules in step and part ways only inside the Scorer.
#pragma once

#include "kernels/gpu/device/coarse_probe.hpp"
#include "kernels/gpu/device/planes.hpp"
#include "search/rules/block_search.hpp"
#include "search/rules/fades.hpp"
#include "search/rules/intra.hpp"

namespace mvfield::kernels::gpu {

MVFIELD_DEVICE search::StageView view_of(const StageLaunch& launch, int job) {
  return launch.view.moved_to(launch.rules, launch.stage, launch.jobs[job]);
}

MVFIELD_DEVICE bool takes(const StageLaunch& launch, const search::Job& job) {
  if (launch.pairs == Pairs::all) return true;
  return (job.tally->weights[0] == Weight{}) == (launch.pairs == Pairs::unweighted);
}

/// `Kind::visit(view, patch, block, scorer)` searches a block and stores what it finds.
template <class Scorer, class Kind>
struct OverPatch {
  using Isa = typename Scorer::Isa;
  using Launch = StageLaunch;
  using Shared = typename Scorer::Shared;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& shared) {
    search::StageView view = view_of(launch, Isa::group_z());
    if (!takes(launch, *view.job) || !Kind::simplify(view)) return;
    const Rect patch =
        search::patch_at(view.grid, launch.stage.patch, launch.first_patch.column + Isa::group_x(),
                         launch.first_patch.row + Isa::group_y());
    Probing<Scorer> scorer(launch, view, shared);
    for (int row = patch.y; row < patch.bottom(); ++row) {
      for (int column = patch.x; column < patch.right(); ++column) {
        Kind::visit(view, patch, {column, row}, scorer);
        Isa::sync_wave();
      }
    }
    const Word scored = Wave<Isa>::template sum<Isa::kWave>(scorer.scored());
    if (Isa::lane() == 0) Isa::atomic_add(&view.job->tally->scored, scored);
  }

  MVFIELD_DEVICE static bool simplify(search::StageView& /*view*/) { return true; }

  MVFIELD_DEVICE static void store(Match* place, const Match& match) {
    if (Isa::lane() == 0) *place = match;
  }
};

/// A lean kernel is only for launches that is_lean(). It needs a third fewer registers.
template <class Scorer, bool kLean = false>
struct Steps : OverPatch<Scorer, Steps<Scorer, kLean>> {
  /// Tells the compiler what the host knows.
  MVFIELD_DEVICE static bool simplify(search::StageView& view) {
    if (!kLean) return true;
    view.predictors = nullptr;
    view.lambdas = nullptr;
    view.costs = {};
    view.coupled = false;
    view.hinted = false;
    return view.prior != nullptr;
  }

  MVFIELD_DEVICE static void visit(const search::StageView& view, Rect patch, search::BlockPos pos,
                                   Probing<Scorer>& scorer) {
    const Match match = search::search_by_steps(view, patch, pos, scorer);
    Steps::store(view.results + view.index(pos), match);
  }
};

template <class Scorer>
struct Scan : OverPatch<Scorer, Scan<Scorer>> {
  MVFIELD_DEVICE static void visit(const search::StageView& view, Rect /*patch*/,
                                   search::BlockPos pos, Scorer& scorer) {
    const Match match = search::search_exhaustively(view, pos, scorer);
    Scan::store(view.results + view.index(pos), match);
  }
};

template <class Scorer>
struct Rank : OverPatch<Scorer, Rank<Scorer>> {
  MVFIELD_DEVICE static void visit(const search::StageView& view, Rect /*patch*/,
                                   search::BlockPos pos, Scorer& scorer) {
    search::search_ranks(view, pos, scorer,
                         [](Match* place, const Match& match) { Rank::store(place, match); });
  }
};

template <class Scorer>
struct Join : OverPatch<Scorer, Join<Scorer>> {
  MVFIELD_DEVICE static void visit(const search::StageView& view, Rect /*patch*/,
                                   search::BlockPos pos, Probing<Scorer>& scorer) {
    const search::JointMatch joint = search::search_jointly(view, pos, scorer);
    Join::store(view.results + view.index(pos), joint.own);
    Join::store(view.job->matches + view.stage->other_slot + view.index(pos), joint.other);
  }
};

/// A wave for each of the caller's candidates.
template <class Scorer>
struct Score {
  using Isa = typename Scorer::Isa;
  using Launch = ScoreLaunch;
  using Shared = typename Scorer::Shared;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& shared) {
    const search::StageView view = view_of(launch.search, 0);
    const ScoreRequest request = launch.requests[Isa::group_x()];
    Scorer scorer(launch.search, view, shared);
    const Vector other = launch.others != nullptr ? launch.others[Isa::group_x()] : Vector{};
    const Match match = search::score_candidate(view, request.area, request.vector,
                                                request.predictor, other, scorer);
    if (Isa::lane() == 0) launch.matches[Isa::group_x()] = match;
  }
};

MVFIELD_DEVICE search::BlockPos pos_at(const Grid& grid, int index) {
  return {index % grid.columns, index / grid.columns};
}

/// A thread for each block.
template <class Isa>
struct Intra {
  using Launch = StageLaunch;
  using Shared = Nothing;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    const search::StageView view = view_of(launch, Isa::group_z());
    const int index = Isa::group_x() * kGroupThreads + Isa::thread();
    if (index >= view.grid.count()) return;
    const search::BlockPos pos = pos_at(view.grid, index);
    view.results[index] = launch.rules.depth > 8 ? search::intra_match<Deep>(view, pos)
                                                 : search::intra_match<Byte>(view, pos);
  }
};

/// A workgroup for each pair, as the level is coarse and the second sweep waits for the first.
template <class Isa>
struct Weigh {
  using Launch = StageLaunch;
  static constexpr int kSums = 7;
  struct Shared {
    Wide sums[kSums];
  };

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& shared) {
    const search::StageView view = view_of(launch, Isa::group_z());
    if (Isa::thread() < kSums) shared.sums[Isa::thread()] = 0;
    Isa::sync_group();
    const Weight weight = search::weight_from(moments(view, shared.sums));
    const Weight vetted = search::vetted(weight, trial(view, weight, shared.sums + 5));
    if (Isa::thread() == 0) view.job->tally->weights[0] = vetted;
  }

  MVFIELD_DEVICE static void add(Wide* total, Wide own) {
    const Wide sum = Wave<Isa>::template sum<Isa::kWave>(own);
    if (Isa::lane() == 0) Isa::atomic_add(total, sum);
  }

  MVFIELD_DEVICE static search::Moments moments(const search::StageView& view, Wide* sums) {
    search::Moments own;
    for (int i = Isa::thread(); i < view.grid.count(); i += kGroupThreads) {
      own += view.rules->depth > 8 ? search::block_moments<Deep>(view, pos_at(view.grid, i))
                                   : search::block_moments<Byte>(view, pos_at(view.grid, i));
    }
    add(sums, own.count);
    add(sums + 1, own.current);
    add(sums + 2, own.current_squares);
    add(sums + 3, own.reference);
    add(sums + 4, own.reference_squares);
    Isa::sync_group();
    return {sums[0], sums[1], sums[2], sums[3], sums[4]};
  }

  MVFIELD_DEVICE static search::Trial trial(const search::StageView& view, Weight weight,
                                            Wide* sums) {
    search::Trial own;
    for (int i = Isa::thread(); i < view.grid.count() && weight != Weight{}; i += kGroupThreads) {
      const search::BlockPos pos = pos_at(view.grid, i);
      own += view.rules->depth > 8 ? search::block_trial<Deep>(view, pos, weight)
                                   : search::block_trial<Byte>(view, pos, weight);
    }
    add(sums, own.plain);
    add(sums + 1, own.weighted);
    Isa::sync_group();
    return {sums[0], sums[1]};
  }
};

}  // namespace mvfield::kernels::gpu
