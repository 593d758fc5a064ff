// The bodies of kernels.inc, with AMD's own Scorer for 8-bit SAD.
#pragma once

#include "kernels/gpu/device/bodies.hpp"
#include "kernels/hip/sad_scorer.hpp"

namespace mvfield::kernels::gpu {

template <class Isa, int kSide, Metrics kMetrics>
  requires(Isa::kHasQuadSads && kMetrics <= Metrics::sad)
class PackedScorer<Isa, Byte, kSide, kMetrics> : public hip::SadScorer<Isa, kSide> {
 public:
  MVFIELD_DEVICE PackedScorer(const StageLaunch& launch, const search::StageView& view,
                              typename hip::SadScorer<Isa, kSide>::Shared& shared)
      : hip::SadScorer<Isa, kSide>(launch, view, shared) {}
};

}  // namespace mvfield::kernels::gpu
