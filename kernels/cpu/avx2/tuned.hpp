// The tuned stages. Each returns the number of distortions that it computed.
#pragma once

#include "kernels/cpu/avx2/avx2.hpp"
#include "kernels/cpu/avx2/square_scorer.hpp"

namespace mvfield::kernels::cpu::avx2 {

std::uint64_t run_steps(const Share& share);
std::uint64_t run_exhaustive(const Share& share);
std::uint64_t run_tree(const Share& share);

}  // namespace mvfield::kernels::cpu::avx2

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {

/// Calls work() with the fastest source of distortions that covers the stage.
template <class Sample, class Work>
std::uint64_t with_distortions(const Share& share, Work work) {
  const search::StageView& view = share.view;
  Scorer<Sample> generic(view, table().of<Sample>(), share.job_serial);
  const bool plain =
      view.is_plain() && view.stage->metric == Metric::sad && view.rules->depth <= kSquareDepth;
  if (plain && view.grid.block == Size{16, 16}) {
    SquareScorer<Sample, 16> squares(view, generic);
    return work(squares);
  }
  if (plain && view.grid.block == Size{8, 8}) {
    SquareScorer<Sample, 8> squares(view, generic);
    return work(squares);
  }
  return work(generic);
}

}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2
