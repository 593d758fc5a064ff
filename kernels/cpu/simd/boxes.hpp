// BoxKernels.
#pragma once

#include "kernels/cpu/simd/operations.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// The sums of four samples from each of 16 positions.
inline V32 sums_across(const std::uint8_t* at) {
  return slide<0>(join(load<V16>(at), load<V16>(at + 8)), V32{});
}

inline V32 sums_across(const std::uint16_t* at) {
  return add16(add16(load<V32>(at), load<V32>(at + 1)),
               add16(load<V32>(at + 2), load<V32>(at + 3)));
}

/// Turns two rows of 16 positions into one half of four cells.
inline void store_half_cells(V32 upper, V32 lower, std::ptrdiff_t half, CellSums* cells,
                             std::ptrdiff_t pitch) {
  const V32 even = zip_low64(upper, lower);
  const V32 odd = zip_high64(upper, lower);
  store(cells[0].at + 8 * half, low_half(even));
  store(cells[pitch].at + 8 * half, low_half(odd));
  store(cells[2 * pitch].at + 8 * half, high_half(even));
  store(cells[3 * pitch].at + 8 * half, high_half(odd));
}

template <class Sample>
[[gnu::flatten]] void sum_small(Rows<const Sample> strip, int rows, CellSums* small,
                                std::ptrdiff_t pitch) {
  // Each of `pairs` is the sum of a row and the next.
  V32 last = sums_across(strip[2]);
  V32 pairs[] = {add16(sums_across(strip[0]), sums_across(strip[1])),
                 add16(sums_across(strip[1]), last)};
  const auto next_box = [&](int y) {
    const V32 row = sums_across(strip[y + 3]);
    prefetch(strip[y + 3], 64);
    const V32 pair = add16(last, row);
    const V32 box = add16(pairs[y & 1], pair);
    pairs[y & 1] = pair;
    last = row;
    return box;
  };
  for (int row = 0; row < rows; ++row, strip = strip.at(0, 4)) {
    for (int half = 0; half < 2; ++half) {
      const V32 upper = next_box(2 * half);
      store_half_cells(upper, next_box(2 * half + 1), half, small + row, pitch);
    }
  }
}

/// Stores would wait for these one after another. The small sums are made sooner, so further ahead.
inline void prefetch_cells(const Cells& cells, std::ptrdiff_t cell, std::ptrdiff_t pitch) {
  constexpr std::ptrdiff_t kBytes = sizeof(CellSums);
  for (const int line : {0, 64, 128}) {
    prefetch(cells.large, cell * kBytes + line);
    prefetch(cells.small, (cell + 4 * pitch) * kBytes + line);
  }
  prefetch(cells.least, 2 * cell);
  prefetch(cells.greatest, 2 * cell);
}

[[gnu::flatten]] inline void sum_large(const Cells& first, Size count, std::ptrdiff_t pitch) {
  const Cells cells = first;
  const auto across = [&](std::ptrdiff_t i) {
    return add16(load<V32>(cells.small + i), load<V32>(cells.small + i + pitch));
  };
  for (std::ptrdiff_t top = 0; top < count.width * pitch; top += pitch) {
    prefetch_cells(cells, top + 4 * pitch, pitch);
    V32 upper = across(top);
    for (std::ptrdiff_t i = top; i < top + count.height; ++i) {
      const V32 lower = across(i + 1);
      const V32 sums = add16(upper, lower);
      store(cells.large + i, sums);
      cells.least[i] = static_cast<std::uint16_t>(least_word(sums));
      cells.greatest[i] =
          static_cast<std::uint16_t>(~least_word(~max_u16(low_half(sums), high_half(sums))));
      upper = lower;
    }
  }
}

inline void add_boxes(InstructionSet& set) {
  set.tuned.shallow.boxes = {sum_small<std::uint8_t>, sum_large};
  set.tuned.deep.boxes = {sum_small<std::uint16_t>, sum_large};
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
