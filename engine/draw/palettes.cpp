#include "engine/draw/palettes.hpp"

#include <array>
#include <numbers>
#include <span>

namespace mvfield::render {
namespace {

struct Stop {
  float position;
  unsigned rgb;

  constexpr Ink ink() const {
    return Ink{float(rgb >> 16), float(rgb >> 8 & 255), float(rgb & 255), 255} * (1.F / 255);
  }
};

Ink gradient(std::span<const Stop> stops, float position) {
  while (stops.size() > 2 && stops[1].position < position) stops = stops.subspan(1);
  const float share = (position - stops[0].position) / (stops[1].position - stops[0].position);
  return mix(stops[0].ink(), stops[1].ink(), std::clamp(share, 0.F, 1.F));
}

}  // namespace

Ink hue_of(Point direction) {
  static constexpr auto kWheel = std::to_array<Stop>({{0, 0xff0000},
                                                      {15, 0xffff00},
                                                      {21, 0x00ff00},
                                                      {25, 0x00ffff},
                                                      {36, 0x0000ff},
                                                      {49, 0xff00ff},
                                                      {55, 0xff0000}});
  const float turns = std::atan2(direction.y, direction.x) / (2 * std::numbers::pi_v<float>);
  return gradient(kWheel, (turns < 0 ? turns + 1 : turns) * kWheel.back().position);
}

Ink heat(float level) {
  static constexpr auto kHeat = std::to_array<Stop>({{0, 0x000008},
                                                     {0.2F, 0x3c0c6c},
                                                     {0.4F, 0x90246c},
                                                     {0.6F, 0xdc503c},
                                                     {0.8F, 0xfca40c},
                                                     {1, 0xfcfca8}});
  return gradient(kHeat, level);
}

Ink colour_of_block(int samples) {
  static constexpr auto kByLog2 =
      std::to_array<Stop>({{6, 0xff4038}, {8, 0xffd030}, {10, 0x40e070}, {12, 0x40a0ff}});
  return gradient(kByLog2, std::log2(float(samples)));
}

}  // namespace mvfield::render
