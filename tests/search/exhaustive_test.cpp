#include <map>

#include "tests/support/random.hpp"
#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

Case full(Size picture, Settings settings, const Scene& scene) {
  settings.method = Method::full;
  settings.subpel = 1;
  return {.format = {picture}, .settings = settings, .scene = scene};
}

void expect_brute_force(const Case& c, const Execution& execution) {
  SCOPED_TRACE(describe(c));
  const std::vector<Image> images = images_of(c);
  const Outcome outcome = run(c, on(execution));
  const FieldCopy& field = outcome.pairs[0];
  const Oracle oracle(c.format, c.settings, outcome.inputs.vector_costs);
  const std::size_t ranks = c.settings.candidates;
  for (std::size_t shape = 0; shape < field.layers.size(); shape += ranks) {
    for (std::size_t i = 0; i < field.layers[shape].size(); ++i) {
      const Block& best = field.layers[shape][i];
      const int lambda =
          c.lambdas ? outcome.inputs.lambdas[i] : resolved(c.settings).lambda.value_or(0);
      std::vector<Match> all = oracle.brute_force(images[1], images[0], best.area,
                                                  best.match.predictor, lambda, field.weights[0]);
      all.resize(ranks, {{}, best.match.predictor, 0, kNoCost});
      for (std::size_t rank = 0; rank < ranks; ++rank) {
        ASSERT_EQ(field.layers[shape + rank][i].match, all[rank])
            << "layer " << shape + rank << ", block " << i;
      }
    }
  }
}

void expect_brute_force(const Case& c) {
  expect_brute_force(c, kReference);
  expect_brute_force(c, kOneThread);
}

Scene busy_scene(Texture texture = Texture::patchy) {
  return {.seed = 5,
          .texture = texture,
          .motion = {3, -2, 1.03},
          .sprites = {{{10, 8, 20, 14}, -4, 5}},
          .noise = 2};
}

TEST(Full, EqualsBruteForceAtEveryLambdaAndEdge) {
  for (const Edge edge : {Edge::extend, Edge::constant, Edge::inside}) {
    for (const int lambda : {0, 4, 200, kMaxLambda}) {
      expect_brute_force(
          full({53, 39}, {.range = 9, .lambda = lambda, .edge = edge}, busy_scene()));
    }
  }
}

TEST(Full, EqualsBruteForceAtTheDefaultRange) {
  expect_brute_force(full({80, 48}, {}, {.motion = {-31, 17}, .noise = 4}), kOneThread);
}

TEST(Full, BreaksTiesByLengthThenYThenX) {
  for (const Texture texture : {Texture::flat, Texture::stripes}) {
    for (const int lambda : {0, 4}) {
      expect_brute_force(
          full({48, 40}, {.range = 8, .lambda = lambda}, {.texture = texture, .motion = {2, 3}}));
    }
  }
  const Field flat = Rig({{16, 16}}, full({}, {.lambda = 0, .candidates = 6}, {}).settings)
                         .estimate({.texture = Texture::flat});
  const Vector order[] = {{0, 0}, {0, -4}, {-4, 0}, {4, 0}, {0, 4}, {0, -8}};
  for (int rank = 0; rank < 6; ++rank) EXPECT_EQ(flat.layer(rank).matches()[0].vector, order[rank]);
}

TEST(Full, KeepsTheBestFewAndTheMargin) {
  const Case c = full({40, 30}, {.range = 5, .candidates = kMaxCandidates}, busy_scene());
  expect_brute_force(c);
  const Field field = Rig(c.format, c.settings).estimate(c.scene);
  EXPECT_EQ(field.margin(3), field.layer(1).matches()[3].cost - field.matches()[3].cost);
}

TEST(Full, LeavesRanksEmptyWhenTheWindowIsSmall) {
  const Case c = full({17, 16}, {.edge = Edge::inside, .candidates = 4}, busy_scene());
  expect_brute_force(c);
  EXPECT_EQ(Rig({{16, 16}}, c.settings).estimate(c.scene).margin(0), kNoCost);
}

