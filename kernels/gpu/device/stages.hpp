// A kernel for each kind of stage. Those that search give each patch to a wave, whose lanes all
// follow the shared rules in step and part ways only inside the Scorer.
#pragma once

#include "kernels/gpu/device/predictions.hpp"
#include "search/rules/block_search.hpp"
#include "search/rules/intra.hpp"

namespace mvfield::kernels::gpu {

MVFIELD_DEVICE search::StageView view_of(const StageLaunch& launch, int job) {
  return launch.view.moved_to(launch.rules, launch.stage, launch.jobs[job]);
}

/// Leaves out the code for steps that a kernel's launches never hold.
template <class Scorer, StepKinds kSteps>
class Stepping : public Scorer {
 public:
  MVFIELD_DEVICE Stepping(const StageLaunch& launch, const search::StageView& view,
                          typename Scorer::Shared& shared)
      : Scorer(launch, view, shared) {}

  MVFIELD_DEVICE Wide probes(const search::StepBatch& batch) const {
    if constexpr (kSteps == StepKinds::near_by) {
      return 0;
    } else {
      return Scorer::probes(batch);
    }
  }

  template <class... Arguments>
  MVFIELD_DEVICE void scan(Arguments&&... arguments) {
    if constexpr (kSteps == StepKinds::all) Scorer::scan(arguments...);
  }
};

/// `Kind::visit(view, patch, block, scorer)` searches a block and stores what it finds.
template <class Scorer, class Kind>
struct OverPatch {
  using Isa = typename Scorer::Isa;
  using Launch = StageLaunch;
  struct Shared {
    typename Scorer::Shared waves[Isa::kAbreast];
  };

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& shared) {
    search::StageView view = view_of(launch, Isa::group_z());
    if (!Kind::simplify(view)) return;
    const int wave = Isa::kAbreast == 1 ? 0 : Isa::thread() / Isa::kWave;
    const int across = launch.first_patch.column + Isa::group_x() * Isa::kAbreast + wave;
    const Rect patch = search::patch_at(view.grid, launch.stage.patch, across,
                                        launch.first_patch.row + Isa::group_y());
    if (!Kind::takes(launch, view, patch)) return;
    Stepping<Scorer, Kind::kSteps> scorer(launch, view, shared.waves[wave]);
    for (int row = patch.y; row < patch.bottom(); ++row) {
      for (int column = patch.x; column < patch.right(); ++column) {
        Kind::visit(view, patch, {column, row}, scorer);
        Isa::sync_wave();
      }
    }
    const Word scored = scorer.scored();
    if (Isa::lane() == 0) Isa::atomic_add(&view.job->tally->scored, scored);
  }

  static constexpr StepKinds kSteps = StepKinds::all;
  MVFIELD_DEVICE static bool simplify(search::StageView& /*view*/) { return true; }
  MVFIELD_DEVICE static bool takes(const Launch& /*launch*/, const search::StageView& /*view*/,
                                   Rect patch) {
    return Isa::kAbreast == 1 || patch.width > 0;
  }

  MVFIELD_DEVICE static void store(Match* place, const Match& match) {
    if (Isa::lane() == 0) *place = match;
  }
};

/// A lean kernel is for stages with a prior field, no coupling and no window, to which the caller
/// gave no rates. It needs a third fewer registers.
template <class Scorer, bool kLean = false, bool kWindows = !kLean>
struct Steps : OverPatch<Scorer, Steps<Scorer, kLean, kWindows>> {
  static constexpr StepKinds kSteps =
      kWindows ? StepKinds::all
               : (Scorer::Isa::kAbreast == 1 ? StepKinds::no_windows : StepKinds::near_by);

  /// Tells the compiler what the host knows.
  MVFIELD_DEVICE static bool simplify(search::StageView& view) {
    view.hinted = true;  // Otherwise the launch has no step for hints.
    if (!kLean) return true;
    view.predictors = nullptr;
    view.lambdas = nullptr;
    view.costs = {};
    view.coupled = false;
    return view.prior != nullptr;
  }

  MVFIELD_DEVICE static void visit(const search::StageView& view, Rect patch, search::BlockPos pos,
                                   auto& scorer) {
    const Match match = search::search_by_steps(view, patch, pos, scorer);
    Steps::store(view.results + view.index(pos), match);
  }
};

template <class Scorer>
struct Scan : OverPatch<Scorer, Scan<Scorer>> {
  MVFIELD_DEVICE static bool takes(const StageLaunch& launch, const search::StageView& view,
                                   Rect patch) {
    return !launch.only_masked ||
           mask_touches<typename Scorer::Isa>(view.mask(), view.area({patch.x, patch.y}));
  }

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
  static constexpr StepKinds kSteps = StepKinds::near_by;

  MVFIELD_DEVICE static void visit(const search::StageView& view, Rect /*patch*/,
                                   search::BlockPos pos, auto& scorer) {
    const search::JointMatch joint = search::search_jointly(view, pos, scorer);
    Join::store(view.results + view.index(pos), joint.own);
    Join::store(view.job->matches + view.stage->other_slot + view.index(pos), joint.other);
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

}  // namespace mvfield::kernels::gpu
