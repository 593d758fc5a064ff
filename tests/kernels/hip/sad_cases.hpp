// Searches that lead through AMD's own Scorer, where its sums might wrap or lose black samples.
#pragma once

#include "tests/support/cases.hpp"
#include "tests/support/random.hpp"

namespace mvfield::test {

/// Most pictures end in partial blocks. A fade of 1 makes the current frame wholly black.
inline Case sad_case(std::uint64_t seed) {
  using enum Texture;
  Random random(seed);
  const Size block = random.pick({Size{8, 8}, Size{16, 16}, Size{16, 16}, Size{16, 8}, Size{32, 32},
                                  Size{64, 64}, Size{64, 16}});
  const Size size{block.width + random.between(0, 40), block.height + random.between(0, 24)};
  Case c{.seed = seed, .format = {.size = size}, .masked = random.percent(50)};
  c.scene = {.seed = seed,
             .texture = random.pick({natural, patchy, noise, extremes}),
             .motion = {random.between(-20, 20) / 4.0, random.between(-20, 20) / 4.0},
             .letterbox = random.pick({0, 0, 3, size.height / 3}),
             .fade = random.pick({0.0, 0.0, 0.0, 1.0})};
  c.settings = {.method = random.pick({Method::hier, Method::full}),
                .block = block,
                .range = random.pick({2, 5, 8}),
                .subpel = random.pick({1, 4})};
  return c;
}

}  // namespace mvfield::test
