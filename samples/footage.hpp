// Stands in for a decoder: a camera pans over a landscape.
#pragma once

#include <cmath>
#include <cstdint>
#include <mvfield/mvfield.hpp>
#include <vector>

inline constexpr mvfield::Size kSize{640, 360};

/// From each frame to the one before, in quarter pixels.
inline constexpr mvfield::Vector kPan{21, -12};

using Luma = std::vector<std::uint8_t>;

inline Luma film(int frame) {
  Luma luma;
  for (int row = 0; row < kSize.height; ++row) {
    for (int column = 0; column < kSize.width; ++column) {
      const double x = column + frame * kPan.x / 4.0;
      const double y = row + frame * kPan.y / 4.0;
      luma.push_back(static_cast<std::uint8_t>(128 + 50 * std::sin(x / 7 + 3 * std::sin(y / 23)) +
                                               50 * std::sin(y / 5 + 4 * std::sin(x / 31))));
    }
  }
  return luma;
}

inline mvfield::PictureView view_of(const Luma& luma) {
  return {.planes = {{{.data = luma.data(), .stride = kSize.width}}}};
}
