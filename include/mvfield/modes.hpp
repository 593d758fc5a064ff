// The choices that define a cost. Device code compiles this header too.
#pragma once

#include <cstdint>

namespace mvfield {

enum class Metric : std::uint8_t {
  sad,   ///< Sum of absolute differences.
  ssd,   ///< Sum of squared differences.
  satd,  ///< Half the absolute sum of the 4x4 Hadamard transforms of the differences.
};

/// How luma is sampled between pixels.
enum class Filter : std::uint8_t { h264, hevc, av1, bilinear };

/// What lies outside the reference picture.
enum class Edge : std::uint8_t {
  extend,    ///< The nearest sample of the picture.
  constant,  ///< One fixed value.
  inside,    ///< Blocks may not leave the picture. Filter taps that do are extended.
};

}  // namespace mvfield
