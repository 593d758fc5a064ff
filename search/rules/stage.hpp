// The plain data of a plan. Every back end reads these, and none knows a method or a preset.
#pragma once

#include "mvfield/modes.hpp"
#include "search/rules/vectors.hpp"

namespace mvfield::search {

inline constexpr int kMaxLevels = 5;
inline constexpr int kMaxSteps = 21;
inline constexpr int kMaxBatch = 8;        ///< The most candidates that a step offers at once.
inline constexpr int kMostCaution = 2047;  ///< The most that Stage::caution adds to lambda.
inline constexpr int kTaps = 8;
inline constexpr int kTapsBefore =
    3;  ///< Samples that a filter may read left of a block, or above.
inline constexpr int kTapsAfter = 4;

/// A separable filter. The taps of a position add up to 64.
struct FilterBank {
  std::int8_t taps[2][4][kTaps];  ///< By (the block's side is 4 or less), then by quarter.
  int first_bias;                 ///< Added to the horizontal sum,
  int first_shift;                ///< which is then shifted by this.
};

/// What all stages of a plan have in common.
struct Rules {
  Size picture;
  int depth;
  Edge edge;
  int edge_value;
  Filter filter;
  FilterBank bank;  ///< For every filter but H.264's, which is not separable.
  int chroma_shift_x;
  int chroma_shift_y;

  MVFIELD_SHARED int peak() const { return (1 << depth) - 1; }
};

/// How a picture is cut into blocks, at one level of the pyramid.
struct Shape {
  int level;
  Size block;
  Size step;
  friend constexpr bool operator==(const Shape&, const Shape&) = default;
};

/// Takes a column or row of one grid to that of another which lies under its centre.
struct Mapping {
  int scale;  ///< Both are in 65536ths.
  int bias;

  MVFIELD_SHARED int operator()(int index) const { return (index * scale + bias) >> 16; }
};

/// A field that an earlier stage finished.
struct Source {
  int slot = -1;  ///< Where it starts in the job's matches. Negative if there is none.
  Shape shape{};
  Mapping column{};
  Mapping row{};
};

enum class StepKind : std::uint8_t {
  /// The predictor, its three neighbours, the prior vector and zero. Two offsets, if it has them,
  /// give the last two as for `around`.
  near,
  around,  ///< The vectors of the prior field at the offsets, counted in its blocks.
  hints,   ///< The caller's hints for the block, kMaxBatch at a time.
  walk,    ///< The pattern, again and again until the centre wins.
  shrink,  ///< The pattern, at half the stride each time.
  settle,  ///< The pattern, at half the stride each time that the centre wins.
  rings,   ///< The pattern at 1, 2, 3... times the stride, all round the anchor.
  window,  ///< Every whole pixel from offsets[0] to offsets[1].
  probe,   ///< The vector that a CoarseProbe finds from each of the offsets.
};

/// A condition on how far the best vector lies from the anchor.
enum class When : std::uint8_t { always, moved, within_a_pixel, beyond_a_pixel };

struct Step {
  Vector offsets[kMaxBatch];
  /// Early termination: a step that terminates ends the block's search unless the best cost is
  /// above threshold + relative_threshold * (the neighbours' cost) / 16.
  std::uint64_t threshold;
  int repeats;
  std::int16_t relative_threshold;
  std::int16_t stride;  ///< Quarter pixels in one unit of the offsets.
  std::uint8_t count;
  std::uint8_t precision;
  StepKind kind;
  When when;
  bool terminates;
  bool anchors;  ///< The best vector becomes the anchor before this step runs.
};

enum class StageKind : std::uint8_t {
  steps,       ///< Runs the steps for each block.
  exhaustive,  ///< Scans the block's whole window.
  ranking,     ///< Keeps the best `ranks` of the vectors around the prior one.
  joint,       ///< Runs the steps on one vector of a bi-prediction.
  intra,       ///< Predicts each block from its own frame.
  weigh,       ///< Estimates the job's weight, and writes no field.
};

enum class PredictorRule : std::uint8_t { median, inherited };

struct Stage {
  StageKind kind;
  Shape shape;
  Size patch;     ///< In blocks.
  Window limits;  ///< At this level, at this precision.
  int precision;

