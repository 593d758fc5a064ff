// The lanes of a tree's search. A vector holds one block's SADs or costs at 16 positions.
#pragma once

#include "kernels/cpu/avx2/intrinsics.hpp"
#include "kernels/cpu/scorer.hpp"

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2::tree {

inline constexpr int kLeafSide = 8;
/// One load covers a row of four leaves.
inline constexpr Size kStrip{32, kLeafSide};
/// Positions are scored in posts: this many, one below the other, which share most of their loads.
inline constexpr int kPost = 4;
inline constexpr int kPostsInLanes = 16 / kPost;

inline std::uint32_t least_word(__m256i v) {
  return _mm_extract_epi16(_mm_minpos_epu16(_mm_min_epu16(low_half(v), high_half(v))), 0);
}

/// 16-bit lanes. Sums saturate, so a position that is barred stays barred.
struct Narrow {
  static constexpr std::uint32_t kBarred = UINT16_MAX;

  __m256i lanes;

  Narrow operator+(Narrow other) const { return {_mm256_adds_epu16(lanes, other.lanes)}; }
  void lower(__m256i& least) const { least = _mm256_min_epu16(least, lanes); }
  __m256i equals(std::uint32_t value) const {
    return _mm256_cmpeq_epi16(lanes, words(static_cast<int>(value)));
  }
  static std::uint32_t least_of(__m256i least) { return least_word(least); }
};

/// 32-bit lanes, for 16x16 and above.
struct Wide {
  static constexpr std::uint32_t kBarred = 0xff'ffff;

  __m256i low;
  __m256i high;

  Wide operator+(Wide other) const {
    return {_mm256_add_epi32(low, other.low), _mm256_add_epi32(high, other.high)};
  }
  void lower(__m256i& least) const { least = _mm256_min_epu32(least, _mm256_min_epu32(low, high)); }
  /// In the 16-bit lanes of Narrow.
  __m256i equals(std::uint32_t value) const {
    const __m256i each = _mm256_set1_epi32(static_cast<int>(value));
    return _mm256_packs_epi32(_mm256_cmpeq_epi32(low, each), _mm256_cmpeq_epi32(high, each));
  }
  static std::uint32_t least_of(__m256i least) {
    __m128i four = _mm_min_epu32(low_half(least), high_half(least));
    four = _mm_min_epu32(four, _mm_unpackhi_epi64(four, four));
    return _mm_cvtsi128_si32(_mm_min_epu32(four, _mm_srli_epi64(four, 32)));
  }
};

inline Wide widen(Wide same) { return same; }
inline Wide widen(Narrow narrow) {
  const __m256i top = _mm256_srli_epi16(narrow.equals(Narrow::kBarred), 8);
  return {_mm256_unpacklo_epi16(narrow.lanes, top), _mm256_unpackhi_epi16(narrow.lanes, top)};
}

/// Bars the positions that are outside a window.
inline Narrow within(const search::Window& window, __m256i x, __m256i y, Narrow values) {
  const __m256i across = _mm256_or_si256(_mm256_cmpgt_epi16(words(window.min.x), x),
                                         _mm256_cmpgt_epi16(x, words(window.max.x)));
  const __m256i down = _mm256_or_si256(_mm256_cmpgt_epi16(words(window.min.y), y),
                                       _mm256_cmpgt_epi16(y, words(window.max.y)));
  return values + Narrow{_mm256_or_si256(across, down)};
}

/// Four leaves side by side. `Cut` is for those that the picture's edge cuts short.
template <bool Cut>
class Strip {
 public:
  /// `block` has a whole kStrip of samples, of which `size` count.
  Strip(Rows<const std::uint8_t> block, Size size) {
    const __m256i columns =
        _mm256_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
                         21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31);
    for (int y = 0; y < kLeafSide; ++y) {
      const auto width = static_cast<char>(y < size.height ? size.width : 0);
      masks_[y] = _mm256_cmpgt_epi8(_mm256_set1_epi8(width), columns);
      rows_[y] = masked(load32(block[y]), y);
    }
  }

  /// The SADs at one post: each leaf's in 64 bits.
  __m256i sads(Rows<const std::uint8_t> match) const {
    __m256i sums[kPost];
#pragma GCC unroll 16
    for (int row = 0; row < kLeafSide + kPost - 1; ++row) {
      const __m256i samples = load32(match[row]);
#pragma GCC unroll 4
      for (int down = 0; down < kPost; ++down) {
        const int y = row - down;
        if (y < 0 || y >= kLeafSide) continue;
        const __m256i sad = _mm256_sad_epu8(masked(samples, y), rows_[y]);
        sums[down] = y == 0 ? sad : _mm256_add_epi16(sums[down], sad);
        // Left to itself, GCC reorders the sums and runs out of registers.
        asm("" : "+x"(sums[down]));
      }
    }
    const __m256i by_leaf =
        both_halves(_mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15));
    return _mm256_shuffle_epi8(_mm256_packus_epi32(_mm256_packus_epi32(sums[0], sums[1]),
                                                   _mm256_packus_epi32(sums[2], sums[3])),
                               by_leaf);
  }

 private:
  __m256i masked(__m256i samples, int y) const {
    return Cut ? _mm256_and_si256(samples, masks_[y]) : samples;
  }

  __m256i rows_[kLeafSide];
  __m256i masks_[kLeafSide];
};

