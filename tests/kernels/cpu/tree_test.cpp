// The summed search of a whole tree, against the ten stages that the portable kernels run apart.
#include "tests/kernels/cpu/harness.hpp"

namespace mvfield::test {
namespace {

class Trees : public OnEachSet {
 protected:
  static void expect_the_same_apart(const Case& c, int threads = 1) {
    EXPECT_EQ(compare(c, run(c, with(cpu::portable_set())), with(set(), threads)), "");
  }
};
INSTANTIATE_TEST_SUITE_P(Cpu, Trees, vector_sets(), set_name);

Case tree_case(Size picture, int range) {
  return {.format = {picture},
          .settings = {.method = Method::full, .range = range, .subpel = 1, .partitions = true}};
}

Case random_tree_case(std::uint64_t seed) {
  using enum Texture;
  Random random(seed);
  const Size picture{random.between(1, 150), random.between(1, 140)};
  Case c = tree_case(picture, random.pick({1, 2, 3, 7, 12}));
  c.seed = seed;
  c.scene = {.seed = seed,
             .texture = random.pick({natural, patchy, flat, stripes, noise, extremes}),
             .motion = {random.between(-9, 9) * 1.0, random.between(-9, 9) * 1.0},
             .noise = random.pick({0, 0, 3})};
  c.layout = {random.pick({Stride::tight, Stride::negative, Stride::fenced}), random.percent(50)};
  // 512 is the most that runs as one stage.
  c.settings.lambda = random.pick({0, 0, 1, 4, 4, 40, 512, 513, kMaxLambda});
  c.settings.edge = random.pick({Edge::extend, Edge::constant, Edge::inside});
  if (c.settings.edge == Edge::constant) c.settings.edge_value = random.between(0, 255);
  if (random.percent(20)) c.settings.limit_x = {-random.between(0, 20), random.between(0, 20)};
  if (random.percent(20)) c.settings.limit_y = {-random.between(0, 20), random.between(0, 20)};
  if (random.percent(20)) c.region = {picture.width / 2, picture.height / 2, 1, 1};
  c.predictors = random.percent(25);
  c.lambdas = random.percent(25);
  c.by_rows = random.percent(25);
  return c;
}

TEST_P(Trees, EqualSeparateStages) {
  const Seeds seeds = sweep_seeds(120);
  for (std::uint64_t seed = seeds.first; seed < seeds.end && !HasFailure(); ++seed) {
    expect_the_same_apart(random_tree_case(seed), seed % 4 == 0 ? 3 : 1);
  }
}

// Such windows are gathered in several parts, and vectors that tie lie in different ones.
TEST_P(Trees, EqualSeparateStagesInWideWindows) {
  for (const Texture texture : {Texture::natural, Texture::stripes}) {
    for (const Edge edge : {Edge::extend, Edge::inside}) {
      Case c = tree_case({70, 13}, 100);
      if (edge == Edge::inside) c = tree_case({11, 135}, 100);
      c.scene = {.texture = texture, .motion = {-7, 50}};
      c.settings.edge = edge;
      c.settings.lambda = texture == Texture::natural ? 4 : 0;
      expect_the_same_apart(c);
    }
  }
}

TEST_P(Trees, HoldTheLargestSums) {
  constexpr int kSide = search::kTreeSide;
  const Settings settings{
      .method = Method::full, .range = 8, .subpel = 1, .lambda = 512, .partitions = true};
  const Format format{{kSide, kSide}};
  const std::vector<std::uint8_t> black(std::size_t{kSide} * kSide, 0);
  const std::vector<std::uint8_t> white(black.size(), 255);
  const Estimator estimator = with(set())(format, settings);
  const auto frame_of = [&](const std::vector<std::uint8_t>& luma) {
    return estimator.prepare({.planes = {PlaneView{luma.data(), kSide}}});
  };
  const Field field = estimator.estimate({.frame = frame_of(black), .reference = frame_of(white)});
  const FieldCopy copy = copy_of(field);
  int blocks = 0;
  for (const std::vector<Block>& layer : copy.layers) {
    for (const Block& block : layer) {
      EXPECT_EQ(block.match.cost, 255U * block.area.width * block.area.height + 2 * 512);
      ++blocks;
    }
  }
  EXPECT_EQ(blocks, 169);
}

}  // namespace
}  // namespace mvfield::test
