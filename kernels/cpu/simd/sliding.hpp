// The kernels that score neighbouring positions at once.
#pragma once

#include "kernels/cpu/loops.hpp"
#include "kernels/cpu/simd/tiles.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// Each 16 bytes of a vector take another row of the tile.
[[gnu::flatten]] inline void slide_tile8(Rows<const std::uint8_t> tile,
                                         Rows<const std::uint8_t> strip, int rows,
                                         std::uint16_t* sums) {
  constexpr int kDown = kWideBytes / 16;
  Wide quads[8 / kDown][2];
  for (int y = 0; y < 8; y += kDown) {
    const Wide own = load_pieces<Wide, 8>([&](int i) { return tile[y + i / 2]; });
    quads[y / kDown][0] = look_up(own, dwords<Wide>(0x03020100));
    quads[y / kDown][1] = look_up(own, dwords<Wide>(0x07060504));
  }
  for (int row = 0; row < rows; ++row, sums += kSlide) {
    Wide sum{};
    for (int y = 0; y < 8; y += kDown) {
      const Wide samples = load_pieces<Wide, 16>([&](int i) { return strip[row + y + i]; });
      sum = add16(sum, add16(slide<0>(samples, quads[y / kDown][0]),
                             slide<4>(samples, quads[y / kDown][1])));
    }
    store(sums, adds_u16(load<V16>(sums), fold_adds_u16(sum)));
  }
}

/// One vector for each position, then a transposing sum of all eight.
[[gnu::flatten]] inline void slide_tile16(Rows<const std::uint16_t> tile,
                                          Rows<const std::uint16_t> strip, int rows,
                                          std::uint16_t* sums) {
  constexpr int kDown = kWideBytes / 16;
  const auto rows_from = [&](Rows<const std::uint16_t> top) {
    return load_pieces<Wide, 16>([&](int i) { return top[i]; });
  };
  Wide own[8 / kDown];
  for (int y = 0; y < 8; y += kDown) own[y / kDown] = rows_from(tile.at(0, y));
  for (int row = 0; row < rows; ++row, sums += kSlide) {
    Wide at[kSlide] = {};
    for (int x = 0; x < kSlide; ++x) {
      for (int y = 0; y < 8; y += kDown) {
        at[x] = add16(at[x], abs16(sub16(rows_from(strip.at(x, row + y)), own[y / kDown])));
      }
    }
    for (int i = 0; i < kSlide; i += 2) {
      at[i] = adds_u16(zip_low16(at[i], at[i + 1]), zip_high16(at[i], at[i + 1]));
    }
    for (int i = 0; i < kSlide; i += 4) {
      at[i] = adds_u16(zip_low32(at[i], at[i + 2]), zip_high32(at[i], at[i + 2]));
    }
    const Wide sum = adds_u16(zip_low64(at[0], at[4]), zip_high64(at[0], at[4]));
    store(sums, adds_u16(load<V16>(sums), fold_adds_u16(sum)));
  }
}

/// A vector holds both halves of rows y and y + 8, so each serves up to four rows of positions.
[[gnu::flatten]] inline void slide_cluster(Rows<const std::uint8_t> block,
                                           Rows<const std::uint8_t> strip, ClusterSums* sums) {
  const V64 halves =
      twice(join(pattern<V16, std::uint32_t>(0x03020100, 0x03020100, 0x07060504, 0x07060504),
                 pattern<V16, std::uint32_t>(0x0b0a0908, 0x0b0a0908, 0x0f0e0d0c, 0x0f0e0d0c)));
  V64 own[8];
  for (int y = 0; y < 8; ++y) {
    own[y] = look_up(join(twice(load<V16>(block[y])), twice(load<V16>(block[y + 8]))), halves);
  }
  V64 by_row[4] = {};
#pragma GCC unroll 16
  for (int y = 0; y < 8 + 3; ++y) {
    const V64 samples =
        load_pieces<V64, 16>([&](int i) { return strip[y + i / 2 * 8] + i % 2 * 8; });
    for (int row = std::max(y - 7, 0); row <= std::min(y, 3); ++row) {
      by_row[row] = add16(by_row[row], slide_two_quads(samples, own[y - row]));
    }
  }
  const auto two_rows = [&](V64 upper, V64 lower) {
    return fold_adds_u16(add16(zip_low64(upper, lower), zip_high64(upper, lower)));
  };
  store(sums, join(two_rows(by_row[0], by_row[1]), two_rows(by_row[2], by_row[3])));
}