/// A window is gathered in parts of this many positions each way. Batch::orders has room for 124.
inline constexpr int kPartSide = 96;
inline constexpr int kTileSide = kPartSide + search::kTreeSide;

/// Positions that are scored together. With more, their SADs would leave the first-level cache.
struct Batch {
  static constexpr int kVectors = 32;
  static constexpr int kPosts = kVectors * kPostsInLanes;

  search::Window part;
  int posts = 0;
  Vector tops[kPosts];
  int offsets[kPosts];  ///< In the tile.

  // These follow from finish().
  int vectors = 0;
  __m256i x[kVectors];
  __m256i y[kVectors];
  __m256i orders[kVectors];  ///< search::tie_order(), counted within the part to fit 16 bits.
  Narrow narrow_rates[kVectors];
  Wide wide_rates[kVectors];

  void add(int column, int row) {
    tops[posts] = part.at(column, row);
    offsets[posts++] = row * kTileSide + column;
  }

  void finish(const Rate& rate) {
    while (posts % kPostsInLanes != 0) add(0, 0);
    vectors = posts / kPostsInLanes;
    const __m256i xs = _mm256_setr_epi64x(0x0100'0100'0100'0100, 0x0504'0504'0504'0504,
                                          0x0908'0908'0908'0908, 0x0d0c'0d0c'0d0c'0d0c);
    const __m256i down = _mm256_set1_epi64x(0x000c'0008'0004'0000);
    for (std::ptrdiff_t i = 0; i < vectors; ++i) {
      const __m256i four = both_halves(load16(tops + i * kPostsInLanes));
      x[i] = _mm256_shuffle_epi8(four, xs);
      y[i] = _mm256_add_epi16(_mm256_shuffle_epi8(_mm256_srli_epi32(four, 16), xs), down);
      const __m256i bits =
          _mm256_add_epi16(golomb_bits(_mm256_sub_epi16(x[i], words(rate.predictor.x))),
                           golomb_bits(_mm256_sub_epi16(y[i], words(rate.predictor.y))));
      const __m256i rates = _mm256_mullo_epi16(bits, words(static_cast<int>(rate.lambda)));
      narrow_rates[i] = within(part, x[i], y[i], {rates});
      wide_rates[i] = widen(narrow_rates[i]);
      orders[i] = orders_of(x[i], y[i]);
    }
  }

  const Narrow* rates(const Narrow* /*sads*/) const { return narrow_rates; }
  const Wide* rates(const Wide* /*sads*/) const { return wide_rates; }

  Vector vector_of(std::uint32_t order) const {
    const int down = part.min.y + static_cast<int>(order >> 1 & 127) * search::kWholePixel;
    const int across =
        shortest() + static_cast<int>(order >> 8) * search::kWholePixel - std::abs(down);
    return search::vector_of((order & 1) != 0 ? across : -across, down);
  }

 private:
  int shortest() const { return std::abs(part.nearest(0, 0).x) + std::abs(part.nearest(0, 0).y); }

  __m256i orders_of(__m256i across, __m256i down) const {
    const __m256i length = _mm256_add_epi16(_mm256_abs_epi16(across), _mm256_abs_epi16(down));
    const __m256i order =
        _mm256_or_si256(_mm256_slli_epi16(_mm256_sub_epi16(length, words(shortest())), 6),
                        _mm256_srli_epi16(_mm256_sub_epi16(down, words(part.min.y)), 1));
    return _mm256_sub_epi16(order, _mm256_cmpgt_epi16(across, _mm256_setzero_si256()));
  }
};

/// One block's SADs at the positions of a batch.
template <class Lanes>
using Sads = Lanes[Batch::kVectors];

}  // namespace mvfield::kernels::cpu::avx2::tree
MVFIELD_END_AVX2
