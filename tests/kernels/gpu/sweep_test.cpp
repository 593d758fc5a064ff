// The shared kernel source and pipeline, on the host, against the reference.
#include <gtest/gtest.h>

#include "tests/kernels/gpu/host_runtime.hpp"

namespace mvfield::test {
namespace {

/// Each of the four ways gets seeds of its own.
void sweep(HostKernelTable kernels, Order order, int way) {
  const Seeds seeds = sweep_seeds(60);
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    const Case c = random_case(4 * seed + way, {.max_side = 200, .milliseconds = 20});
    ASSERT_EQ(compare_with_reference(c, on_fibers(kernels, order)), "");
  }
}

TEST(GpuSweep, WavesOf32Ascending) { sweep(wave32_kernels(), Order::ascending, 0); }
TEST(GpuSweep, WavesOf32Descending) { sweep(wave32_kernels(), Order::descending, 1); }
TEST(GpuSweep, WavesOf64Ascending) { sweep(wave64_kernels(), Order::ascending, 2); }
TEST(GpuSweep, WavesOf64Descending) { sweep(wave64_kernels(), Order::descending, 3); }

}  // namespace
}  // namespace mvfield::test
