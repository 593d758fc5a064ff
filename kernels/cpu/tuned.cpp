
#include "kernels/cpu/tuned.hpp"

#include "search/rules/vectors.hpp"

namespace mvfield::kernels::cpu {
namespace {

int greatest_lambda(const search::StageView& view) {
  if (view.lambdas == nullptr) return view.stage->lambda;
  return std::ranges::max(std::span(
      view.lambdas, static_cast<std::size_t>(view.main_map.columns) * view.main_map.rows));
}

/// Lanes hold signed 32-bit costs, of which half is left for the rate and the thresholds.
bool overflows_lanes(const search::StageView& view) {
  const std::int64_t peak = view.rules->peak();
  const Size block = view.grid.block;
  return search::traits_of(view.stage->metric).squares &&
         peak * peak * block.width * block.height >= 1 << 30;
}

bool fits_16_bits(const search::Surface& plane) {
  return std::abs(plane.stride) <= INT16_MAX &&
         std::max(plane.size.width, plane.size.height) <= kLanePlaneSide;
}

}  // namespace

bool fits_tiles(const search::StageView& view) {
  const Size block = view.grid.block;
  return view.is_plain() && view.rules->depth <= kTileDepth && !overflows_lanes(view) &&
         block.width % kTileSizes[0].width == 0 && block.height % kTileSizes[0].height == 0;
}

bool fits_lanes(const search::StageView& view) {
  const search::Stage& stage = *view.stage;
  const Size reference = view.reference().size;
  return stage.kind == search::StageKind::steps && fits_tiles(view) && !view.hinted &&
         std::max(stage.patch.width, stage.patch.height) <= kLanePatchSide &&
         reference.width >= view.grid.block.width && reference.height >= view.grid.block.height &&
         fits_16_bits(view.reference()) && fits_16_bits(view.current()) &&
         search::scaled_lambda(greatest_lambda(view), stage.metric, view.rules->depth) <= INT16_MAX;
}

bool fits_tree(const search::StageView& view) {
  return view.stage->tree_stages == search::kTreeShapes && view.is_plain() &&
         view.stage->metric == Metric::sad && view.rules->depth == 8 &&
         greatest_lambda(view) <= kMostTreeLambda;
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
