#include "tests/support/parity.hpp"

#include <algorithm>

#include "engine/engine.hpp"
#include "tests/support/random.hpp"

namespace mvfield::test {
namespace {

using std::to_string;

Vector random_vector(Random& random) {
  const int reach = random.pick({0, 6, 6, 40, 40, 300, 4 * kMaxRange});
  const int precision = random.pick({1, 4});
  const auto part = [&] {
    return static_cast<std::int16_t>(random.between(-reach, reach) & -precision);
  };
  return {part(), part()};
}

Hint random_hint(Size picture, Random& random) {
  return {{random.between(-20, picture.width / 2), random.between(-20, picture.height / 2),
           random.between(1, picture.width + 40), random.between(1, picture.height + 40)},
          random_vector(random)};
}

Vector random_vector_for(Rect area, const Case& c, Random& random) {
  const Vector v = random_vector(random);
  if (c.settings.edge != Edge::inside) return v;
  const Size picture = c.format.size;
  return {std::int16_t(std::clamp<int>(v.x, -4 * area.x, 4 * (picture.width - area.right()))),
          std::int16_t(std::clamp<int>(v.y, -4 * area.y, 4 * (picture.height - area.bottom())))};
}

/// It mostly rises, as a real one does, but nothing may rely on that.
std::vector<std::uint16_t> random_costs(Random& random) {
  std::vector<std::uint16_t> costs(random.pick({1, 5, 40, 300}));
  const int scale = random.pick({0, 1, 4, 4, 200});
  for (int i = 0; std::uint16_t& cost : costs) {
    cost = static_cast<std::uint16_t>(scale * (i++ + random.between(0, 3)));
  }
  return costs;
}

Candidate random_candidate(const Case& c, Random& random) {
  const Size picture = c.format.size;
  const auto side = [&](int most) {
    return std::min(most, random.pick({4, 8, 16, 16, 32, 64, random.between(1, 64)}));
  };
  const Size size{side(picture.width), side(picture.height)};
  const Rect area{random.between(0, picture.width - size.width),
                  random.between(0, picture.height - size.height), size.width, size.height};
  const Vector v = random_vector_for(area, c, random);
  return {area, v, random_vector(random)};
}

Inputs inputs_of(const Case& c, int blocks) {
  Random random(~c.seed);
  Inputs inputs;
  for (int i = 0; i < c.hints; ++i) inputs.hints.push_back(random_hint(c.format.size, random));
  for (int i = 0; i < blocks && c.predictors; ++i)
    inputs.predictors.push_back(random_vector(random));
  for (int i = 0; i < blocks && c.lambdas; ++i) {
    inputs.lambdas.push_back(
        static_cast<std::uint16_t>(random.pick({0, 1, 4, 4, 30, 1000, kMaxLambda})));
  }
  for (int i = 0; i < c.scores; ++i) inputs.candidates.push_back(random_candidate(c, random));
  if (random.percent(30)) inputs.weight = {random.between(0, 255), random.between(-200, 200)};
  for (int i = 0; i < c.scores && c.bi_scores; ++i) {
    inputs.second_vectors.push_back(random_vector_for(inputs.candidates[i].area, c, random));
  }
  if (c.vector_costs) inputs.vector_costs = random_costs(random);
  if (c.weighted) inputs.pair_weight = {random.between(40, 90), random.between(-20, 20)};
  return inputs;
}

/// The frames of a case on one estimator.
class Clip {
 public:
  Clip(const Case& c, const Estimator& estimator) : estimator_(estimator), random_(c.seed + 7) {
    for (Image& image : images_of(c)) {
      pictures_.push_back(c.by_rows ? Picture::hidden(std::move(image), c.layout)
                                    : Picture(std::move(image), c.layout));
      Picture& picture = pictures_.back();
      const PictureView view =
          c.memory == Memory::host ? picture.view() : picture.copy_to(estimator, c.memory);
      frames_.push_back(c.by_rows ? estimator.prepare_by_rows(view) : estimator.prepare(view));
    }
    if (!c.by_rows) rows_ = c.format.size.height;
  }

