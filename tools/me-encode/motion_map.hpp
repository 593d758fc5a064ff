// The motion of a frame's units, by place.
#pragma once

#include "tools/me-encode/coding.hpp"

namespace mvfield::encode {

/// The neighbours that HEVC takes motion from.
enum Neighbour : std::uint8_t { kBelowLeft, kLeft, kAboveRight, kAbove, kAboveLeft, kNeighbours };

/// A neighbour that is intra, absent or not yet coded has no motion.
using Surroundings = std::array<Prediction, kNeighbours>;

class MotionMap {
 public:
  explicit MotionMap(const Rules& rules);

  void fill(Square square, const Prediction& prediction);
  const Prediction& at(int x, int y) const { return blocks_[(y >> 3) * columns_ + (x >> 3)]; }
  Surroundings around(Square square) const;

 private:
  int coding_order(int x, int y) const;

  Size size_;
  int tree_;
  int columns_;
  std::vector<Prediction> blocks_;  ///< Of 8x8.
};

}  // namespace mvfield::encode
