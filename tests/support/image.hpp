// Samples as plain numbers, apart from how they lie in memory.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "mvfield/picture.hpp"

namespace mvfield::test {

struct Samples {
  Size size;
  std::vector<int> values;

  Samples() = default;
  explicit Samples(Size extent, int value = 0)
      : size(extent), values(static_cast<std::size_t>(extent.width) * extent.height, value) {}

  int& at(int x, int y) { return values[static_cast<std::size_t>(y) * size.width + x]; }
  int at(int x, int y) const { return values[static_cast<std::size_t>(y) * size.width + x]; }

  /// Sets the part of `area` that is inside.
  void fill(Rect area, int value) {
    for (int y = area.y < 0 ? 0 : area.y; y < area.bottom() && y < size.height; ++y) {
      for (int x = area.x < 0 ? 0 : area.x; x < area.right() && x < size.width; ++x) {
        at(x, y) = value;
      }
    }
  }

  friend bool operator==(const Samples&, const Samples&) = default;
};

struct Image {
  Format format;
  std::array<Samples, 3> planes;  ///< Y, Cb, Cr.
  Samples mask;                   ///< Empty, or the size of the luma.

  explicit Image(const Format& of, int value = 0)
      : format(of),
        planes{Samples(of.size, value), Samples(of.chroma_size(), value),
               Samples(of.chroma_size(), value)} {}

  Samples& luma() { return planes[0]; }
  const Samples& luma() const { return planes[0]; }
  int peak() const { return (1 << format.depth) - 1; }
};

}  // namespace mvfield::test
