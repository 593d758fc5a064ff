// Random valid uses of an estimator, over all its settings and inputs.
#pragma once

#include <string>

#include "mvfield/settings.hpp"
#include "tests/support/footage.hpp"
#include "tests/support/picture.hpp"

namespace mvfield::test {

/// The inputs that are only counted or switched on here follow from the seed when the case runs, so
/// a test may change any member.
struct Case {
  std::uint64_t seed = 0;
  Format format{};
  Settings settings{};
  Scene scene{};
  Layout layout{};
  Memory memory = Memory::host;  ///< Any other comes from Estimator::allocate().
  int pairs = 1;                 ///< In one call.
  Rect region{};
  int hints = 0;
  int scores = 0;  ///< Candidates for Estimator::score().
  bool masked = false;
  bool predictors = false;
  bool lambdas = false;
  bool vector_costs = false;  ///< In place of lambdas.
  bool weighted = false;      ///< In place of Settings::fades.
  bool bi_scores = false;     ///< The candidates have a second half, in frame 2.
  bool by_rows = false;       ///< The search gets only the rows that it needs. Needs Memory::host.
  bool joint = false;
  bool warm = false;  ///< The estimator has searched something else before.
};

struct Budget {
  int max_side = 400;
  /// Roughly the longest that the reference back end should take. Pictures and ranges shrink to
  /// fit.
  int milliseconds = 60;
};

/// Two in five cases keep to the tuned paths: luma, usual blocks, and no extras.
Case random_case(std::uint64_t seed, Budget budget = {});

/// One line, with the settings as a command line spells them.
std::string describe(const Case& c);

/// The seeds of a sweep: a quarter as many under sanitizers. MVFIELD_SEEDS in the environment
/// replaces the count, and MVFIELD_FIRST_SEED the start.
struct Seeds {
  std::uint64_t first;
  std::uint64_t end;
};
Seeds sweep_seeds(int usual_count);

}  // namespace mvfield::test
