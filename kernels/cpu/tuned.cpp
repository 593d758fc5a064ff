
#include "kernels/cpu/tuned.hpp"

#include "search/text.hpp"

namespace mvfield::kernels::cpu {
namespace {

int greatest_lambda(const search::StageView& view) {
  if (view.lambdas == nullptr) return view.stage->lambda;
  return std::ranges::max(std::span(
      view.lambdas, static_cast<std::size_t>(view.main_map.columns) * view.main_map.rows));
}

/// Lanes multiply a component's bits by lambda in 16 bits.
bool rates_fit_lanes(const search::StageView& view) {
  if (view.costs.entries == nullptr) {
    return search::scaled_lambda(greatest_lambda(view), view.stage->metric, view.rules->depth) <=
           INT16_MAX - (view.caution > 0 ? search::kMostCaution : 0U);
  }
  return view.costs.greatest * (view.coupled ? 1 + search::kPulls : 1) <= INT16_MAX;
}

bool fits_16_bits(const search::Surface& plane) {
  return std::abs(plane.stride) <= INT16_MAX &&
         std::max(plane.size.width, plane.size.height) <= kLanePlaneSide;
}

}  // namespace

bool distortions_fit_lanes(const search::Rules& rules, const search::Stage& stage) {
  const std::uint64_t samples = std::uint64_t(stage.shape.block.width) * stage.shape.block.height;
  const std::uint64_t worst = search::traits_of(stage.metric).worst_sample(rules.peak());
  return worst * samples * (stage.chroma ? 3 : 1) < 1 << 30;
}

bool fits_tiles(const search::Rules& rules, const search::Stage& stage) {
  // The sum of a tile has 32 bits.
  const Size largest = kTileSizes[kTileKinds - 1];
  const std::uint64_t worst = search::traits_of(stage.metric).worst_sample(rules.peak());
  return (rules.depth <= kTileDepth || stage.metric == Metric::sad) &&
         worst * largest.width * largest.height <= UINT32_MAX;
}

bool fits_lanes(const search::StageView& view) {
  const search::Stage& stage = *view.stage;
  const Size reference = view.reference().size;
  const Size tiled{(view.grid.block.width + 7) & -8, (view.grid.block.height + 7) & -8};
  return (stage.kind == search::StageKind::steps || stage.kind == search::StageKind::joint) &&
         fits_tiles(*view.rules, stage) && distortions_fit_lanes(*view.rules, stage) &&
         std::max(stage.patch.width, stage.patch.height) <= kLanePatchSide &&
         reference.width >= tiled.width && reference.height >= tiled.height &&
         fits_16_bits(view.reference()) && fits_16_bits(view.current()) && rates_fit_lanes(view);
}

bool fits_tree(const search::StageView& view) {
  return view.stage->tree_stages == search::kTreeShapes && view.is_plain() &&
         view.stage->metric == Metric::sad && view.rules->depth == 8 &&
         view.costs.entries == nullptr && greatest_lambda(view) <= kMostTreeLambda;
}

TunedStage tuned_stage(const InstructionSet& set, const search::StageView& view) {
  if (view.stage->kind == search::StageKind::exhaustive) {
    return fits_tree(view) ? set.tree : set.exhaustive;
  }
  return fits_lanes(view) ? set.steps : nullptr;
}

std::string slow_path(const search::Plan& plan) {
  for (const search::Stage& stage : plan.stages) {
    const char* metric = search::traits_of(stage.metric).name;
    if (!fits_tiles(plan.rules, stage)) {
      return detail::text(
          "{} at {} bits has no tuned kernels, and runs on the generic scorer; sad or top-8-bits "
          "is several times as fast",
          metric, plan.rules.depth);
    }
    if (stage.kind == search::StageKind::exhaustive && stage.shape.level == 0 &&
        !has_boxes(stage.shape)) {
      return "the exhaustive search scores every position of these blocks; it is many times as "
             "fast with sides of 8 or more, and steps in multiples of 4";
    }
    if (stage.kind == search::StageKind::steps &&
        (!distortions_fit_lanes(plan.rules, stage) ||
         search::scaled_lambda(stage.lambda, stage.metric, plan.rules.depth) > INT16_MAX)) {
      return detail::text(
          "these costs in {} do not fit the vector lanes, so blocks are searched one at a time; a "
          "smaller block or lambda is about twice as fast",
          metric);
    }
  }
  return {};
}

void* thread_memory(std::size_t bytes) {
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  thread_local std::vector<Line> lines;
  lines.resize(std::max(lines.size(), bytes / sizeof(Line) + 1));
  return lines.data();
}

}  // namespace mvfield::kernels::cpu
