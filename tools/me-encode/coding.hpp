// What we decide for x265, as plain data.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "mvfield/geometry.hpp"
#include "mvfield/match.hpp"

namespace mvfield::encode {

/// What x265's preset and tune allow. Every decision stays within them.
struct Rules {
  Size size;  ///< Of the coded picture: the source's, rounded up to `min_unit`.
  int max_unit = 64;
  int min_unit = 8;
  int qp_group = 32;   ///< The side of the smallest square that has a QP of its own.
  int references = 1;  ///< In list 0.
  int b_frames = 0;    ///< In a row.
  bool pyramid = false;
  int key_interval = 250;
  int lookahead = 0;  ///< Frames that the CU-tree looks ahead. 0 turns that off.
  int merge_candidates = 2;
  bool weights = false;
  bool intra_in_b = false;
  double adaptive_strength = 0;  ///< How far texture raises the QP.
  double base_qp = 0;            ///< Of a P frame's block that nothing refers to.
};

inline constexpr int kHighestQp = 51;
inline constexpr int kSearchRange = 1024;

constexpr bool in_range(Vector vector) {
  constexpr int kMost = 4 * kSearchRange;
  return vector.x >= -kMost && vector.x <= kMost && vector.y >= -kMost && vector.y <= kMost;
}

constexpr bool can_be_coded(Weight weight) {
  return weight.scale >= 0 && weight.scale <= INT8_MAX && weight.offset >= INT8_MIN &&
         weight.offset <= INT8_MAX;
}

enum class FrameType : std::uint8_t { key, p, referenced_b, b };

constexpr bool is_b(FrameType type) {
  return type == FrameType::referenced_b || type == FrameType::b;
}

/// A prediction from one reference list.
struct Motion {
  Vector vector;
  std::int8_t reference = -1;  ///< An index into the list, or -1 for none.

  constexpr bool used() const { return reference >= 0; }
  friend constexpr bool operator==(Motion, Motion) = default;
};

/// Motion in each list.
using Prediction = std::array<Motion, 2>;

constexpr bool has_motion(const Prediction& prediction) {
  return prediction[0].used() || prediction[1].used();
}

enum class Kind : std::uint8_t {
  intra,  ///< x265 chooses the direction.
  inter,  ///< The vectors are coded.
  merge,  ///< The motion is a neighbour's.
  skip,   ///< The same, and x265 need not look for a residual.
};

struct Mode {
  Kind kind = Kind::intra;
  Prediction motion{};
  /// For each list, which predictor its vector is coded from. To merge, the first names a
  /// candidate.
  std::array<std::uint8_t, 2> index{};
};

struct Square {
  int x = 0;
  int y = 0;
  int side = 0;

  constexpr Square quadrant(int i) const {
    return {x + i % 2 * side / 2, y + i / 2 * side / 2, side / 2};
  }
  friend constexpr bool operator==(Square, Square) = default;
};

/// A leaf of a quadtree.
struct Unit {
  Square square;
  int qp = 0;
  Mode mode{};
};

/// One frame's decisions.
struct Coding {
  std::int64_t number = 0;  ///< In display order.
  FrameType type = FrameType::key;
  int qp = 0;
  Weight weight;  ///< Of a P frame's first reference.
  /// Trees in raster order, and their leaves in Z order. A quadrant that lies wholly outside the
  /// picture is a leaf too.
  std::vector<Unit> units;
};

}  // namespace mvfield::encode