/// Adds the SADs of some whole quads of columns at sizeof(V) positions. A second load, eight bytes
/// on, fills the gaps that the first leaves. A 16-bit lane holds four columns of 64 rows.
template <class V>
void slide_run(Rows<const std::uint8_t> block, Rows<const std::uint8_t> strip, Size size,
               int halves, std::uint32_t* sums) {
  for (int x = 0; x < size.width; x += 4) {
    for (int half = 0; half < halves; ++half) {
      V sum{};
      for (int y = 0; y < size.height; ++y) {
        sum = add16(sum, slide<0>(load<V>(strip[y] + x + half * kSlide),
                                  dwords<V>(load_dword(block[y] + x))));
      }
      std::uint16_t parts[sizeof(V) / 16][kSlide];
      store(parts, sum);
      for (std::uint32_t* to = sums + std::ptrdiff_t{half} * kSlide; const auto& part : parts) {
        store(to, add32(load<V32>(to), widen_u16(load<V16>(part))));
        to += 16;
      }
    }
  }
}

template <class V>
void slide_runs(Rows<const std::uint8_t> block, Rows<const std::uint8_t> strip, Size size,
                int count, std::uint32_t* sums) {
  int first = 0;
  for (; first + int{sizeof(V)} <= count; first += sizeof(V)) {
    slide_run<V>(block, strip.at(first, 0), size, 2, sums + first);
  }
  if constexpr (sizeof(V) > 16) {
    slide_runs<HalfOf<V>>(block, strip.at(first, 0), size, count - first, sums + first);
  } else if (first < count) {
    slide_run<V>(block, strip.at(first, 0), size, 1, sums + first);
  }
}

inline void sliding_sad8(Rows<const std::uint8_t> block, Rows<const std::uint8_t> strip, Size size,
                         int count, std::uint32_t* sums) {
  const int whole = size.width & -4;
  Loops<std::uint8_t>::sliding_sad(block.at(whole, 0), strip.at(whole, 0),
                                   {size.width - whole, whole < size.width ? size.height : 0},
                                   count, sums);
  slide_runs<Wide>(block, strip, {whole, size.height}, count, sums);
}

/// The top 8 bits of four samples, in every 32 bits.
template <class V, class Sample>
V thumbnail_row(const Sample* row, int shift) {
  if constexpr (sizeof(Sample) == 1) return dwords<V>(load_dword(row));
  return dwords<V>(Lanes<std::uint32_t, 16>(pack_u8(right_u16(load8(row), shift), V16{}))[0]);
}

/// The same of samples 0 to 15 and 8 to 23, of a row and then of the one `band` rows lower.
template <class V, class Sample>
V probed_rows(Rows<const Sample> top, int band, int shift) {
  if constexpr (sizeof(Sample) == 1) {
    return load_pieces<V, 16>([&](int i) { return top[i / 2 * band] + i % 2 * 8; });
  } else {
    const auto from = [&](int x) {
      return right_u16(load_pieces<V, 32>([&](int i) { return top[i * band] + x; }), shift);
    };
    return pack_u8(from(0), from(8));
  }
}

/// A lane keeps its column's least SAD, with the row in the four bits below it.
template <class Sample>
[[gnu::flatten]] std::uint32_t probe(Rows<const Sample> thumbnail, Rows<const Sample> tile,
                                     int shift) {
  using V = VectorOf<std::max(kWideBytes, 32)>;
  constexpr int kBand = search::kProbeSide * 32 / sizeof(V);
  const auto own = four_of<V>([&](int y) { return thumbnail_row<V>(thumbnail[y], shift); });
  V rows[4];
  for (int y = 0; y < 3; ++y) rows[y] = probed_rows<V>(tile.at(0, y), kBand, shift);
  V least = words<V>(-1);
  const V64 first_rows = join(V32{}, words<V32>(kBand));
  V row_number = load<V>(&first_rows);
#pragma GCC unroll 4
  for (int row = 0; row < kBand; ++row) {
    rows[3] = probed_rows<V>(tile.at(0, row + 3), kBand, shift);
    const V sum = sum16(four_of<V>([&](int y) { return slide<0>(rows[y], own.at[y]); }));
    least = min_u16(least, left16(sum, 4) | row_number);
    row_number = add16(row_number, words<V>(1));
    for (int y = 0; y < 3; ++y) rows[y] = rows[y + 1];
  }
  const V32 columns = fold<32>(least, [](auto a, auto b) { return min_u16(a, b); });
  const std::uint32_t left = least_word_and_place(low_half(columns));
  const std::uint32_t right = least_word_and_place(high_half(columns));
  return std::min((left & 0xffff) << 4 | left >> 16, (right & 0xffff) << 4 | 8 | right >> 16);
}

inline void add_sliding(InstructionSet& set) {
  set.table.shallow.sliding_sad = sliding_sad8;
  set.table.shallow.probe = probe<std::uint8_t>;
  set.table.deep.probe = probe<std::uint16_t>;
  set.tuned.shallow.slide_tile = slide_tile8;
  set.tuned.deep.slide_tile = slide_tile16;
  if constexpr (kWideBytes == 64) set.tuned.shallow.slide_cluster = slide_cluster;
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
