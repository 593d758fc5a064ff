// Whole searches on each instruction set, against the reference back end.
#include "tests/kernels/cpu/harness.hpp"

namespace mvfield::test {
namespace {

using Stages = OnEachSet;
INSTANTIATE_TEST_SUITE_P(Cpu, Stages, all_sets(), set_name);

TEST_P(Stages, EqualTheReferenceOnRandomCases) {
  const Seeds seeds = sweep_seeds(60);
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    ASSERT_EQ(compare_with_reference(random_case(seed + 1000), with(set(), 1 + seed % 3 / 2)), "");
  }
}

/// Only what the tuned stages cover, in pictures with enough patches to fill the lanes.
Case tiled_case(std::uint64_t seed) {
  using enum Texture;
  Random random(seed);
  const int width = random.pick({8, 8, 16, 16, 16, 24, 32, 32, 64});
  const Size block{width, random.percent(60) ? width : random.pick({8, 16, 32, 48})};
  Case c{.seed = seed,
         .format = {{random.between(70, 330), random.between(40, 150)},
                    random.pick({8, 8, 8, 10, 12})},
         .settings = {.preset = random.pick({Preset::fast, Preset::balanced, Preset::best}),
                      .block = block}};
  if (random.percent(35)) {
    c.format.size = {c.format.size.width / 2, c.format.size.height / 2};
    c.settings.method = Method::full;
    c.settings.range = random.pick({3, 5, 9, 14});
  }
  c.settings.metric = random.pick({Metric::sad, Metric::sad, Metric::satd, Metric::ssd});
  c.settings.edge = random.pick({Edge::extend, Edge::extend, Edge::constant, Edge::inside});
  c.settings.lambda = random.pick({0, 1, 4, 4, 30});
  c.scene = {.seed = seed,
             .texture = random.pick({natural, natural, patchy, flat, stripes, noise, extremes}),
             .motion = {random.between(-40, 40) / 4.0, random.between(-40, 40) / 4.0},
             .noise = random.pick({0, 2, 8})};
  return c;
}

using TunedStages = OnEachSet;
INSTANTIATE_TEST_SUITE_P(Cpu, TunedStages, vector_sets(), set_name);

TEST_P(TunedStages, EqualTheReferenceOnEveryTileAndMetric) {
  const Seeds seeds = sweep_seeds(60);
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    ASSERT_EQ(compare_with_reference(tiled_case(seed), with(set(), 1 + seed % 3 / 2)), "");
  }
}

// Lanes hold positions in 16 bits, and these are the largest that they take.
TEST_P(TunedStages, ReachTheFarEndsOfLongPictures) {
  for (const Size size : {Size{cpu::kLanePlaneSide, 16}, Size{16, cpu::kLanePlaneSide}}) {
    const Case c{.format = {size},
                 .settings = {.edge = size.width > 16 ? Edge::extend : Edge::inside},
                 .scene = {.motion = {1.25, 2.5}}};
    EXPECT_EQ(compare_with_reference(c, with(set())), "");
  }
}

// The held rows are then more than a vector, and the cells more than one limit sifts.
TEST_P(TunedStages, EliminateInAWideWindow) {
  for (const Texture texture : {Texture::natural, Texture::noise}) {
    const Case c{.format = {{40, 24}},
                 .settings = {.method = Method::full, .range = 70, .subpel = 1},
                 .scene = {.texture = texture, .motion = {9, -5}, .noise = 4}};
    EXPECT_EQ(compare_with_reference(c, with(set())), "");
  }
}

TEST_P(TunedStages, EliminateInAWidePictureInStripes) {
  const Case c{.format = {{1350, 36}},
               .settings = {.method = Method::full, .range = 6, .subpel = 1},
               .scene = {.motion = {3, -2}, .noise = 4}};
  const Outcome expected = expected_outcome(c);
  for (const int threads : {1, 2}) EXPECT_EQ(compare(c, expected, with(set(), threads)), "");
}

}  // namespace
}  // namespace mvfield::test
