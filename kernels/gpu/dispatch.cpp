#include "kernels/gpu/dispatch.hpp"

#include <algorithm>
#include <optional>

#include "kernels/gpu/shortcuts.hpp"

namespace mvfield::kernels::gpu {
namespace {

using search::Stage;
using search::StageKind;

/// The kernels of one Scorer.
struct Family {
  Kernel steps;
  Kernel scan;
  Kernel rank;

  Kernel operator[](StageKind kind) const {
    if (kind == StageKind::joint) return Kernel::joint_tiles;
    return kind == StageKind::steps ? steps : (kind == StageKind::exhaustive ? scan : rank);
  }
};

constexpr Family kTiles{Kernel::steps_tiles, Kernel::scan_tiles, Kernel::rank_tiles};

bool packs(const search::Rules& rules, const Stage& stage) {
  return stage.kind != StageKind::joint && !stage.chroma &&
         (stage.precision == search::kWholePixel || rules.filter == Filter::h264);
}

int longer_side(const Stage& stage) {
  return std::max(stage.shape.block.width, stage.shape.block.height);
}

Family packed_family(const StageLaunch& launch) {
  using enum Kernel;
  const Stage& stage = launch.stage;
  const int side = longer_side(stage);
  const bool sad = stage.metric == Metric::sad && stage.narrow;
  if (launch.rules.depth > 8) {
    return sad && side <= 16 ? Family{steps_deep_sad16, scan_deep_sad16, rank_deep}
                             : Family{steps_deep, scan_deep, rank_deep};
  }
  if (!sad) return {steps_bytes, scan_bytes, rank_bytes};
  if (side > 16) return {steps_sad64, scan_sad64, rank_bytes};
  const bool lean = is_lean(launch.view);
  const bool whole = stage.precision == search::kWholePixel;
  if (side <= 8) return {lean && whole ? lean_whole8 : steps_sad8, scan_sad8, rank_bytes};
  return {lean ? (whole ? lean_whole16 : lean_sad16) : steps_sad16, scan_sad16, rank_bytes};
}

/// A kernel of shortcuts.inc that suits a stage of steps better than any that all vendors have.
std::optional<Kernel> steps_shortcut(const StageLaunch& launch) {
  const Stage& stage = launch.stage;
  if (stage.kind != StageKind::steps || launch.rules.depth > 8) return {};
  if (!packs(launch.rules, stage)) return Kernel::steps_codec;
  if (!is_lean(launch.view) || !stage.narrow) return {};
  const int side = longer_side(stage);
  if (stage.metric == Metric::satd && side > 8 && side <= 16) return Kernel::lean_satd16;
  const bool fractions = stage.precision < search::kWholePixel;
  if (stage.metric == Metric::sad && side <= 8 && fractions) return Kernel::lean_sad8;
  return {};
}

class Dispatcher {
 public:
  Dispatcher(const Queue& queue, const search::Plan& plan, const FrameLayout& layout,
             const Cohort& cohort, Storage& scratch)
      : queue_(queue), plan_(plan), layout_(layout), cohort_(cohort), scratch_(scratch) {}

  /// `stage` is one of the plan's own.
  void run(const Stage& stage) {
    if (!search::runs(stage, *cohort_.first)) return;
    StageLaunch launch = launch_for(plan_.rules, stage, layout_, cohort_);
    if (stage.kind == StageKind::weigh) {
      queue_.launch(Kernel::weigh, {1, 1, cohort_.count}, launch);
      weighed_ = true;
      return;
    }
    if (stage.kind == StageKind::intra) {
      const int groups = search::divide_up(launch.view.grid.count(), kGroupThreads);
      return queue_.launch(Kernel::intra, {groups, 1, cohort_.count}, launch);
    }
    const Kernel general = kTiles[stage.kind];
    const Kernel tuned = tuned_kernel(launch).value_or(general);
    if (tuned == general) return search(general, launch, {});
    if (weighed_) {
      launch.pairs = Pairs::weighted;
      search(general, launch, {});
      launch.pairs = Pairs::unweighted;
    }
    search(tuned, launch, take_shortcut(stage, launch));
  }

 private:
  std::optional<Kernel> tuned_kernel(const StageLaunch& launch) const {
    const std::optional<Kernel> shortcut = steps_shortcut(launch);
    if (shortcut && queue_.runtime.has(*shortcut)) return shortcut;
    if (!packs(plan_.rules, launch.stage)) return {};
    return packed_family(launch)[launch.stage.kind];
  }

  /// Returns how many of the stage's blocks are dealt with, as in shortcuts.hpp.
  Size take_shortcut(const Stage& stage, const StageLaunch& launch) {
    if (stage.tree_stages == search::kTreeShapes) {
      const std::span shapes(&stage, stage.tree_stages);
      trees_ = scan_trees(queue_, launch, *cohort_.first, cohort_.count, shapes);
      shapes_left_ = trees_.width > 0 && trees_.height > 0 ? stage.tree_stages : 0;
    }
    if (shapes_left_ == 0) {
      return scan_whole_blocks(queue_, launch, *cohort_.first, cohort_.count, scratch_);
    }
    --shapes_left_;
    const Grid& grid = launch.view.grid;
    return {std::min(trees_.width * search::kTreeSide / grid.block.width, grid.columns),
            std::min(trees_.height * search::kTreeSide / grid.block.height, grid.rows)};
  }

  /// Searches the patches to the right of those that are `done`, and all below them.
  void search(Kernel kernel, StageLaunch launch, Size done) const {
    const Size patches = search::patch_counts(launch.view.grid, launch.stage.patch);
    for (const Rect rest : {Rect{done.width, 0, patches.width - done.width, done.height},
                            Rect{0, done.height, patches.width, patches.height - done.height}}) {
      launch.first_patch = {rest.x, rest.y};
      queue_.launch(kernel, {rest.width, rest.height, cohort_.count}, launch);
    }
  }

  const Queue& queue_;
  const search::Plan& plan_;
  const FrameLayout& layout_;
  const Cohort& cohort_;
  Storage& scratch_;
  bool weighed_ = cohort_.first->weighted;
  Size trees_;
  int shapes_left_ = 0;  ///< The stages of a tree for which `trees_` are done.
};

}  // namespace

bool are_alike(const search::Job& a, const search::Job& b) {
  const auto same = [](const void* p, const void* q) { return (p == nullptr) == (q == nullptr); };
  return a.region == b.region && a.seeded == b.seeded && a.weighted == b.weighted &&
         same(a.costs.entries, b.costs.entries) && same(a.predictors, b.predictors) &&
         same(a.lambdas, b.lambdas) && same(a.hint_starts, b.hint_starts) &&
         same(a.frame.mask[0].data, b.frame.mask[0].data);
}

StageLaunch launch_for(const search::Rules& rules, const Stage& stage, const FrameLayout& layout,
                       const Cohort& cohort) {
  return {.rules = rules,
          .stage = stage,
          .view = {rules, stage, *cohort.first},
          .jobs = cohort.jobs,
          .border = layout.luma[0].border};
}

void run_plan(const Queue& queue, const search::Plan& plan, const FrameLayout& layout,
              const Cohort& cohort, Storage& scratch) {
  Dispatcher dispatcher(queue, plan, layout, cohort, scratch);
  for (const Stage& stage : plan.stages) dispatcher.run(stage);
}

}  // namespace mvfield::kernels::gpu
