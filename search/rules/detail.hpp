// A plane's detail: each sample less the mean of the 9x9 round it. Lighting changes that mean and
// little else, so a search for true motion matches detail.
#pragma once

#include "search/rules/shared.hpp"

namespace mvfield::search {

inline constexpr int kDetailReach = 4;

/// `box` is the sum of the 81 samples, and `sides` that of the four next to the centre, which take
/// the edge off noise. Both repeat the plane's edges.
MVFIELD_SHARED int detail_of(int centre, int sides, int box, int level, int depth) {
  const int middle = 1 << (depth - 1);
  const int excess = 41 * centre + 10 * sides - box;
  if (level == 0) return clamp(middle + (excess >> 4), 0, 2 * middle - 1);
  // In a guide's wide block, one bright edge must not outvote a faint texture. A trace of the mean
  // is left for the gradients of a sky.
  const int limit = middle >> 4;
  return middle + clamp(excess >> 5, -limit, limit) + ((box - 81 * middle) >> 10);
}

/// The rows of detail that follow from the first rows of a plane.
MVFIELD_SHARED int rows_of_detail(int rows, int height) {
  return rows == height ? rows : greatest(rows - kDetailReach, 0);
}

}  // namespace mvfield::search