  Metric metric;
  bool chroma;
  bool on_detail;  ///< It matches the frames' detail, on which a weight has no effect.
  bool narrow;     ///< Every cost is below 2^31, whatever lambda a block is given.
  int lambda;      ///< As stated for 8-bit SAD.
  /// Lambda rises by this many 4096ths of the prior match's distortion. Where that is noise, so are
  /// small gains, and a block had better stay with its neighbours.
  int caution;
  PredictorRule predictor;
  bool coupled;  ///< A vector also pays for differing from three more neighbours: see Rate.

  int slot;  ///< Where the results go in the job's matches.
  Source prior;
  bool resumes;  ///< The prior field has the same blocks and distortions: its match is the start.
  bool seeding;  ///< It only finds predictors for exhaustive stages. See Job::seeded.
  bool prior_is_seeding;

  Source main;     ///< Maps blocks to the caller's predictors and lambdas. No slot: it has none.
  int hint_table;  ///< Where its blocks start in Job::hint_starts. Negative: it takes no hints.

  /// Exhaustive: only candidates that come after this field's count. Ranking: the first of `ranks`
  /// fields of more candidates. Joint: the other vector. Negative if there is none.
  int other_slot;
  int ranks;
  int side;  ///< Joint: which reference is searched.
  /// Exhaustive: this stage and the next tree_stages - 1 are the shapes of a tree, with one
  /// predictor and lambda for a tree. A back end may run them as one, by summing distortions.
  int tree_stages;

  int probe_level;
  int step_count;
  Step steps[kMaxSteps];
};

inline constexpr int kTreeSide = 64;
inline constexpr int kTreeShapes = 10;

/// 64x64, 64x32, 32x64, 32x32 and so on down to 8x8.
MVFIELD_SHARED Size tree_shape(int index) {
  const int side = kTreeSide >> (index / 3);
  return {index % 3 == 2 ? side / 2 : side, index % 3 == 1 ? side / 2 : side};
}

/// The tree_shape() of a tree's root, which is 64, 32 or 16 pixels a side.
MVFIELD_SHARED int root_shape(int side) { return side == kTreeSide ? 0 : (side == 32 ? 3 : 6); }

/// Each level of the pyramid is half the one before, rounded up.
MVFIELD_SHARED Size level_size(Size picture, int level) {
  return {((picture.width - 1) >> level) + 1, ((picture.height - 1) >> level) + 1};
}

MVFIELD_SHARED int blocks_along(int length, int block, int step) {
  return divide_up(greatest(length - block, 0), step) + 1;
}

/// The blocks of a shape that a region of the full-size picture touches.
MVFIELD_SHARED Grid grid_of(Size picture, const Shape& shape, Rect region) {
  const Size size = level_size(picture, shape.level);
  const int last_column = blocks_along(size.width, shape.block.width, shape.step.width) - 1;
  const int last_row = blocks_along(size.height, shape.block.height, shape.step.height) - 1;
  const int left = least((region.x >> shape.level) / shape.step.width, last_column);
  const int top = least((region.y >> shape.level) / shape.step.height, last_row);
  const int right = least(((region.right() - 1) >> shape.level) / shape.step.width, last_column);
  const int bottom = least(((region.bottom() - 1) >> shape.level) / shape.step.height, last_row);
  return {size, shape.block, shape.step, left, top, right - left + 1, bottom - top + 1};
}

MVFIELD_SHARED Grid grid_of(Size picture, const Shape& shape) {
  return grid_of(picture, shape, {0, 0, picture.width, picture.height});
}

/// A block of a grid, counted from the grid's first.
struct BlockPos {
  int column;
  int row;
};

MVFIELD_SHARED Size patch_counts(const Grid& grid, Size patch) {
  return {divide_up(grid.columns, patch.width), divide_up(grid.rows, patch.height)};
}

/// The blocks of one patch.
MVFIELD_SHARED Rect patch_at(const Grid& grid, Size patch, int column, int row) {
  const int x = column * patch.width;
  const int y = row * patch.height;
  return {x, y, least(patch.width, grid.columns - x), least(patch.height, grid.rows - y)};
}

/// The vectors that a block may take.
MVFIELD_SHARED Window limits_of(const Window& limits, Edge edge, Size picture, Rect area) {
  if (edge != Edge::inside) return limits;
  return limits.cut(-area.x * kWholePixel, -area.y * kWholePixel,
                    (picture.width - area.right()) * kWholePixel,
                    (picture.height - area.bottom()) * kWholePixel);
}

}  // namespace mvfield::search