  const Frame& operator[](int index) const { return frames_[index]; }

  void show(int rows) {
    while (rows_ < rows) {
      rows_ = std::min(rows, rows_ + random_.pick({1, 3, 16, 16, 37, 64}));
      for (std::size_t i = 0; i < frames_.size(); ++i) {
        pictures_[i].show(rows_);
        estimator_.rows_ready(frames_[i], rows_);
      }
    }
  }

 private:
  const Estimator& estimator_;
  Random random_;
  std::vector<Picture> pictures_;
  std::vector<Frame> frames_;
  int rows_ = 0;
};

/// Leaves other pixels, masks, hints and vectors in whatever the estimator recycles.
void warm_up(const Case& c, const Estimator& estimator) {
  const Case other{.seed = c.seed + 1,
                   .format = c.format,
                   .scene = {.seed = c.seed, .motion = {3, -2}, .noise = 2, .fade = 0.2},
                   .hints = c.hints == 0 ? 1 : 0,
                   .masked = !c.masked};
  const Clip clip(other, estimator);
  const Inputs inputs = inputs_of(other, 0);
  estimator.estimate({clip[1], clip[0], {}, inputs.hints});
}

std::vector<Block> scores_of(const Estimator& estimator, const Clip& clip, const Inputs& inputs) {
  std::vector<Match> matches(inputs.candidates.size());
  if (inputs.second_vectors.empty()) {
    estimator.score(clip[1], clip[0], inputs.candidates, matches, inputs.weight);
  } else {
    estimator.score(clip[1], clip[0], inputs.candidates, matches, inputs.weight,
                    {clip[2], inputs.second_vectors, inputs.pair_weight});
  }
  std::vector<Block> scores(matches.size());
  for (std::size_t i = 0; i < matches.size(); ++i)
    scores[i] = {inputs.candidates[i].area, matches[i]};
  return scores;
}

std::string difference(const std::vector<Block>& expected, const std::vector<Block>& actual) {
  if (expected.size() != actual.size()) {
    return to_string(actual.size()) + " blocks instead of " + to_string(expected.size());
  }
  const auto [wanted, found] = std::ranges::mismatch(expected, actual);
  if (wanted == expected.end()) return "";
  return "block " + to_string(wanted - expected.begin()) + "\n  expected " + describe(*wanted) +
         "\n  found    " + describe(*found);
}

std::string prefixed(const std::string& place, const std::string& problem) {
  return problem.empty() ? "" : place + problem;
}

std::string difference(const FieldCopy& expected, const FieldCopy& actual) {
  const auto text = [](Weight w) { return to_string(w.scale) + "/64 + " + to_string(w.offset); };
  for (int i = 0; i < 2; ++i) {
    if (expected.weights[i] == actual.weights[i]) continue;
    return "weight " + text(actual.weights[i]) + " instead of " + text(expected.weights[i]);
  }
  if (expected.skipped_hints != actual.skipped_hints) return "the count of skipped hints";
  if (expected.layers.size() != actual.layers.size()) return "the count of layers";
  for (std::size_t i = 0; i < expected.layers.size(); ++i) {
    const std::string problem = difference(expected.layers[i], actual.layers[i]);
    if (!problem.empty()) return "layer " + to_string(i) + ", " + problem;
  }
  return prefixed("split, ", difference(expected.split, actual.split));
}

std::string difference(const Outcome& expected, const Outcome& actual) {
  for (std::size_t i = 0; i < expected.pairs.size(); ++i) {
    const std::string problem = difference(expected.pairs[i], actual.pairs[i]);
    if (!problem.empty()) return "pair " + to_string(i) + ", " + problem;
  }
  return prefixed("joint field, ", difference(expected.joint, actual.joint)) +
         prefixed("score(), ", difference(expected.scores, actual.scores));
}

}  // namespace

EstimatorMaker on(const Execution& execution) {
  return [execution](const Format& format, const Settings& settings) {
    return Estimator(format, settings, execution);
  };
}

EstimatorMaker over(ExecutorMaker make, const Execution& execution) {
  return [make = std::move(make), execution](const Format& format, const Settings& settings) {
    return detail::Engine::estimator_over(make, format, settings, execution);
  };
}

std::vector<Image> images_of(const Case& c) {
  std::vector<Image> images;
  for (int frame = 0; frame <= std::max(c.pairs, c.joint || c.bi_scores ? 2 : 1); ++frame) {
    images.push_back(render(c.format, c.scene, frame));
    // Frame 2 has none, so that a batch mixes both kinds.
    if (c.masked && frame != 2) images.back().mask = random_mask(c.format.size, c.seed + frame);
  }
  return images;
}

FieldCopy copy_of(const Field& field, bool joint) {
  FieldCopy copy{{},
                 {field.split().begin(), field.split().end()},
                 {field.weight(), joint ? field.weight(1) : Weight{}},
                 field.skipped_hints()};
  for (int i = 0; i < field.layer_count(); ++i) {
    const Layer layer = field.layer(i);
    std::vector<Block>& blocks = copy.layers.emplace_back();
    for (int block = 0; block < layer.grid().count(); ++block) blocks.push_back(layer.block(block));
  }
  return copy;
}

Outcome run(const Case& c, const EstimatorMaker& make) {
  const Estimator estimator = make(c.format, c.settings);
  if (c.warm) warm_up(c, estimator);
  Outcome outcome{inputs_of(c, estimator.grid(c.region).count())};
  const Inputs& inputs = outcome.inputs;
  Clip clip(c, estimator);
  const auto pair = [&](int frame, int reference) {
    return Pair{clip[frame],  clip[reference],     c.region,
                inputs.hints, inputs.predictors,   inputs.lambdas,
                {},           inputs.vector_costs, inputs.pair_weight};
  };

  clip.show(estimator.rows_needed(c.region));
  std::vector<Pair> pairs(c.pairs);
  std::vector<Field> fields(c.pairs);
  for (int i = 0; i < c.pairs; ++i) pairs[i] = pair(i + 1, i);
  estimator.estimate(pairs, fields);
  for (const Field& field : fields) outcome.pairs.push_back(copy_of(field));
  if (c.joint) {
    const Joint joint{clip[1],
                      clip[0],
                      fields[0],
                      clip[2],
                      estimator.estimate(pair(1, 2)),
                      inputs.lambdas,
                      inputs.vector_costs};
    outcome.joint = copy_of(estimator.refine_jointly(joint), true);
  }
  clip.show(c.format.size.height);
  outcome.scores = scores_of(estimator, clip, inputs);
  return outcome;
}

Outcome expected_outcome(Case c) {
  c.layout = {};
  c.memory = Memory::host;
  c.by_rows = c.warm = false;
  return run(c, on({.backend = Backend::reference, .threads = 1}));
}

std::string compare(const Case& c, const Outcome& expected, const EstimatorMaker& make) {
  try {
    return prefixed(describe(c) + "\n", difference(expected, run(c, make)));
  } catch (const std::exception& error) {
    return describe(c) + "\nthrew: " + error.what();
  }
}

std::string compare_with_reference(const Case& c, const EstimatorMaker& make) {
  return compare(c, expected_outcome(c), make);
}

std::string describe(const Block& block) {
  const auto text = [](int x, int y) { return "(" + to_string(x) + ", " + to_string(y) + ")"; };
  const auto& [area, match, intra_cost, consistent] = block;
  return to_string(area.width) + "x" + to_string(area.height) + " at " + text(area.x, area.y) +
         ": vector " + text(match.vector.x, match.vector.y) + ", predictor " +
         text(match.predictor.x, match.predictor.y) + ", distortion " +
         to_string(match.distortion) + ", cost " + to_string(match.cost) + ", intra " +
         to_string(intra_cost) + (consistent ? ", consistent" : "");
}

}  // namespace mvfield::test
