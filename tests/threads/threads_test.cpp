// Parity without the reference back end, which is too slow under ThreadSanitizer.
#include <gtest/gtest.h>

#include "tests/support/parity.hpp"

namespace mvfield::test {
namespace {

std::string compare_with_one_thread(const Case& c, int threads) {
  const Outcome alone = run(c, on({.backend = Backend::cpu, .threads = 1}));
  return compare(c, alone, on({.backend = Backend::cpu, .threads = threads}));
}

TEST(ManyThreads, EqualOneOnRandomCases) {
  const Seeds seeds = sweep_seeds(40);
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    const Case c = random_case(seed, {.milliseconds = 10});
    EXPECT_EQ(compare_with_one_thread(c, 2 + static_cast<int>(seed % 4)), "");
  }
}

// The random cases are small. These are tall enough for every stage to be split.
TEST(ManyThreads, EqualOneWhenTheyShareAPair) {
  for (const Settings& settings : {Settings{.preset = Preset::fast},
                                   {.preset = Preset::balanced},
                                   {.preset = Preset::best},
                                   {.preset = Preset::smooth},
                                   {.method = Method::full, .range = 4}}) {
    const Case c{.format = {{128, 520}}, .settings = settings, .scene = {.motion = {2.5, -1.25}}};
    EXPECT_EQ(compare_with_one_thread(c, 4), "");
  }
}

}  // namespace
}  // namespace mvfield::test
