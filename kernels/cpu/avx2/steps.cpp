#include "kernels/cpu/avx2/lane_stepper.hpp"
#include "kernels/cpu/avx2/tuned.hpp"

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {
namespace {

template <class Sample, int Side>
[[gnu::flatten]] std::uint64_t sweep_in_lanes(const Share& share) {
  const search::StageView& view = share.view;
  const search::Stage& stage = *view.stage;
  Scorer<Sample> generic(view, table().of<Sample>(), share.job_serial);
  SquareScorer<Sample, Side> single(view, generic);
  LaneScorer<Sample, Side> scorer(view, single);
  LanePatches patches(view);
  Blocks blocks;
  for (int first = 0; first < share.patches.width * share.patches.height; first += kLanes) {
    patches.begin(share.patches, first);
    for (int row = 0; row < stage.patch.height; ++row) {
      for (int column = 0; column < stage.patch.width && patches.look(column, row, blocks);
           ++column) {
        scorer.load(blocks);
        patches.store(column, row, blocks, LaneStepper(patches, blocks, scorer).run(stage));
      }
    }
  }
  return scorer.scored();
}

template <class Sample>
std::uint64_t sweep_squares(const Share& share) {
  return share.view.grid.block.width == 16 ? sweep_in_lanes<Sample, 16>(share)
                                           : sweep_in_lanes<Sample, 8>(share);
}

}  // namespace
}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2

namespace mvfield::kernels::cpu::avx2 {
namespace {

int greatest_lambda(const search::StageView& view) {
  if (view.lambdas == nullptr) return view.stage->lambda;
  return std::ranges::max(std::span(
      view.lambdas, static_cast<std::size_t>(view.main_map.columns) * view.main_map.rows));
}

}  // namespace

bool fits_lanes(const search::StageView& view) {
  const search::Stage& stage = *view.stage;
  const search::Surface& reference = view.reference();
  return has_plain_squares(view) && (view.job->hint_starts == nullptr || stage.hint_table < 0) &&
         std::max(stage.patch.width, stage.patch.height) <= kLanePatchSide &&
         std::min(reference.size.width, reference.size.height) >= view.grid.block.width &&
         std::abs(reference.stride) <= INT16_MAX &&
         greatest_lambda(view) << (view.rules->depth - 8) <= kMostLaneLambda;
}

std::uint64_t run_steps(const Share& share) {
  return share.view.rules->depth > 8 ? sweep_squares<std::uint16_t>(share)
                                     : sweep_squares<std::uint8_t>(share);
}

}  // namespace mvfield::kernels::cpu::avx2
