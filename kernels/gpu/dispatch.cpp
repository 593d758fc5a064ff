#include "kernels/gpu/dispatch.hpp"

#include <algorithm>
#include <stdexcept>

#include "kernels/gpu/shortcuts.hpp"

namespace mvfield::kernels::gpu {
namespace {

using search::Stage;
using search::StageKind;

StepKinds step_kinds_of(const Stage& stage) {
  const auto has = [&](search::StepKind kind) {
    return std::ranges::count(std::span(stage.steps, stage.step_count), kind, &search::Step::kind);
  };
  if (has(search::StepKind::window) > 0) return StepKinds::all;
  return has(search::StepKind::probe) > 0 ? StepKinds::no_windows : StepKinds::near_by;
}

/// The kernels then need not ask whether there are hints.
void drop_hints(Stage& stage) {
  const auto dropped = std::ranges::remove(std::span(stage.steps, stage.step_count),
                                           search::StepKind::hints, &search::Step::kind);
  stage.step_count -= static_cast<int>(dropped.size());
}

/// Whether every cost is below 2^31. Stage::narrow allows for any lambda, which rules out SSD and
/// 16 bits, but most jobs have the stage's own.
bool is_narrow(const StageLaunch& launch) {
  const Stage& stage = launch.stage;
  if (stage.narrow || launch.view.lambdas != nullptr) return stage.narrow;
  const Size block = stage.shape.block;
  const std::uint64_t distortion =
      search::traits_of(stage.metric).worst_sample(launch.rules.peak()) * block.width *
      block.height * (stage.chroma ? 3 : 1);
  const std::uint64_t lambda =
      search::scaled_lambda(stage.lambda, stage.metric, launch.rules.depth);
  return std::max(distortion, lambda * (1 + search::kPulls) * search::kMostVectorBits) < 1U << 30;
}

/// What a launch asks of a Scorer.
struct Needs {
  explicit Needs(const StageLaunch& launch)
      : deep(launch.rules.depth > 8),
        side(std::max(launch.stage.shape.block.width, launch.stage.shape.block.height)),
        narrow(is_narrow(launch)),
        sad(launch.stage.metric == Metric::sad && narrow),
        luma(!launch.stage.chroma && !launch.weighs_cells),
        whole(launch.stage.precision == search::kWholePixel),
        windows(step_kinds_of(launch.stage) == StepKinds::all),
        lean(launch.view.prior != nullptr && !launch.view.coupled &&
             launch.view.costs.entries == nullptr && launch.view.predictors == nullptr &&
             launch.view.lambdas == nullptr && !windows),
        small(lean && side <= 16 && launch.stage.shape.level == 0 &&
              launch.stage.shape.block.width * launch.stage.shape.block.height <= 128 &&
              step_kinds_of(launch.stage) == StepKinds::near_by) {}

  bool deep;
  int side;
  bool narrow;
  bool sad;   ///< And narrow.
  bool luma;  ///< No chroma and no weight.
  bool whole;
  bool windows;
  /// There is a prior field, no coupling and no window, and the caller gave no rates.
  bool lean;
  /// Lean, without probes, and of many blocks that are each too small to keep a whole wave busy.
  bool small;
};

struct Option {
  bool suits;
  Kernel kernel;
};

/// The first that suits, unless it is a shortcut that the vendor lacks.
Kernel first_of(const Runtime& runtime, std::initializer_list<Option> options, Kernel general) {
  for (const auto [suits, kernel] : options) {
    if (suits && (kernel < kFirstShortcut || runtime.has(kernel))) return kernel;
  }
  return general;
}

Kernel steps_kernel(const Runtime& runtime, const Needs& needs) {
  using enum Kernel;
  const auto [deep, side, narrow, sad, luma, whole, windows, lean, small] = needs;
  const bool plain = sad && luma;
  const bool fills_16 = side > 8 && side <= 16 && !windows;
  if (deep) {
    return first_of(runtime,
                    {{small, slim_deep},
                     {plain && lean && side <= 16, lean_deep_sad16},
                     {plain && side <= 16, steps_deep_sad16},
                     {fills_16, steps_deep16}},
                    steps_deep);
  }
  return first_of(runtime,
                  {{small, plain ? slim_sad : slim_bytes},
                   {plain && lean && side <= 8 && whole, lean_whole8},
                   {plain && side <= 8, steps_sad8},
                   {plain && lean && side <= 16 && whole, lean_whole16},
                   {plain && lean && side <= 16, lean_sad16},
                   {plain && side <= 16, steps_sad16},
                   {plain, steps_sad64},
                   {sad && lean && fills_16, lean_all16},
                   {narrow && luma && lean && fills_16, lean_luma16},
                   {fills_16, steps_bytes16}},
                  steps_bytes);
}

Kernel kernel_for(const Runtime& runtime, const StageLaunch& launch) {
  using enum Kernel;
  const Needs needs(launch);
  if (launch.stage.kind == StageKind::steps) return steps_kernel(runtime, needs);
  if (launch.stage.kind == StageKind::ranking) return needs.deep ? rank_deep : rank_bytes;
  if (launch.stage.kind == StageKind::exhaustive) {
    if (needs.sad && needs.luma) return needs.deep ? scan_deep_sad : scan_sad;
    return needs.deep ? scan_deep : scan_bytes;
  }
  if (step_kinds_of(launch.stage) != StepKinds::near_by) {
    throw std::logic_error("the joint kernels have no windows or probes");
  }
  if (needs.deep) return joint_deep;
  return first_of(runtime, {{needs.sad && needs.side <= 16, joint_sad16}}, joint_bytes);
}

class Dispatcher {
 public:
  Dispatcher(const Queue& queue, const search::Plan& plan, const FrameLayout& layout,
             const Cohort& cohort, Scratch& scratch)
      : queue_(queue),
        plan_(plan),
        layout_(layout),
        cohort_(cohort),
        scratch_(scratch),
        weighted_(cohort.first->weighted) {}

