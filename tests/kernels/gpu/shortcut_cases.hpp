// Searches that lead through the kernels of shortcuts.inc, and along their limits.
#pragma once

#include "tests/support/cases.hpp"
#include "tests/support/random.hpp"

namespace mvfield::test {

enum class Shortcut : std::uint8_t { columns8, columns16, trees, matrices, steps8, metrics, codec };
inline constexpr int kShortcuts = 7;

inline Case steps_case(Shortcut shortcut, std::uint64_t seed, int blocks) {
  using enum Texture;
  Random random(seed);
  Case c{.seed = seed,
         .format = {.size = {random.between(9, 16 * blocks), random.between(9, 16 * blocks)}},
         .settings = {.edge = random.pick({Edge::extend, Edge::constant, Edge::inside})},
         .scene = {.seed = seed,
                   .texture = random.pick({natural, natural, noise, extremes}),
                   .motion = {0.25 * random.between(-40, 40), 0.25 * random.between(-40, 40)}},
         .masked = random.percent(25)};
  if (shortcut == Shortcut::steps8)
    c.settings.block = random.pick({Size{8, 8}, Size{4, 8}, Size{14, 7}});
  if (shortcut == Shortcut::metrics) c.settings.metric = random.pick({Metric::satd, Metric::ssd});
  if (shortcut != Shortcut::codec) return c;
  c.format.chroma = random.pick({Chroma::yuv420, Chroma::yuv420, Chroma::yuv422, Chroma::yuv444});
  c.settings.method = random.pick({Method::hier, Method::hier, Method::umh});
  c.format.depth = random.pick({8, 8, 10, 16});
  c.settings.block = random.pick({Size{16, 16}, Size{16, 16}, Size{4, 8}, Size{64, 32}});
  c.settings.range = 16;
  c.settings.metric = random.pick({Metric::sad, Metric::sad, Metric::ssd, Metric::satd});
  c.settings.filter = random.pick({Filter::h264, Filter::hevc, Filter::av1, Filter::bilinear});
  c.settings.chroma = random.percent(60);
  c.weighted = random.percent(30);
  c.joint = random.percent(25);
  return c;
}

/// The picture holds `blocks` blocks or so each way.
inline Case shortcut_case(Shortcut shortcut, std::uint64_t seed, int blocks) {
  using enum Texture;
  if (shortcut > Shortcut::matrices) return steps_case(shortcut, seed, blocks);
  Random random(seed);
  const bool trees = shortcut == Shortcut::trees;
  const int side = trees ? 64 : (shortcut == Shortcut::columns8 ? 8 : 16);
  const auto length = [&] {
    return side * random.between(1, blocks) + random.pick({0, 8, 8, 24, random.between(1, 15)});
  };
  const auto reach = [&] { return random.pick({0, 3, 30, 100, 150}); };
  Case c{.seed = seed, .format = {.size = {length(), length()}}, .pairs = random.pick({1, 1, 2})};
  c.scene = {.seed = seed,
             .texture = random.pick({natural, natural, patchy, flat, stripes, noise, extremes}),
             .motion = {1.0 * random.between(-40, 40), 1.0 * random.between(-40, 40)},
             .noise = random.pick({0, 2})};
  c.settings = {
      .method = Method::full,
      .block = Size{side, side},
      .range = random.pick({1, 8, 13, 32, 32, 45}),
      .subpel = 1,
      .metric = shortcut == Shortcut::matrices ? Metric::ssd : Metric::sad,
      .lambda = random.pick({0, 4, shortcut == Shortcut::matrices ? 1000 : kMaxLambda}),
      .edge = random.pick({Edge::extend, Edge::constant, trees ? Edge::extend : Edge::inside}),
      .partitions = trees};
  if (random.percent(30)) {
    // The longest reach in one direction, and little in the other.
    const bool across = random.percent(50);
    c.settings.range = 256;
    (across ? c.settings.limit_y : c.settings.limit_x) = Interval{-5, 9};
  } else if (random.percent(30)) {
    c.settings.limit_x = Interval{-reach(), reach()};
    c.settings.limit_y = Interval{-reach(), reach()};
  }
  c.masked = random.percent(20);
  c.weighted = random.percent(20);
  c.predictors = random.percent(25);
  c.lambdas = shortcut != Shortcut::matrices && random.percent(25);
  if (random.percent(20) && c.format.size.width >= 2 * side) {
    c.region = {side, 0, c.format.size.width - side, c.format.size.height};
  }
  return c;
}

}  // namespace mvfield::test
