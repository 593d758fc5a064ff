// Runs a Case on any back end, and holds the result to the reference's.
//
//   const Seeds seeds = sweep_seeds(200);
//   for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
//     EXPECT_EQ(compare_with_reference(random_case(seed), on({.backend = Backend::cpu})), "");
//   }
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "mvfield/estimator.hpp"
#include "tests/support/cases.hpp"

namespace mvfield::kernels {
class Executor;
struct Setup;
}  // namespace mvfield::kernels

namespace mvfield::test {

using EstimatorMaker = std::function<Estimator(const Format&, const Settings&)>;
using ExecutorMaker = std::function<std::unique_ptr<kernels::Executor>(const kernels::Setup&)>;

EstimatorMaker on(const Execution& execution);
/// For a back end that no Execution names.
EstimatorMaker over(ExecutorMaker make, const Execution& execution = {});

/// What a case hands to the estimator besides pictures.
struct Inputs {
  std::vector<Hint> hints;
  std::vector<Vector> predictors;
  std::vector<std::uint16_t> lambdas;
  std::vector<Candidate> candidates;
  Weight weight;                       ///< For the candidates.
  std::vector<Vector> second_vectors;  ///< Their other halves, which have `pair_weight`.
  std::vector<std::uint16_t> vector_costs;
  Weight pair_weight;
};

/// Pair n matches frame n + 1 in frame n. A joint field is of frame 1, in frames 0 and 2.
std::vector<Image> images_of(const Case& c);

struct FieldCopy {
  std::vector<std::vector<Block>> layers;
  std::vector<Block> split;
  std::array<Weight, 2> weights;
  int skipped_hints = 0;
};

FieldCopy copy_of(const Field& field, bool joint = false);

/// Everything that must be the same on all back ends, and the inputs that led to it.
struct Outcome {
  Inputs inputs;
  std::vector<FieldCopy> pairs;
  FieldCopy joint;
  std::vector<Block> scores;
};

Outcome run(const Case& c, const EstimatorMaker& make);

/// The reference back end's outcome, from whole frames on a fresh estimator.
Outcome expected_outcome(Case c);

/// "" if the outcome is the expected one. Otherwise the case, and the first block that differs or
/// what was thrown.
std::string compare(const Case& c, const Outcome& expected, const EstimatorMaker& make);
std::string compare_with_reference(const Case& c, const EstimatorMaker& make);

std::string describe(const Block& block);

}  // namespace mvfield::test
