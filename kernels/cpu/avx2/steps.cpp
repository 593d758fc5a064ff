#include "kernels/cpu/avx2/sieve.hpp"
#include "kernels/cpu/avx2/tuned.hpp"
#include "kernels/host/sweep.hpp"

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {
namespace {

/// Flattened, so that the shared rules and the kernels become one loop.
template <class Distortions>
[[gnu::flatten, gnu::noinline]] std::uint64_t sweep_steps(const Share& share,
                                                          Distortions& distortions) {
  const search::StageView view = share.view;
  Sieve sieve(distortions);
  for_each_cell(share, [&](Rect patch, search::Cell cell) {
    view.results[view.index(cell)] = search::search_by_steps(view, patch, cell, sieve);
  });
  return distortions.scored();
}

template <class Sample>
std::uint64_t steps_of(const Share& share) {
  return with_distortions<Sample>(
      share, [&](auto& distortions) { return sweep_steps(share, distortions); });
}

}  // namespace
}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2

std::uint64_t mvfield::kernels::cpu::avx2::run_steps(const Share& share) {
  return share.view.rules->depth > 8 ? steps_of<std::uint16_t>(share)
                                     : steps_of<std::uint8_t>(share);
}
