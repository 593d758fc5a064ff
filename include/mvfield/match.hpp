// What a search finds for one block. Device code compiles this header too.
#pragma once

#include <cstdint>

#include "mvfield/geometry.hpp"

namespace mvfield {

/// The cost of a rank that no candidate filled.
inline constexpr std::uint64_t kNoCost = UINT64_MAX;

struct Match {
  Vector vector;
  Vector predictor;              ///< The vector's bits are counted from here.
  std::uint64_t distortion = 0;  ///< The metric's plain sum over the block.
  std::uint64_t cost = 0;        ///< distortion + lambda * bits
  friend constexpr bool operator==(const Match&, const Match&) = default;
};

/// A change of brightness: a predicted luma sample p becomes ((p * scale + 32) >> 6) + offset,
/// clipped, as in H.264's explicit weighted prediction.
struct Weight {
  int scale = 64;
  int offset = 0;  ///< At the depth of the search.
  friend constexpr bool operator==(Weight, Weight) = default;
};

}  // namespace mvfield
