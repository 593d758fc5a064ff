// What most tests of the library start from.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "mvfield/mvfield.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/parity.hpp"

namespace mvfield {

// GoogleTest finds these by their name.
// NOLINTBEGIN(readability-identifier-naming)
inline void PrintTo(Vector v, std::ostream* out) { *out << '(' << v.x << ", " << v.y << ')'; }
inline void PrintTo(const Block& block, std::ostream* out) { *out << test::describe(block); }
inline void PrintTo(const Match& match, std::ostream* out) { PrintTo(Block{{}, match}, out); }
// NOLINTEND(readability-identifier-naming)

}  // namespace mvfield

namespace mvfield::test {

inline constexpr Execution kOneThread{.backend = Backend::cpu, .threads = 1};
inline constexpr Execution kReference{.backend = Backend::reference, .threads = 1};

/// An estimator, and the pictures that its frames point to.
struct Rig {
  Estimator estimator;
  std::vector<Picture> pictures;

  explicit Rig(const Format& format, const Settings& settings = {},
               const Execution& execution = kOneThread)
      : estimator(format, settings, execution) {}

  Frame prepare(const Image& image) {
    return estimator.prepare(pictures.emplace_back(image).view());
  }
  Frame prepare(const Scene& scene, int frame) {
    return prepare(render(estimator.format(), scene, frame));
  }

  /// Frame 1 of a scene, in frame 0.
  Pair pair(const Scene& scene) { return {prepare(scene, 1), prepare(scene, 0)}; }
  Field estimate(const Scene& scene) { return estimator.estimate(pair(scene)); }
  Field estimate(const Image& frame, const Image& reference) {
    return estimator.estimate({prepare(frame), prepare(reference)});
  }
};

constexpr Vector pixels(double x, double y) {
  return {static_cast<std::int16_t>(4 * x), static_cast<std::int16_t>(4 * y)};
}

/// The share that found `truth`, of the blocks whose true match lies inside the picture.
inline double share_with(const Field& field, Vector truth) {
  const Grid& grid = field.grid();
  const Oracle inside({grid.picture}, {.range = kMaxRange, .edge = Edge::inside});
  double found = 0;
  double blocks = 0;
  for (int i = 0; i < grid.count(); ++i) {
    if (!inside.allows(grid.area(i), truth)) continue;
    ++blocks;
    found += field.matches()[i].vector == truth ? 1 : 0;
  }
  return found / blocks;
}

/// Expects an InvalidArgument whose message is one line and holds `words`.
inline void expect_refusal(const std::string& words, const std::function<void()>& call) {
  try {
    call();
    ADD_FAILURE() << "nothing was thrown; expected: " << words;
  } catch (const InvalidArgument& error) {
    const std::string message = error.what();
    EXPECT_TRUE(message.find(words) != std::string::npos && message.find('\n') == std::string::npos)
        << "expected: " << words << "\nthrown: " << message;
  }
}

}  // namespace mvfield::test