TEST(Full, CountsTrueBlackInMaskedLetterboxedFrames) {
  for (const Texture texture : {Texture::patchy, Texture::extremes, Texture::flat}) {
    Case c = full({52, 44}, {.range = 6}, {.texture = texture, .motion = {2, 3}, .letterbox = 11});
    c.masked = true;
    expect_brute_force(c);
  }
}

TEST(Full, EqualsBruteForceForEveryPartition) {
  for (const Edge edge : {Edge::extend, Edge::inside}) {
    expect_brute_force(
        full({83, 70}, {.range = 4, .edge = edge, .partitions = true}, busy_scene()));
  }
}

TEST(Full, EqualsBruteForceOverRandomSettings) {
  const Seeds seeds = sweep_seeds(120);
  for (std::uint64_t seed = seeds.first; seed < seeds.end && !HasFailure(); ++seed) {
    Case c = random_case(seed + 2'000'000, {.max_side = 56});
    c.settings = full({}, c.settings, {}).settings;
    c.settings.range = Random(seed).between(0, c.settings.partitions ? 3 : 7);
    c.lambdas = c.lambdas && !c.settings.partitions;
    expect_brute_force(c, kOneThread);
  }
}

/// The least cost of a square, by trying every way to cut it.
// NOLINTNEXTLINE(misc-no-recursion): four levels.
std::uint64_t cheapest(const Field& field, int x, int y, int side) {
  const auto cost = [&](int left, int top, Size shape) -> std::uint64_t {
    for (int i = 0; i < field.layer_count(); ++i) {
      const Grid& grid = field.layer(i).grid();
      if (grid.block != shape || left >= grid.picture.width || top >= grid.picture.height) continue;
      return field.layer(i).matches()[top / shape.height * grid.columns + left / shape.width].cost;
    }
    return 0;
  };
  if (side == 8) return cost(x, y, {8, 8});
  const int half = side / 2;
  std::uint64_t quarters = 0;
  for (int i = 0; i < 4; ++i) quarters += cheapest(field, x + i % 2 * half, y + i / 2 * half, half);
  return std::min({quarters, cost(x, y, {side, side}),
                   cost(x, y, {side, half}) + cost(x, y + half, {side, half}),
                   cost(x, y, {half, side}) + cost(x + half, y, {half, side})});
}

int z_order(Rect area) {
  int order = 0;
  for (int bit = 5; bit >= 0; --bit)
    order = 4 * order + (area.y >> bit & 1) * 2 + (area.x >> bit & 1);
  return (area.y / 64 * 100 + area.x / 64) * 4096 + order;
}

TEST(Partitions, TheSplitIsTheCheapestAndTilesThePictureInZOrder) {
  const Size picture{150, 107};
  Scene scene = busy_scene(Texture::natural);
  scene.sprites.push_back({{64, 32, 32, 16}, 5, 1});
  for (const Method method : {Method::full, Method::hier, Method::ds}) {
    const Field field =
        Rig({picture}, {.method = method, .range = 8, .lambda = 12, .partitions = true})
            .estimate(scene);
    Samples covered(picture);
    std::uint64_t cost = 0;
    std::map<std::pair<int, int>, int> shapes;
    for (const Block& block : field.split()) {
      const auto [x, y, width, height] = block.area;
      for (int i = 0; i < width * height; ++i) ++covered.at(x + i % width, y + i / width);
      cost += block.match.cost;
      ++shapes[{width, height}];
    }
    std::uint64_t least = 0;
    for (int i = 0; i < field.grid().count(); ++i)
      least += cheapest(field, field.grid().area(i).x, field.grid().area(i).y, 64);
    EXPECT_EQ(cost, least);
    EXPECT_TRUE(covered == Samples(picture, 1));
    EXPECT_GT(shapes.size(), 4U);
    EXPECT_TRUE(std::ranges::is_sorted(field.split(), {},
                                       [](const Block& block) { return z_order(block.area); }));
  }
}

TEST(Partitions, OfEqualSplitsTheLargestBlocksWin) {
  const Field field =
      Rig({{128, 64}}, {.lambda = 0, .partitions = true}).estimate({.texture = Texture::flat});
  EXPECT_EQ(field.split().size(), 2U);
}

}  // namespace
}  // namespace mvfield::test
