// Synthetic footage whose motion is known exactly.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/support/image.hpp"

namespace mvfield::test {

enum class Texture : std::uint8_t {
  natural,   ///< Detail at every scale from 3 to 48 pixels.
  gentle,    ///< Slopes only, down which a local search can slide from some pixels away.
  patchy,    ///< Natural, with areas that are flat, black and white.
  flat,      ///< Every vector ties.
  stripes,   ///< Periodic, so that distant vectors tie.
  noise,     ///< Each sample is random.
  extremes,  ///< Each sample is 0 or the peak.
};

/// From one frame to the one before, in the terms of GlobalMotion.
struct Motion {
  double pan_x = 0;
  double pan_y = 0;
  double zoom = 1;
  double rotation = 0;
};

/// A textured rectangle in front of the background. Its vector is (pan_x, pan_y).
struct Sprite {
  Rect area;  ///< In frame 0.
  double pan_x = 0;
  double pan_y = 0;
};

struct Scene {
  std::uint64_t seed = 0;
  Texture texture = Texture::natural;
  Motion motion{};
  std::vector<Sprite> sprites{};
  int letterbox = 0;  ///< Black rows at the top, and at the bottom.
  int noise = 0;      ///< The most by which a sample strays, in 8-bit levels.
  double fade = 0;    ///< Frame n has 1 - n * fade of the luma.
};

/// With a pan of whole pixels and no noise, frames repeat each other's luma exactly.
Image render(const Format& format, const Scene& scene, int frame);

/// Rectangles and speckles of various values, which cover some blocks wholly and others partly.
Samples random_mask(Size size, std::uint64_t seed);

}  // namespace mvfield::test
