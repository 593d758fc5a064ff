// MVFIELD_SEEDS=5000 runs a longer sweep, and MVFIELD_FIRST_SEED=N starts it at a failure.
#include "tests/support/parity.hpp"

#include <gtest/gtest.h>

namespace mvfield::test {
namespace {

constexpr int kSeeds = 240;

void sweep(Backend backend, int count) {
  const Seeds seeds = sweep_seeds(count);
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    constexpr int kThreads[] = {1, 2, 1, 3, 1, 7};
    const Execution execution{.backend = backend, .threads = kThreads[seed % 6]};
    const std::string problem = compare_with_reference(random_case(seed), on(execution));
    ASSERT_TRUE(problem.empty()) << execution.threads << " threads, " << problem;
  }
}

TEST(Parity, TheCpuEqualsTheReference) { sweep(Backend::cpu, kSeeds); }

TEST(Parity, TheReferenceIgnoresThreadsLayoutAndHistory) { sweep(Backend::reference, kSeeds / 4); }

TEST(Parity, ADifferenceNamesTheSeedAndTheBlock) {
  const Case c{.seed = 42, .format = {{40, 24}}, .settings = {.preset = Preset::fast}};
  Outcome altered = expected_outcome(c);
  ++altered.pairs[0].layers[0][4].match.cost;
  const std::string problem = compare(c, altered, on({.backend = Backend::cpu}));
  EXPECT_TRUE(problem.starts_with("seed 42: 40x24 8-bit grey --preset=fast;")) << problem;
  EXPECT_NE(problem.find("pair 0, layer 0, block 4\n  expected 16x8 at (16, 16)"), problem.npos);
}

}  // namespace
}  // namespace mvfield::test
