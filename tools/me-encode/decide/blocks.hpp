// The samples of one block. The sides are constants, so that the compiler vectorises each loop.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "io/video/image.hpp"

namespace mvfield::encode {

template <int Width, int Height = Width>
struct alignas(16) Samples : std::array<std::uint8_t, std::size_t{Width} * Height> {
  std::uint8_t* row(int y) { return &(*this)[y * Width]; }
  const std::uint8_t* row(int y) const { return &(*this)[y * Width]; }
};

inline void average(const std::uint8_t* __restrict first, const std::uint8_t* __restrict second,
                    std::uint8_t* __restrict to, int count) {
  for (int i = 0; i < count; ++i) to[i] = (first[i] + second[i] + 1) >> 1;
}

template <int Width, int Height>
void average(const Samples<Width, Height>& first, const Samples<Width, Height>& second,
             Samples<Width, Height>& to) {
  average(first.data(), second.data(), to.data(), Width * Height);
}

template <int Width, int Height>
int sad(const Samples<Width, Height>& first, const Samples<Width, Height>& second) {
  int sum = 0;
  for (int i = 0; i < Width * Height; ++i) sum += std::abs(first[i] - second[i]);
  return sum;
}

template <int Width, int Height>
void load(PlaneView plane, int x, int y, Samples<Width, Height>& to) {
  for (int row = 0; row < Height; ++row) {
    std::memcpy(to.row(row), io::row_of<std::uint8_t>(plane, y + row) + x, Width);
  }
}

/// Stands for HEVC's 35 intra modes with three: from above, from the left, and a blend of both.
/// Returns the SAD of the best, which it leaves in `to`.
template <int Side>
int predict_intra(PlaneView plane, int x, int y, const Samples<Side>& current, Samples<Side>& to) {
  // At the picture's edge, the block's own first row or column takes the neighbour's place.
  const std::uint8_t* above = io::row_of<std::uint8_t>(plane, std::max(y - 1, 0)) + x;
  std::array<Samples<Side>, 3> modes;
  for (int row = 0; row < Side; ++row) {
    const std::uint8_t left = io::row_of<std::uint8_t>(plane, y + row)[std::max(x - 1, 0)];
    std::memcpy(modes[0].row(row), above, Side);
    std::memset(modes[1].row(row), left, Side);
  }
  average(modes[0], modes[1], modes[2]);
  const std::array sads{sad(current, modes[0]), sad(current, modes[1]), sad(current, modes[2])};
  const auto best = std::ranges::min_element(sads);
  to = modes[best - sads.begin()];
  return *best;
}

/// The luma at a size that covers the image, with its edges extended, and its first sample
/// `border` in. It has 8 bits, which are enough to decide by.
io::Image copy_luma(const io::Image& image, Size size, io::BufferPool& pool, int border = 0);

}  // namespace mvfield::encode
