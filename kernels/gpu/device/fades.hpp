// The kernels that estimate a pair's weight, and that apply it to a plane.
#pragma once

#include "kernels/gpu/device/stages.hpp"
#include "search/rules/fades.hpp"

namespace mvfield::kernels::gpu {

/// StageKind::weigh, in a launch for each sweep and one for the verdict. A lane takes a block at a
/// time, and each wave leaves its sums for all waves of the next launch to add up.
template <class Isa>
struct Weigh {
  using Launch = WeighLaunch;
  using Shared = Nothing;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    const search::StageView view = view_of(launch.search, Isa::group_z());
    WeighSums* const waves = launch.sums + Isa::group_z() * Launch::kWaves;
    WeighSums& own = waves[Isa::group_x()];
    if (launch.pass == WeighPass::moments) {
      const auto moments = over_blocks<search::Moments>(view, [&]<class Sample>(Sample, auto pos) {
        return search::block_moments<Sample>(view, pos);
      });
      if (Isa::lane() == 0) own.moments = moments;
      return;
    }
    const Weight weight = search::weight_from(over_waves(waves, &WeighSums::moments));
    if (launch.pass == WeighPass::trial) {
      const auto trial = over_blocks<search::Trial>(view, [&]<class Sample>(Sample, auto pos) {
        return weight == Weight{} ? search::Trial{}
                                  : search::block_trial<Sample>(view, pos, weight);
      });
      if (Isa::lane() == 0) own.trial = trial;
      return;
    }
    const Weight vetted = search::vetted(weight, over_waves(waves, &WeighSums::trial));
    if (Isa::lane() == 0) view.job->tally->weights[0] = vetted;
  }

 private:
  MVFIELD_DEVICE static Wide total(Wide own) { return Wave<Isa>::sum(own); }
  MVFIELD_DEVICE static search::Moments total(const search::Moments& own) {
    return {total(own.count), total(own.current), total(own.current_squares), total(own.reference),
            total(own.reference_squares)};
  }
  MVFIELD_DEVICE static search::Trial total(const search::Trial& own) {
    return {total(own.plain), total(own.weighted)};
  }

  template <class Sums, class OfBlock>
  MVFIELD_DEVICE static Sums over_blocks(const search::StageView& view, const OfBlock& of_block) {
    Sums own;
    for (int i = Isa::group_x() * Isa::kWave + Isa::lane(); i < view.grid.count();
         i += Launch::kWaves * Isa::kWave) {
      const search::BlockPos pos = pos_at(view.grid, i);
      own += view.rules->depth > 8 ? of_block(Deep{}, pos) : of_block(Byte{}, pos);
    }
    return total(own);
  }

  template <class Sums>
  MVFIELD_DEVICE static Sums over_waves(const WeighSums* waves, Sums WeighSums::* part) {
    Sums own;
    for (int i = Isa::lane(); i < Launch::kWaves; i += Isa::kWave) own += waves[i].*part;
    return total(own);
  }
};

/// Fills StageLaunch::weighted, with its borders. A thread takes 16 samples.
template <class Isa, class Sample>
struct WeighPlane {
  using Launch = StageLaunch;
  using Shared = Nothing;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    using Cell = PackedCell<Sample>;
    const search::StageView view = view_of(launch, Isa::group_z());
    const search::Surface& plane = view.reference();
    const std::ptrdiff_t offset =
        std::ptrdiff_t{Isa::group_x() * kGroupThreads + Isa::thread()} * kWeighedAtOnce -
        launch.border * (plane.stride + 1);
    const std::ptrdiff_t end = (plane.size.height + launch.border) * plane.stride - launch.border;
    if (offset >= end || !launch.weighted.has(*view.job)) return;
    const Cell cell = *reinterpret_cast<const Cell*>(plane.at<Sample>(0, 0) + offset);
    *reinterpret_cast<Cell*>(reinterpret_cast<Sample*>(launch.weighted.of(Isa::group_z())) +
                             offset) =
        CellMath<Isa, Sample>::weighted(cell, view.job->tally->weights[0], launch.rules.peak());
  }
};

}  // namespace mvfield::kernels::gpu
