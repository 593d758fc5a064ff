// What we decide for x265, as plain data.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "mvfield/geometry.hpp"
#include "mvfield/match.hpp"

namespace mvfield::encode {

/// How hard we look for a good decision.
struct Effort {
  int weighed_merges = 1;  ///< How many of the best by SAD have their residuals priced.
  int p_references = 2;    ///< How many of a list are searched. The rest serve only for merging.
  int b_references = 1;
  int polishes = 1;    ///< Rounds of quarter-pixel steps.
  bool joint = false;  ///< Whether the vectors of a bi-prediction are fitted to each other.
  int filter_neighbours = 0;
  bool exact_quarters = false;  ///< Whether predictions are HEVC's own.
  float haste = 1;              ///< Scales the costs below which a square is left as it is.
};

/// Rates are in bits a second, and 0 sets none.
struct RateTarget {
  double mean = 0;
  double most = 0;
  double buffer = 0;          ///< In bits.
  double initial_fill = 0.9;  ///< As a fraction of that.
};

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
  bool rectangles = false;
  int adaptive_mode = 0;            ///< As x265's aq-mode.
  double adaptive_strength = 0;     ///< How far texture raises the QP.
  double propagation_strength = 2;  ///< Steps of QP for each doubling of what depends on a block.
  double base_qp = 0;               ///< Of a P frame's block that nothing refers to.
  Effort effort{};
  RateTarget rate{};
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

/// How a unit is cut into parts with a motion each, in x265's order.
enum class Shape : std::uint8_t { whole, wide_halves, tall_halves };

struct Square {
  int x = 0;
  int y = 0;
  int side = 0;

  constexpr Square quadrant(int i) const {
    return {x + i % 2 * side / 2, y + i / 2 * side / 2, side / 2};
  }
  constexpr Rect part(Shape shape = Shape::whole, int i = 0) const {
    if (shape == Shape::wide_halves) return {x, y + i * side / 2, side, side / 2};
    return shape == Shape::whole ? Rect{x, y, side, side}
                                 : Rect{x + i * side / 2, y, side / 2, side};
  }
  friend constexpr bool operator==(Square, Square) = default;
};

/// A leaf of a quadtree.
struct Unit {
  Square square;
  int qp = 0;
  Mode mode{};
  Shape shape = Shape::whole;
  Mode second{};  ///< Of the lower or right half.

  constexpr int parts() const { return shape == Shape::whole ? 1 : 2; }
  constexpr const Mode& mode_of(int part) const { return part == 0 ? mode : second; }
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
