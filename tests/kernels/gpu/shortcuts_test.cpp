#include <gtest/gtest.h>

#include "tests/kernels/gpu/host_runtime.hpp"
#include "tests/kernels/gpu/shortcut_cases.hpp"

namespace mvfield::test {
namespace {

using kernels::gpu::Kernel;

void sweep(Shortcut shortcut, Kernel kernel, int cases, int blocks,
           HostKernelTable kernels = wave32_kernels()) {
  const Seeds seeds = sweep_seeds(cases);
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    const Case c = shortcut_case(shortcut, seed, blocks);
    const Order order = seed % 2 == 0 ? Order::ascending : Order::descending;
    HostLog log;
    ASSERT_EQ(compare_with_reference(c, on_fibers(kernels, order, &log)), "");
    ASSERT_GT(log.launches[kernel], 0) << describe(c);
  }
}

TEST(GpuShortcuts, ColumnsOf8) { sweep(Shortcut::columns8, Kernel::columns_sad8, 24, 8); }
TEST(GpuShortcuts, ColumnsOf16) { sweep(Shortcut::columns16, Kernel::columns_sad16, 24, 6); }
TEST(GpuShortcuts, Trees) { sweep(Shortcut::trees, Kernel::tree_sad, 6, 1); }
TEST(GpuShortcuts, Matrices) { sweep(Shortcut::matrices, Kernel::matrix_ssd16, 10, 5); }
TEST(GpuShortcuts, DenseMatrices) {
  sweep(Shortcut::matrices, Kernel::matrix_ssd16, 3, 5, turing_kernels());
}
TEST(GpuShortcuts, SlimWaves) { sweep(Shortcut::steps8, Kernel::slim_sad, 6, 4); }
TEST(GpuShortcuts, StepsWithOtherMetrics) { sweep(Shortcut::metrics, Kernel::lean_luma16, 6, 4); }

TEST(GpuShortcuts, StepsWithChromaFiltersAndWeights) {
  const Seeds seeds = sweep_seeds(32);
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    const Order order = seed % 2 == 0 ? Order::ascending : Order::descending;
    const Case c = shortcut_case(Shortcut::codec, seed, 3);
    ASSERT_EQ(compare_with_reference(c, on_fibers(wave32_kernels(), order)), "");
  }
}

}  // namespace
}  // namespace mvfield::test
