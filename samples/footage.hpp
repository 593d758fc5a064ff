// The same footage in C++ terms.
#pragma once

#include <cmath>
#include <cstdint>
#include <mvfield/mvfield.hpp>
#include <vector>

#include "footage.h"

inline constexpr mvfield::Size kSize{kWidth, kHeight};
inline constexpr mvfield::Vector kPan{kPanX, kPanY};

using Luma = std::vector<std::uint8_t>;

inline Luma film(int frame) {
  Luma luma(std::size_t{kWidth} * kHeight);
  decode(frame, luma.data());
  return luma;
}

inline mvfield::PictureView view_of(const Luma& luma) {
  return {.planes = {{{.data = luma.data(), .stride = kSize.width}}}};
}
