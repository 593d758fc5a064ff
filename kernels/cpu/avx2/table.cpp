#include "kernels/cpu/avx2/avx2.hpp"
#include "kernels/cpu/avx2/kernels.hpp"
#include "kernels/cpu/avx2/square.hpp"
#include "kernels/cpu/avx2/tuned.hpp"

namespace mvfield::kernels::cpu::avx2 {

// Every processor with these also has LZCNT and POPCNT.
bool is_supported() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2");
}

const KernelTable& table() {
  static const KernelTable kernels = [] {
    KernelTable all = portable_table();
    add_metrics(all);
    add_half_planes(all);
    add_filters(all);
    return all;
  }();
  return kernels;
}

bool has_plain_squares(const search::StageView& view) {
  return view.is_plain() && view.stage->metric == Metric::sad &&
         view.rules->depth <= kSquareDepth &&
         (view.grid.block == Size{16, 16} || view.grid.block == Size{8, 8});
}

std::optional<std::uint64_t> search_tuned(const Share& share) {
  const search::Stage& stage = *share.view.stage;
  if (stage.kind == search::StageKind::steps && fits_lanes(share.view)) return run_steps(share);
  if (stage.kind != search::StageKind::exhaustive) return std::nullopt;
  return fuses_tree(share.view) ? run_tree(share) : run_exhaustive(share);
}

}  // namespace mvfield::kernels::cpu::avx2
