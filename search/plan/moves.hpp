// The words in which methods and presets are written.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "search/rules/stage.hpp"

namespace mvfield::search {

using Pattern = std::span<const Vector>;

/// Strides, in quarter pixels.
inline constexpr int kPixel = kWholePixel;
inline constexpr int kHalf = 2;
inline constexpr int kQuarter = 1;

inline constexpr std::array<Vector, 1> kCentre{};
inline constexpr std::array<Vector, 4> kDiamond{{{0, -1}, {-1, 0}, {1, 0}, {0, 1}}};
inline constexpr std::array<Vector, 4> kDiagonals{{{-1, -1}, {1, -1}, {-1, 1}, {1, 1}}};
inline constexpr std::array<Vector, 6> kHexagon{
    {{-2, 0}, {2, 0}, {-1, -2}, {1, -2}, {-1, 2}, {1, 2}}};
inline constexpr std::array<Vector, 8> kSquare{
    {{0, -1}, {-1, 0}, {1, 0}, {0, 1}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}}};
inline constexpr std::array<Vector, 8> kLargeDiamond{
    {{0, -2}, {-2, 0}, {2, 0}, {0, 2}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}}};

/// A Step before the planner fits it to a stage. Its threshold is in 8-bit SAD over 256 samples.
struct Move {
  Step step{};

  Move(StepKind kind, Pattern pattern, int stride, int repeats) {
    // Spare offsets repeat the first, so that a back end may take them four or eight at a time.
    if (!pattern.empty()) std::ranges::fill(step.offsets, pattern.front());
    std::ranges::copy(pattern, step.offsets);
    step.count = static_cast<std::uint8_t>(pattern.size());
    step.kind = kind;
    step.stride = static_cast<std::int16_t>(stride);
    step.repeats = repeats;
  }

  /// Ends the search here unless the cost is above `threshold` plus some sixteenths of the usual
  /// cost.
  Move above(int threshold, int sixteenths = 0) const {
    Move move = *this;
    move.step.terminates = true;
    move.step.threshold = static_cast<std::uint64_t>(threshold);
    move.step.relative_threshold = static_cast<std::int16_t>(sixteenths);
    return move.anchored();
  }
  Move anchored() const {
    Move move = *this;
    move.step.anchors = true;
    return move;
  }
  Move only(When when) const {
    Move move = *this;
    move.step.when = when;
    return move;
  }
  /// Keeps to whole pixels in a stage that has a finer precision.
  Move whole() const {
    Move move = *this;
    move.step.precision = kWholePixel;
    return move;
  }
};

using Moves = std::vector<Move>;

// A move whose stride is finer than its stage's precision is left
// out.
inline Move near() { return {StepKind::near, {}, kWholePixel, 1}; }
/// For a pass that resumes, and so has tried the prior vector and zero.
inline Move near(const std::array<Vector, 2>& blocks) {
  return {StepKind::near, blocks, kWholePixel, 1};
}
inline Move around(Pattern blocks) { return {StepKind::around, blocks, kWholePixel, 1}; }
inline Move hints() { return {StepKind::hints, {}, kWholePixel, INT32_MAX}; }
inline Move once(Pattern pattern, int stride) { return {StepKind::walk, pattern, stride, 1}; }
inline Move start() { return once(kCentre, kWholePixel); }
inline Move walk(Pattern pattern, int stride, int repeats) {
  return {StepKind::walk, pattern, stride, repeats};
}
inline Move shrink(Pattern pattern, int stride) { return {StepKind::shrink, pattern, stride, 16}; }
inline Move settle(Pattern pattern, int stride, int repeats) {
  return {StepKind::settle, pattern, stride, repeats};
}
inline Move rings(Pattern pattern, int stride, int count) {
  return {StepKind::rings, pattern, stride, count};
}
inline Move probes(Pattern corners) { return {StepKind::probe, corners, kWholePixel, 1}; }
inline Move window(Vector first, Vector last) {
  return Move(StepKind::window, std::array{first, last}, kWholePixel, 1).whole();
}

}  // namespace mvfield::search
