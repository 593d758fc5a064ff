// The kernels that derive planes from a picture: half pixels, the pyramid, and box sums.
#pragma once

#include "kernels/cpu/loops.hpp"
#include "kernels/cpu/simd/operations.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

// A tile of H.264's half-pixel planes. The centre plane filters the unrounded horizontal sums
// vertically, so a strip of those is kept.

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

/// The means of 2x2 samples, in lanes of twice their width.
inline Wide means(const std::uint8_t* upper, const std::uint8_t* lower) {
  const Wide ones = bytes<Wide>(1);
  const Wide sums = add16(dot_u8_i8(load<Wide>(upper), ones), dot_u8_i8(load<Wide>(lower), ones));
  return mul_q15(sums, words<Wide>(1 << 13));
}

inline Wide means(const std::uint16_t* upper, const std::uint16_t* lower) {
  const Wide sums = add32(widen_pairs(load<Wide>(upper)), widen_pairs(load<Wide>(lower)));
  return right_u32(add32(sums, dwords<Wide>(2)), 2);
}

template <class Sample>
[[gnu::flatten]] void halve(const Sample* upper, const Sample* lower, Sample* to, int count) {
  constexpr std::ptrdiff_t kRun = kWideBytes / sizeof(Sample);
  if (count < kRun) return Loops<Sample>::halve(upper, lower, to, count);
  const std::ptrdiff_t stride = (lower - upper) * std::ptrdiff_t{sizeof(Sample)};
  for (std::ptrdiff_t next = 0; next < count; next += kRun) {
    const std::ptrdiff_t x = std::min(next, count - kRun);
    // The first level reads the caller's frame from memory, so ask for the rows of a later call.
    for (int line = 0; line < 2 * kWideBytes; line += 64) {
      for (const int row : {4, 5}) prefetch(upper + 2 * x, row * stride + line);
    }
    const Wide left = means(upper + 2 * x, lower + 2 * x);
    const Wide right = means(upper + 2 * x + kRun, lower + 2 * x + kRun);
    store(to + x, in_order(sizeof(Sample) == 1 ? pack_u8(left, right) : pack_u16(left, right)));
  }
}

inline void add_pyramid(InstructionSet& set) {
  set.table.shallow.halve = halve<std::uint8_t>;
  set.table.deep.halve = halve<std::uint16_t>;
}

/// The sums of four samples from each of 16 positions.
inline V32 sums_across(const std::uint8_t* at, int /*shift*/) {
  return slide<0>(join(load<V16>(at), load<V16>(at + 8)), V32{});
}

inline V32 sums_across(const std::uint16_t* at, int shift) {
  const auto from = [&](int x) { return right_u16(load<V32>(at + x), shift); };
  return add16(add16(from(0), from(1)), add16(from(2), from(3)));
}

/// Turns two rows of 16 positions into one half of four clusters.
inline void store_half_clusters(V32 upper, V32 lower, std::ptrdiff_t half, ClusterSums* clusters,
                                std::ptrdiff_t pitch) {
  const V32 even = zip_low64(upper, lower);
  const V32 odd = zip_high64(upper, lower);
  store(clusters[0].at + 8 * half, low_half(even));
  store(clusters[pitch].at + 8 * half, low_half(odd));
  store(clusters[2 * pitch].at + 8 * half, high_half(even));
  store(clusters[3 * pitch].at + 8 * half, high_half(odd));
}

template <class Sample>
[[gnu::flatten]] void sum_small(Rows<const Sample> strip, int rows, ClusterSums* small,
                                std::ptrdiff_t pitch, int shift) {
  // Bits are dropped as late as 16 of them allow: from the box, then from a row, then from a
  // sample.
  if constexpr (sizeof(Sample) == 1) shift = 0;
  const int of_box = std::min(shift, 2);
  const int of_row = std::min(shift - of_box, 2);
  const auto across = [&](int y) {
    return right_u16(sums_across(strip[y], shift - of_box - of_row), of_row);
  };
  // Each of `pairs` is the sum of a row and the next.
  V32 last = across(2);
  V32 pairs[] = {add16(across(0), across(1)), add16(across(1), last)};
  const auto next_box = [&](int y) {
    const V32 row = across(y + 3);
    prefetch(strip[y + 3], 64);
    const V32 pair = add16(last, row);
    const V32 box = add16(pairs[y & 1], pair);
    pairs[y & 1] = pair;
    last = row;
    return right_u16(box, of_box);
  };
  for (int row = 0; row < rows; ++row, strip = strip.at(0, 4)) {
    for (int half = 0; half < 2; ++half) {
      const V32 upper = next_box(2 * half);
      store_half_clusters(upper, next_box(2 * half + 1), half, small + row, pitch);
    }
  }
}

/// Stores would wait for these one after another. The small sums are made sooner, so further ahead.
inline void prefetch_clusters(const Clusters& clusters, std::ptrdiff_t cluster,
                              std::ptrdiff_t pitch) {
  constexpr std::ptrdiff_t kBytes = sizeof(ClusterSums);
  for (const int line : {0, 64, 128}) {
    prefetch(clusters.large, cluster * kBytes + line);
    prefetch(clusters.small, (cluster + 4 * pitch) * kBytes + line);
  }
  prefetch(clusters.least, 2 * cluster);
  prefetch(clusters.greatest, 2 * cluster);
}

[[gnu::flatten]] inline void sum_large(const Clusters& first, Size count, std::ptrdiff_t pitch) {
  const Clusters clusters = first;
  const auto across = [&](std::ptrdiff_t i) {
    return add16(load<V32>(clusters.small + i), load<V32>(clusters.small + i + pitch));
  };
  for (std::ptrdiff_t top = 0; top < count.width * pitch; top += pitch) {
    prefetch_clusters(clusters, top + 4 * pitch, pitch);
    V32 upper = across(top);
    for (std::ptrdiff_t i = top; i < top + count.height; ++i) {
      const V32 lower = across(i + 1);
      const V32 sums = add16(upper, lower);
      store(clusters.large + i, sums);
      clusters.least[i] = static_cast<std::uint16_t>(least_word(sums));
      clusters.greatest[i] =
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
