// Whatever the settings, everything that a field reports is true.
#include "search/plan/plan.hpp"
#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

class Witness {
 public:
  explicit Witness(const Case& c)
      : settings_(resolved(c.settings)),
        oracle_(c.format, c.settings),
        images_(images_of(c)),
        outcome_(run(c, on(kOneThread))) {}

  void check() const {
    for (std::size_t pair = 0; pair < outcome_.pairs.size(); ++pair) {
      const FieldCopy& field = outcome_.pairs[pair];
      for (const std::vector<Block>& layer : field.layers) {
        for (const Block& block : layer) check_block(pair, block, main_index(field, layer, block));
      }
      if (!settings_.partitions) check_ranks(field);
    }
    if (!outcome_.joint.layers.empty()) check_joint();
    for (const Block& score : outcome_.scores) check_score(score);
  }

 private:
  /// Which of the caller's predictors and lambdas are a block's.
  std::size_t main_index(const FieldCopy& field, const std::vector<Block>& layer,
                         const Block& block) const {
    if (!settings_.partitions) return &block - layer.data();
    const int side = settings_.block.value_or(Size{}).width;
    const auto holds = [&](const Block& tree) {
      return tree.area.x == block.area.x / side * side && tree.area.y == block.area.y / side * side;
    };
    return std::ranges::find_if(field.layers[0], holds) - field.layers[0].begin();
  }

  std::uint64_t rate(const Match& match, std::size_t index) const {
    const Inputs& inputs = outcome_.inputs;
    if (inputs.vector_costs.empty()) {
      return oracle_.rate(
          match.vector, match.predictor,
          inputs.lambdas.empty() ? settings_.lambda.value_or(0) : inputs.lambdas[index]);
    }
    const auto entry = [&](int difference) {
      return inputs.vector_costs[std::min<std::size_t>(std::abs(difference),
                                                       inputs.vector_costs.size() - 1)];
    };
    return entry(match.vector.x - match.predictor.x) + entry(match.vector.y - match.predictor.y);
  }

  bool is_allowed(const Block& block) const {
    const Vector v = block.match.vector;
    const int precision = 4 / settings_.subpel.value_or(1);
    return oracle_.allows(block.area, v) && v.x % precision == 0 && v.y % precision == 0;
  }

  void check_block(std::size_t pair, const Block& block, std::size_t index) const {
    if (block.match.cost == kNoCost) return;
    const Image& frame = images_[pair + 1];
    Block truth = block;
    Match& match = truth.match;
    if (!outcome_.inputs.predictors.empty()) match.predictor = outcome_.inputs.predictors[index];
    match.distortion = oracle_.distortion(
        frame, block.area, {images_[pair], match.vector, outcome_.pairs[pair].weights[0]});
    match.cost = match.distortion + rate(match, index);
    truth.intra_cost = settings_.intra ? oracle_.intra_cost(frame, block.area) : 0;
    ASSERT_EQ(block, truth);
    ASSERT_TRUE(is_allowed(block)) << describe(block);
  }

  static void check_ranks(const FieldCopy& field) {
    for (std::size_t i = 0; i < field.layers[0].size(); ++i) {
      ASSERT_NE(field.layers[0][i].match.cost, kNoCost);
      for (std::size_t rank = 1; rank < field.layers.size(); ++rank) {
        const Match& match = field.layers[rank][i].match;
        for (std::size_t better = 0; better < rank && match.cost != kNoCost; ++better) {
          const Match& other = field.layers[better][i].match;
          ASSERT_TRUE(other.cost <= match.cost && other.vector != match.vector) << "block " << i;
        }
      }
    }
  }

  void check_joint() const {
    const FieldCopy& field = outcome_.joint;
    for (std::size_t i = 0; i < field.layers[0].size(); ++i) {
      const Block blocks[] = {field.layers[0][i], field.layers[1][i]};
      const Source sources[] = {{images_[0], blocks[0].match.vector, field.weights[0]},
                                {images_[2], blocks[1].match.vector, field.weights[1]}};
      const std::uint64_t distortion =
          oracle_.distortion(images_[1], blocks[0].area, sources, settings_.block.value_or(Size{}));
      std::uint64_t cost = distortion;
      for (const Block& block : blocks) cost += rate(block.match, i);
      for (const Block& block : blocks) {
        ASSERT_TRUE(block.match.distortion == distortion && block.match.cost == cost &&
                    is_allowed(block))
            << "joint " << describe(block) << "; the truth is " << distortion << ", " << cost;
      }
    }
  }

  void check_score(const Block& score) const {
    const Inputs& inputs = outcome_.inputs;
    const auto index = &score - outcome_.scores.data();
    const auto& [area, vector, predictor] = inputs.candidates[index];
    std::vector<Source> sources{{images_[0], vector, inputs.weight}};
    if (!inputs.second_vectors.empty()) {
      sources.push_back({images_[2], inputs.second_vectors[index], inputs.pair_weight});
    }
    const std::uint64_t distortion =
        oracle_.distortion(images_[1], area, sources, {area.width, area.height});
    const std::uint64_t rate = oracle_.rate(vector, predictor, settings_.lambda.value_or(0));
    ASSERT_EQ(score.match, (Match{vector, predictor, distortion, distortion + rate}));
  }

  Settings settings_;
  Oracle oracle_;
  std::vector<Image> images_;
  Outcome outcome_;
};

TEST(Truth, EveryCostIsTrueAndEveryVectorAllowed) {
  const Seeds seeds = sweep_seeds(400);
  for (std::uint64_t seed = seeds.first; seed < seeds.end && !HasFailure(); ++seed) {
    const Case c = random_case(seed + 1'000'000, {.max_side = 150, .milliseconds = 20});
    SCOPED_TRACE(describe(c));
    Witness(c).check();
  }
}

std::int16_t middle_of(std::int16_t a, std::int16_t b, std::int16_t c) {
  return static_cast<std::int16_t>(a + b + c - std::min({a, b, c}) - std::max({a, b, c}));
}

TEST(Truth, WithinAPatchThePredictorIsTheMedianOfThreeNeighbours) {
  const Format format{{256, 144}};
  for (const Settings& settings : {Settings{.preset = Preset::fast}, Settings{},
                                   Settings{.preset = Preset::fast, .method = Method::hexbs}}) {
    const Size patch = search::make_plan(format, resolved(settings)).stages.back().patch;
    const Field field = Rig(format, settings).estimate({.motion = {1, 2, 1.05, 2}, .noise = 3});
    const int columns = field.grid().columns;
    int checked = 0;
    for (int i = 0; i < field.grid().count(); ++i) {
      const auto [row, column] = std::div(i, columns);
      if (row % patch.height == 0 || column % patch.width == 0) continue;
      if ((column + 1) % patch.width == 0 || column + 1 == columns) continue;
      const auto at = [&](int index) { return field.matches()[index].vector; };
      const Vector a = at(i - 1), b = at(i - columns), c = at(i - columns + 1);
      EXPECT_EQ(field.matches()[i].predictor,
                (Vector{middle_of(a.x, b.x, c.x), middle_of(a.y, b.y, c.y)}));
      ++checked;
    }
    EXPECT_GT(checked, 20);
  }
}

}  // namespace
}  // namespace mvfield::test
