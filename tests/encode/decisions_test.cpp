#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <numbers>

#include "mvfield/error.hpp"
#include "tools/me-encode/decide/residual.hpp"
#include "tools/me-encode/x265/checker.hpp"

namespace mvfield::encode {
namespace {

/// One whole tree, and one of which only the left half is in the picture.
constexpr Rules kRules{.size = {48, 32},
                       .max_unit = 32,
                       .min_unit = 16,
                       .references = 2,
                       .b_frames = 3,
                       .pyramid = true,
                       .weights = true};

Coding coding_of(std::int64_t number, FrameType type) {
  const Mode mode = type == FrameType::key ? Mode{} : Mode{Kind::inter, {Motion{{4, -4}, 0}, {}}};
  Coding coding{number, type, 30, {}, {{{0, 0, 32}, 30, mode}}};
  for (int i = 0; i < 4; ++i) coding.units.push_back({Square{32, 0, 32}.quadrant(i), 30, mode});
  return coding;
}

/// The fault that is found in a P frame after `change`, or "".
std::string fault_after(const std::function<void(Coding&)>& change) {
  Checker checker(kRules);
  checker.check(coding_of(0, FrameType::key));
  Coding coding = coding_of(4, FrameType::p);
  change(coding);
  try {
    checker.check(coding);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Checker, NamesEachFault) {
  const std::pair<const char*, std::function<void(Coding&)>> faults[] = {
      {"too few", [](Coding& c) { c.units.pop_back(); }},
      {"too many", [](Coding& c) { c.units.push_back({}); }},
      {"not a quadtree", [](Coding& c) { std::swap(c.units[1], c.units[2]); }},
      {"not a quadtree", [](Coding& c) { c.units[1].square.side = 8; }},
      {"edge", [](Coding& c) { c.units[1].square.side = 32; }},
      {"QP", [](Coding& c) { c.units[0].qp = 52; }},
      {"QP", [](Coding& c) { c.qp = -1; }},
      {"disagree", [](Coding& c) { c.units[0].mode.motion = {}; }},
      {"reference", [](Coding& c) { c.units[0].mode.motion[0].reference = 1; }},
      {"reference", [](Coding& c) { c.units[0].mode.motion[1].reference = 0; }},
      {"range", [](Coding& c) { c.units[0].mode.motion[0].vector.y = INT16_MIN; }},
      {"candidate", [](Coding& c) { c.units[0].mode.index[0] = 2; }},
      {"halved", [](Coding& c) { c.units[0].shape = Shape::wide_halves; }},
      {"weight", [](Coding& c) { c.weight.offset = 128; }},
      {"order", [](Coding& c) { c.number = 0; }},
      {"order", [](Coding& c) { c.number = 5; }},
      {"order", [](Coding& c) { c.type = FrameType::b; }},
      {"order", [](Coding& c) { c.type = FrameType::key; }},
  };
  EXPECT_EQ(fault_after([](Coding&) {}), "");
  for (const auto& [words, change] : faults) {
    EXPECT_NE(fault_after(change).find(words), std::string::npos) << words;
  }
}

TEST(Checker, AllowsOnlyTheOrderThatTheHeadersPromise) {
  Checker checker(kRules);
  EXPECT_THROW(checker.check(coding_of(0, FrameType::p)), Error);
  checker.check(coding_of(0, FrameType::key));
  checker.check(coding_of(4, FrameType::p));
  checker.check(coding_of(2, FrameType::referenced_b));
  EXPECT_THROW(checker.check(coding_of(1, FrameType::referenced_b)), Error);
  EXPECT_THROW(checker.check(coding_of(3, FrameType::b)), Error);
  EXPECT_THROW(checker.check(coding_of(5, FrameType::p)), Error);
  checker.check(coding_of(1, FrameType::b));
}

TEST(ReferenceWindow, ListsTheNearestFirstAndForgetsAtAKeyFrame) {
  ReferenceWindow window(kRules);
  window.advance(0, FrameType::key);
  window.advance(4, FrameType::p);
  window.advance(2, FrameType::referenced_b);
  EXPECT_EQ(window.advance(1, FrameType::b), (ReferenceNumbers{{{0}, {2, 4}}}));
  EXPECT_EQ(window.advance(5, FrameType::p), (ReferenceNumbers{{{4, 2}, {}}}));
  window.advance(6, FrameType::key);
  EXPECT_EQ(window.advance(7, FrameType::p), (ReferenceNumbers{{{6}, {}}}));
}

TEST(ResidualCost, OneCosineIsCheapAndNoiseBelowTheStepIsNot) {
  Samples<32> grey;
  Samples<32> wave;
  Samples<32> noise;
  grey.fill(128);
  std::uint32_t state = 1;
  for (int y = 0; y < 32; ++y) {
    for (int x = 0; x < 32; ++x) {
      const auto cosine = [](int n, int k) {
        return std::cos((n + 0.5) * k * std::numbers::pi / 32);
      };
      wave.row(y)[x] = std::lround(128 + 20 * cosine(x, 5) * cosine(y, 11));
      state = state * 1664525 + 1013904223;
      noise.row(y)[x] = 124 + (state >> 29);
    }
  }
  const ResidualCost of_wave = residual_cost(wave, grey, Prices(30));
  EXPECT_NEAR(of_wave.skipped, 100 * 32 * 32, 2000);
  EXPECT_LT(of_wave.coded, of_wave.skipped / 40);
  const ResidualCost of_noise = residual_cost(noise, grey, Prices(30));
  EXPECT_EQ(of_noise.coded, of_noise.skipped);
}

}  // namespace
}  // namespace mvfield::encode
