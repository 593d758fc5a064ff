#include "kernels/gpu/dispatch.hpp"

#include <algorithm>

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
         (stage.grain == search::kWholePixel || rules.filter == Filter::h264);
}

Family packed_family(const search::Rules& rules, const Stage& stage) {
  using enum Kernel;
  const int side = std::max(stage.shape.block.width, stage.shape.block.height);
  const bool sad = stage.metric == Metric::sad && stage.narrow;
  if (rules.depth > 8) {
    return sad && side <= 16 ? Family{steps_deep_sad16, scan_deep_sad16, rank_deep}
                             : Family{steps_deep, scan_deep, rank_deep};
  }
  if (!sad) return {steps_bytes, scan_bytes, rank_bytes};
  if (side <= 8) return {steps_sad8, scan_sad8, rank_bytes};
  return side <= 16 ? Family{steps_sad16, scan_sad16, rank_bytes}
                    : Family{steps_sad64, scan_sad64, rank_bytes};
}

class Dispatcher {
 public:
  Dispatcher(const Queue& queue, const search::Plan& plan, const FrameLayout& layout,
             const Cohort& cohort)
      : queue_(queue), plan_(plan), layout_(layout), cohort_(cohort) {}

  void run(const Stage& stage) {
    if (!search::runs(stage, *cohort_.first)) return;
    StageLaunch launch = launch_for(plan_.rules, stage, layout_, cohort_);
    if (stage.kind == StageKind::weigh) {
      queue_.launch(Kernel::weigh, {1, 1, cohort_.count}, launch);
      weighed_ = true;
    } else if (stage.kind == StageKind::intra) {
      const int groups = search::divide_up(launch.view.grid.count(), kGroupThreads);
      queue_.launch(Kernel::intra, {groups, 1, cohort_.count}, launch);
    } else if (!packs(plan_.rules, stage)) {
      search(kTiles, launch, Pairs::all);
    } else {
      search(packed_family(plan_.rules, stage), launch, weighed_ ? Pairs::unweighted : Pairs::all);
      if (weighed_) search(kTiles, launch, Pairs::weighted);
    }
  }

 private:
  void search(const Family& family, StageLaunch& launch, Pairs pairs) const {
    const Size patches = search::patch_counts(launch.view.grid, launch.stage.patch);
    launch.pairs = pairs;
    queue_.launch(family[launch.stage.kind], {patches.width, patches.height, cohort_.count},
                  launch);
  }

  const Queue& queue_;
  const search::Plan& plan_;
  const FrameLayout& layout_;
  const Cohort& cohort_;
  bool weighed_ = false;
};

}  // namespace

bool are_alike(const search::Job& a, const search::Job& b) {
  const auto same = [](const void* p, const void* q) { return (p == nullptr) == (q == nullptr); };
  return a.region == b.region && a.seeded == b.seeded && same(a.predictors, b.predictors) &&
         same(a.lambdas, b.lambdas) && same(a.frame.mask[0].data, b.frame.mask[0].data);
}

StageLaunch launch_for(const search::Rules& rules, const Stage& stage, const FrameLayout& layout,
                       const Cohort& cohort) {
  return {.rules = rules,
          .stage = stage,
          .view = {rules, stage, *cohort.first},
          .jobs = cohort.jobs,
          .border = layout.luma[0].border,
          .spacing = layout.luma[0].samples()};
}

void run_plan(const Queue& queue, const search::Plan& plan, const FrameLayout& layout,
              const Cohort& cohort, Storage& /*scratch*/) {
  Dispatcher dispatcher(queue, plan, layout, cohort);
  for (const Stage& stage : plan.stages) dispatcher.run(stage);
}

}  // namespace mvfield::kernels::gpu
