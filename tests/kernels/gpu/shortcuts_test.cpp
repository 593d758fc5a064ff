#include <gtest/gtest.h>

#include "tests/kernels/gpu/host_runtime.hpp"
#include "tests/kernels/gpu/shortcut_cases.hpp"

namespace mvfield::test {
namespace {

using kernels::gpu::Kernel;

void sweep(Shortcut shortcut, Kernel kernel, int cases, int blocks) {
  const Seeds seeds = sweep_seeds(cases);
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    const Case c = shortcut_case(shortcut, seed, blocks);
    const Order order = seed % 2 == 0 ? Order::ascending : Order::descending;
    HostLog log;
    ASSERT_EQ(compare_with_reference(c, on_fibers(wave32_kernels(), order, &log)), "");
    ASSERT_GT(log.launches[kernel], 0) << describe(c);
  }
}

TEST(GpuShortcuts, ColumnsOf8) { sweep(Shortcut::columns8, Kernel::columns_sad8, 24, 8); }
TEST(GpuShortcuts, ColumnsOf16) { sweep(Shortcut::columns16, Kernel::columns_sad16, 24, 6); }
TEST(GpuShortcuts, Trees) { sweep(Shortcut::trees, Kernel::tree_sad, 6, 1); }
TEST(GpuShortcuts, Matrices) { sweep(Shortcut::matrices, Kernel::matrix_ssd16, 16, 5); }

}  // namespace
}  // namespace mvfield::test