  /// `stage` is one of the plan's own.
  void run(const Stage& stage) {
    if (!search::runs(stage, *cohort_.first)) return;
    StageLaunch launch = launch_for(plan_.rules, stage, layout_, cohort_);
    if (stage.kind == StageKind::weigh) return weigh(launch);
    if (stage.kind == StageKind::intra) {
      const int groups = search::divide_up(launch.view.grid.count(), kGroupThreads);
      return queue_.launch(Kernel::intra, {groups, 1, cohort_.count}, launch);
    }
    if (!launch.view.hinted) drop_hints(launch.stage);
    if (weighted_ && !stage.on_detail) provide_weights(launch);
    const Kernel kernel = kernel_for(queue_.runtime, launch);
    const Size done = take_shortcut(stage, launch);
    const Size all = search::patch_counts(launch.view.grid, stage.patch);
    search(kernel, launch, {done.width, 0, all.width - done.width, done.height});
    search(kernel, launch, {0, done.height, all.width, all.height - done.height});
    launch.only_masked = cohort_.first->frame.mask[0].data != nullptr;
    if (launch.only_masked) search(kernel, launch, {0, 0, done.width, done.height});
  }

 private:
  void weigh(const StageLaunch& launch) {
    constexpr int kWaves = WeighLaunch::kWaves;
    auto* sums = reinterpret_cast<WeighSums*>(
        scratch_.tables.reserve(sizeof(WeighSums) * kWaves * cohort_.count));
    for (const WeighPass pass : {WeighPass::moments, WeighPass::trial, WeighPass::verdict}) {
      queue_.launch(Kernel::weigh, {pass == WeighPass::verdict ? 1 : kWaves, 1, cohort_.count},
                    WeighLaunch{launch, sums, pass});
    }
    weighted_ = true;
    weighted_level_ = -1;
  }

  void provide_weights(StageLaunch& launch) {
    const Stage& stage = launch.stage;
    launch.weighs_cells = stage.precision < search::kWholePixel || stage.kind == StageKind::joint;
    if (launch.weighs_cells) return;
    const bool deep = plan_.rules.depth > 8;
    const std::ptrdiff_t sample_bytes = deep ? 2 : 1;
    const PlaneLayout& plane = layout_.luma[stage.shape.level];
    // There is room for the full size from the start, because growing makes the device wait.
    const std::ptrdiff_t spacing = layout_.luma[0].samples() * sample_bytes;
    auto* memory =
        reinterpret_cast<std::uint8_t*>(scratch_.planes.reserve(spacing * cohort_.count));
    launch.weighted = {memory + sample_bytes * plane.border * (plane.stride + 1), spacing};
    if (std::exchange(weighted_level_, stage.shape.level) == stage.shape.level) return;
    const int groups =
        search::divide_up(static_cast<int>(plane.samples() / kWeighedAtOnce), kGroupThreads);
    queue_.launch(deep ? Kernel::weigh_deep : Kernel::weigh_bytes, {groups, 1, cohort_.count},
                  launch);
  }

  /// Returns how many of the stage's blocks are dealt with, as in shortcuts.hpp.
  Size take_shortcut(const Stage& stage, const StageLaunch& launch) {
    if (stage.tree_stages == search::kTreeShapes) {
      const std::span shapes(&stage, stage.tree_stages);
      trees_ = scan_trees(queue_, launch, *cohort_.first, cohort_.count, shapes);
      shapes_left_ = trees_.width > 0 && trees_.height > 0 ? stage.tree_stages : 0;
    }
    if (shapes_left_ == 0) {
      return scan_whole_blocks(queue_, launch, *cohort_.first, cohort_.count, scratch_.tables);
    }
    --shapes_left_;
    const Grid& grid = launch.view.grid;
    return {std::min(trees_.width * search::kTreeSide / grid.block.width, grid.columns),
            std::min(trees_.height * search::kTreeSide / grid.block.height, grid.rows)};
  }

  void search(Kernel kernel, StageLaunch launch, Rect patches) const {
    launch.first_patch = {patches.x, patches.y};
    const int abreast = kernel >= kFirstSlim ? kSlimWaves : 1;
    queue_.launch(
        kernel, {search::divide_up(patches.width, abreast), patches.height, cohort_.count}, launch);
  }

  const Queue& queue_;
  const search::Plan& plan_;
  const FrameLayout& layout_;
  const Cohort& cohort_;
  Scratch& scratch_;
  bool weighted_;            ///< Some jobs may have a weight by now.
  int weighted_level_ = -1;  ///< What the weighted planes hold.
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
          .border = layout.luma[0].border,
          .chroma = {nullptr, layout.chroma[0].stride, layout.chroma[0].size}};
}

void run_plan(const Queue& queue, const search::Plan& plan, const FrameLayout& layout,
              const Cohort& cohort, Scratch& scratch) {
  Dispatcher dispatcher(queue, plan, layout, cohort, scratch);
  for (const Stage& stage : plan.stages) dispatcher.run(stage);
}

}  // namespace mvfield::kernels::gpu
