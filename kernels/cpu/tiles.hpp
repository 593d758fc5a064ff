// The gatherer on a CPU: rectangles of a plane, which may reach beyond it, to and from a buffer.
#pragma once

#include <algorithm>

#include "search/rules/samples.hpp"

namespace mvfield::kernels::cpu {

/// Rows of samples. Who uses them knows how many.
template <class Sample>
struct Rows {
  Sample* data;
  std::ptrdiff_t stride;

  Sample* operator[](int y) const { return data + y * stride; }
  Rows at(int x, int y) const { return {data + y * stride + x, stride}; }
  // NOLINTNEXTLINE(google-explicit-constructor): as a pointer converts to a pointer to const.
  operator Rows<const Sample>() const { return {data, stride}; }
};

template <class Sample>
Rows<const Sample> rows_of(const search::Surface& plane, int x, int y) {
  return {plane.at<Sample>(x, y), plane.stride};
}

inline bool lies_inside(Rect tile, Size plane) {
  return tile.x >= 0 && tile.y >= 0 && tile.right() <= plane.width && tile.bottom() <= plane.height;
}

/// Not inlined, because it is rare and would weigh on the loops that might need it.
template <class Sample>
[[gnu::noinline]] void gather_tile(const search::Surface& plane, search::Outside outside, Rect tile,
                                   Rows<Sample> to) {
  const int left = std::clamp(-tile.x, 0, tile.width);
  const int right = std::clamp(plane.size.width - tile.x, left, tile.width);
  const auto fill = static_cast<Sample>(outside.value);
  for (int y = 0; y < tile.height; ++y) {
    const int row = std::clamp(tile.y + y, 0, plane.size.height - 1);
    if (outside.constant && row != tile.y + y) {
      std::fill_n(to[y], tile.width, fill);
      continue;
    }
    const Sample* from = plane.at<Sample>(0, row);
    std::fill_n(to[y], left, outside.constant ? fill : from[0]);
    if (left < right) std::copy_n(from + (tile.x + left), right - left, to[y] + left);
    std::fill(to[y] + right, to[y] + tile.width,
              outside.constant ? fill : from[plane.size.width - 1]);
  }
}

/// The tile where it lies, if that is inside the plane, and otherwise a copy in `spare`.
template <class Sample>
Rows<const Sample> view_or_gather(const search::Surface& plane, search::Outside outside, Rect tile,
                                  Rows<Sample> spare) {
  if (lies_inside(tile, plane.size)) return rows_of<Sample>(plane, tile.x, tile.y);
  gather_tile(plane, outside, tile, spare);
  return spare;
}

/// Drops the part of the tile that is outside the plane.
template <class Sample>
void scatter_tile(Rows<const Sample> from, Rect tile, Rows<Sample> plane, Size size) {
  const int left = std::max(tile.x, 0);
  const int right = std::min(tile.right(), size.width);
  if (left >= right) return;
  for (int y = std::max(tile.y, 0); y < std::min(tile.bottom(), size.height); ++y) {
    std::copy_n(from[y - tile.y] + (left - tile.x), right - left, plane[y] + left);
  }
}

/// Room for a tile. It is left uninitialised, because the search makes these by the thousand.
template <class Sample, int Width, int Height>
struct TileBuffer {
  alignas(32) Sample samples[Width * Height];

  Rows<Sample> rows() { return {samples, Width}; }
};

}  // namespace mvfield::kernels::cpu
