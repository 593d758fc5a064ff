// The HIP back end on a device.
#include <gtest/gtest.h>

#include "kernels/hip/hip.hpp"
#include "tests/kernels/hip/sad_cases.hpp"
#include "tests/support/parity.hpp"

namespace mvfield::test {
namespace {

void sweep(int count, const std::function<Case(std::uint64_t)>& make_case) {
  const Device device = kernels::hip::vendor().gpus().front().device;
  if (!device.available) GTEST_SKIP() << device.problem;
  const Seeds seeds = sweep_seeds(count);
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    ASSERT_EQ(compare_with_reference(make_case(seed), on({.backend = Backend::hip})), "");
  }
}

TEST(Hip, EqualsTheReferenceOnRandomCases) {
  sweep(1000, [](std::uint64_t seed) { return random_case(seed); });
}

TEST(Hip, EqualsTheReferenceOnMaskedPartialAndLetterboxedBlocks) { sweep(1000, sad_case); }

}  // namespace
}  // namespace mvfield::test
