// Where the blocks and patches of a stage lie.
#pragma once

#include "search/stage.hpp"

namespace mvfield::search {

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
struct Cell {
  int column;
  int row;
};

MVFIELD_SHARED Size patch_counts(const Grid& grid, Size patch) {
  return {divide_up(grid.columns, patch.width), divide_up(grid.rows, patch.height)};
}

/// The cells of one patch.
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
