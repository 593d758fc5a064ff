// Vectors, rectangles and block grids. Device code compiles this header too.
#pragma once

#include <cstdint>

namespace mvfield {

/// A displacement in quarter pixels. The block at (x, y) of a frame is predicted from
/// (x + vector.x / 4, y + vector.y / 4) of its reference.
struct alignas(4) Vector {
  std::int16_t x = 0;
  std::int16_t y = 0;
  friend constexpr bool operator==(Vector, Vector) = default;
};

struct Size {
  int width = 0;
  int height = 0;
  friend constexpr bool operator==(Size, Size) = default;
};

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  constexpr int right() const { return x + width; }
  constexpr int bottom() const { return y + height; }
  constexpr bool empty() const { return width <= 0 || height <= 0; }
  friend constexpr bool operator==(Rect, Rect) = default;
};

/// The blocks of a picture, or those that a region touches, in raster order.
struct Grid {
  Size picture;
  Size block;
  Size step;  ///< From one block to the next. Less than `block` when blocks overlap.
  int first_column = 0;
  int first_row = 0;
  int columns = 0;
  int rows = 0;

  constexpr int count() const { return columns * rows; }

  /// The samples of a block. One at the right or bottom edge of the picture is smaller.
  constexpr Rect area(int column, int row) const {
    const int x = (first_column + column) * step.width;
    const int y = (first_row + row) * step.height;
    return {x, y, picture.width - x < block.width ? picture.width - x : block.width,
            picture.height - y < block.height ? picture.height - y : block.height};
  }
  constexpr Rect area(int index) const { return area(index % columns, index / columns); }

  friend constexpr bool operator==(const Grid&, const Grid&) = default;
};

}  // namespace mvfield
