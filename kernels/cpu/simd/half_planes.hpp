// A tile of H.264's half-pixel planes. The centre plane filters the unrounded horizontal sums
// vertically, so a strip of those is kept.
#pragma once

#include "kernels/cpu/loops.hpp"
#include "kernels/cpu/simd/operations.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

inline constexpr int kSumRows = kHalfTile.height + 5;

inline Wide byte_pair(int first, int second) { return words<Wide>((first & 0xff) | second * 256); }

/// Six taps on interleaved bytes: samples 0 and 1, 2 and 3, 4 and 5.
inline Wide six_taps(Wide first, Wide middle, Wide last) {
  return add16(add16(dot_u8_i8(first, byte_pair(1, -5)), dot_u8_i8(last, byte_pair(-5, 1))),
               dot_u8_i8(middle, byte_pair(20, 20)));
}

/// The horizontal sums at the first eight samples of each 16 in a vector that starts at `at`.
inline Wide taps_across(const std::uint8_t* at) {
  const Wide pairs = pattern<Wide, std::uint8_t>(0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8);
  const Wide row = load<Wide>(at - 2);
  return six_taps(look_up(row, pairs), look_up(row, add8(pairs, bytes<Wide>(2))),
                  look_up(row, add8(pairs, bytes<Wide>(4))));
}

/// (sum + half) >> shift of two vectors, as bytes.
template <int Shift>
Wide to_bytes(Wide low, Wide high) {
  const Wide factor = words<Wide>(1 << (15 - Shift));
  return pack_u8(mul_q15(low, factor), mul_q15(high, factor));
}

/// (a - 5b + 20c) >> 4 within 16 bits. Where the one saturating add saturates, the sample clips
/// anyway.
inline Wide centre_sixteenth(const Wide* sums) {
  const Wide a = add16(sums[0], sums[5]);
  const Wide b = add16(sums[1], sums[4]);
  const Wide c = add16(sums[2], sums[3]);
  const Wide inner = sub16(right_i16(sub16(a, b), 2), b);
  return add16(right_i16(adds_i16(inner, c), 2), c);
}

struct Zipped {
  Wide upper;
  Wide low;
  Wide high;
};

/// The whole and the vertical plane of a strip one vector wide. Even and odd rows go separately, so
/// that each interleaved pair of rows serves three outputs.
inline void down_strip(Rows<const std::uint8_t> from, Rows<std::uint8_t> to,
                       std::ptrdiff_t plane_step) {
#pragma GCC unroll 1
  for (int parity = 0; parity < 2; ++parity) {
    Rows<const std::uint8_t> in = from.at(0, parity - 2);
    Rows<std::uint8_t> out = to.at(0, parity);
    const auto two_rows = [&] {
      const Wide upper = load<Wide>(in[0]);
      const Wide lower = load<Wide>(in[1]);
      in = in.at(0, 2);
      return Zipped{upper, zip_low8(upper, lower), zip_high8(upper, lower)};
    };
    Zipped first = two_rows();
    Zipped middle = two_rows();
#pragma GCC unroll 8
    for (int y = 0; y < kHalfTile.height; y += 2, out = out.at(0, 2)) {
      // Left to itself, GCC works out every row's address first, and keeps them on the stack.
      pin(in.data);
      pin(out.data);
      const Zipped last = two_rows();
      store(out[0], middle.upper);
      store(out[0] + 2 * plane_step, to_bytes<5>(six_taps(first.low, middle.low, last.low),
                                                 six_taps(first.high, middle.high, last.high)));
      first = middle;
      middle = last;
    }
  }
}

/// The cache is too large to stay in a processor's first, and stores would wait there in turn.
inline void prefetch_two_planes(const void* row, std::ptrdiff_t plane_bytes) {
  prefetch(row, 0);
  prefetch(row, 2 * plane_bytes);
}

inline void across_strip(Rows<const std::uint8_t> from, Rows<std::uint8_t> to,
                         std::ptrdiff_t plane_step, bool starts_lines) {
  Wide low[kSumRows];
  Wide high[kSumRows];
  for (int i = 0; i < kSumRows; ++i) {
    low[i] = taps_across(from[i - 2]);
    high[i] = taps_across(from[i - 2] + 8);
    prefetch_far(from[i - 2], kHalfTile.height * from.stride);
    if (starts_lines && i < kHalfTile.height) prefetch_two_planes(to[i] + plane_step, plane_step);
  }
  for (int y = 0; y < kHalfTile.height; ++y) {
    store(to[y] + plane_step, to_bytes<5>(low[y + 2], high[y + 2]));
    store(to[y] + 3 * plane_step,
          to_bytes<6>(centre_sixteenth(low + y), centre_sixteenth(high + y)));
    if (starts_lines) prefetch_two_planes(to[y], plane_step);
  }
}

