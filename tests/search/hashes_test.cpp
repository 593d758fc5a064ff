// The presets' fields on generated frames, as hashes. A change that is not meant to move a vector
// leaves them as they are. One that is prints the new values here when the test fails.
#include <bit>

#include "tests/support/random.hpp"
#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

/// A pan by fractions, sprites that need the coarse probes, and edges that cut blocks short.
Scene busy_scene(Texture texture, int noise) {
  return {.seed = 7,
          .texture = texture,
          .motion = {5.25, -2.5},
          .sprites = {{{60, 40, 90, 70}, -38, 21.75}, {{300, 150, 40, 56}, 70.5, -9}},
          .noise = noise};
}

std::uint64_t hash_of(const Settings& settings, int depth) {
  std::uint64_t hash = 0;
  const auto mix = [&](std::uint64_t value) { hash = scramble(hash + 1) ^ value; };
  for (const Scene& scene : {busy_scene(Texture::natural, 3), busy_scene(Texture::patchy, 0)}) {
    Rig rig({{500, 284}, depth}, settings);
    const Field field = rig.estimate(scene);
    for (const Match& match : field.matches()) {
      mix(std::bit_cast<std::uint32_t>(match.vector));
      mix(std::bit_cast<std::uint32_t>(match.predictor));
      mix(match.distortion);
      mix(match.cost);
    }
  }
  return hash;
}

struct StoredHashes {
  const char* name;
  Settings settings;
  std::uint64_t at_8_bits;
  std::uint64_t at_10_bits;
};

TEST(StoredHashes, EachPresetGivesTheSameFieldsAsBefore) {
  const StoredHashes all[] = {
      {"fast", {.preset = Preset::fast}, 5167361939905510225U, 211933909900593581U},
      {"balanced", {.preset = Preset::balanced}, 16561533948647788563U, 13657122957238158107U},
      {"best", {.preset = Preset::best}, 14245209648684636895U, 10895679125101398715U},
      {"smooth", {.preset = Preset::smooth}, 6375279957810111344U, 8779499663734446198U},
      {"smooth in steady light",
       {.preset = Preset::smooth, .steady_light = true},
       1459006919142119830U,
       2631476973622222895U},
      {"full", {.method = Method::full}, 701222126202283411U, 5312700201150636167U},
  };
  for (const auto& [name, settings, at_8_bits, at_10_bits] : all) {
    EXPECT_EQ(hash_of(settings, 8), at_8_bits) << name;
    EXPECT_EQ(hash_of(settings, 10), at_10_bits) << name;
  }
}

}  // namespace
}  // namespace mvfield::test