[[gnu::flatten]] inline void half_planes8(Rows<const std::uint8_t> from, Rows<std::uint8_t> to,
                                          std::ptrdiff_t plane_step, int /*peak*/) {
  for (int x = 0; x < kHalfTile.width; x += kWideBytes) {
    across_strip(from.at(x, 0), to.at(x, 0), plane_step, x == 0);
    down_strip(from.at(x, 0), to.at(x, 0), plane_step);
  }
}

/// A sum of 10-bit samples spans 53,196 values. Less this, it fits a signed lane.
inline constexpr int kBias = 16384;

inline Wide biased_taps(const std::uint16_t* at, std::ptrdiff_t step) {
  const auto pair = [&](int i) {
    return add16(load<Wide>(at - i * step), load<Wide>(at + (i + 1) * step));
  };
  const Wide inner = sub16(left16(pair(0), 2), pair(1));
  return add16(mul16(inner, words<Wide>(5)), sub16(pair(2), words<Wide>(kBias)));
}

inline Wide round_biased(Wide sums, Wide peak) {
  const Wide rounded = add16(mul_q15(sums, words<Wide>(1024)), words<Wide>(kBias / 32));
  return min_i16(max_i16(rounded, Wide{}), peak);
}

inline Wide word_pair(int first, int second) {
  return dwords<Wide>((first & 0xffff) | second * 65536);
}

/// `pairs[i]` interleaves rows i and i + 1 of the biased sums.
inline Wide centre_from(const Wide* pairs) {
  const Wide sum =
      add32(add32(dot_i16(pairs[0], word_pair(1, -5)), dot_i16(pairs[2], word_pair(20, 20))),
            add32(dot_i16(pairs[4], word_pair(-5, 1)), dwords<Wide>(32 * kBias + 512)));
  return right_i32(sum, 10);
}

inline void strip10(Rows<const std::uint16_t> from, Rows<std::uint16_t> to,
                    std::ptrdiff_t plane_step, Wide peak, bool starts_lines) {
  Wide sums[kSumRows];
  Wide low[kSumRows - 1];
  Wide high[kSumRows - 1];
  for (int i = 0; i < kSumRows; ++i) {
    sums[i] = biased_taps(from[i - 2], 1);
    prefetch_far(from[i - 2], 2 * from.stride * kHalfTile.height);
    if (starts_lines && i < kHalfTile.height) {
      prefetch_two_planes(to[i], 2 * plane_step);
      prefetch_two_planes(to[i] + plane_step, 2 * plane_step);
    }
  }
  for (int i = 0; i + 1 < kSumRows; ++i) {
    low[i] = zip_low16(sums[i], sums[i + 1]);
    high[i] = zip_high16(sums[i], sums[i + 1]);
  }
  for (int y = 0; y < kHalfTile.height; ++y) {
    store(to[y], load<Wide>(from[y]));
    store(to[y] + plane_step, round_biased(sums[y + 2], peak));
    store(to[y] + 2 * plane_step, round_biased(biased_taps(from[y], from.stride), peak));
    store(to[y] + 3 * plane_step,
          min_u16(pack_u16(centre_from(low + y), centre_from(high + y)), peak));
  }
}

[[gnu::flatten]] inline void half_planes16(Rows<const std::uint16_t> from, Rows<std::uint16_t> to,
                                           std::ptrdiff_t plane_step, int peak) {
  if (peak > 1023) return Loops<std::uint16_t>::half_planes(from, to, plane_step, peak);
  for (int x = 0; x < kHalfTile.width; x += kWideBytes / 2)
    strip10(from.at(x, 0), to.at(x, 0), plane_step, words<Wide>(peak), x % 32 == 0);
}

inline void add_half_planes(InstructionSet& set) {
  set.table.shallow.half_planes = half_planes8;
  set.table.deep.half_planes = half_planes16;
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
