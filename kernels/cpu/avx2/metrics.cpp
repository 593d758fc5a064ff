// SAD, SSD and SATD for blocks of any size. They go down one strip of columns at a time.
#include "kernels/cpu/avx2/intrinsics.hpp"
#include "kernels/cpu/avx2/kernels.hpp"
#include "kernels/cpu/loops.hpp"

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {
namespace {

using Bytes = Rows<const std::uint8_t>;
using Words = Rows<const std::uint16_t>;

std::uint64_t sad8(Bytes a, Bytes b, Size size) {
  __m256i wide = _mm256_setzero_si256();
  __m128i narrow = _mm_setzero_si128();
  int x = 0;
  for (; x + 32 <= size.width; x += 32) {
    for (int y = 0; y < size.height; ++y) {
      wide = _mm256_add_epi64(wide, _mm256_sad_epu8(load32(a[y] + x), load32(b[y] + x)));
    }
  }
  for (; x < size.width; x += 16) {
    const int bytes = size.width - x;
    for (int y = 0; y < size.height; ++y) {
      narrow = _mm_add_epi64(narrow,
                             _mm_sad_epu8(load_some(a[y] + x, bytes), load_some(b[y] + x, bytes)));
    }
  }
  return sum64(wide) + sum64(narrow);
}

/// 16 differences of 8-bit samples in 16-bit lanes, or 8 of deeper ones in 32-bit lanes. Those
/// beyond the block are zero.
template <class Sample>
struct Differences {
  static constexpr int kLanes = 16 / sizeof(Sample);

  Rows<const Sample> a;
  Rows<const Sample> b;
  Size size;

  __m256i operator()(int x, int y) const {
    const int bytes = (size.width - x) * static_cast<int>(sizeof(Sample));
    const __m128i first = load_some(a[y] + x, bytes);
    const __m128i second = load_some(b[y] + x, bytes);
    if constexpr (sizeof(Sample) == 1) {
      return _mm256_sub_epi16(_mm256_cvtepu8_epi16(first), _mm256_cvtepu8_epi16(second));
    } else {
      return _mm256_sub_epi32(_mm256_cvtepu16_epi32(first), _mm256_cvtepu16_epi32(second));
    }
  }
  __m256i or_zero(int x, int y) const {
    return y < size.height ? (*this)(x, y) : _mm256_setzero_si256();
  }
};

std::uint64_t sad16(Words a, Words b, Size size) {
  const Differences<std::uint16_t> differences{a, b, size};
  __m256i sum = _mm256_setzero_si256();
  int x = 0;
  for (; x + 16 <= size.width; x += 16) {
    for (int y = 0; y < size.height; ++y) {
      sum = _mm256_add_epi32(sum, widen_pairs(distance16(load32(a[y] + x), load32(b[y] + x))));
    }
  }
  for (; x < size.width; x += 8) {
    for (int y = 0; y < size.height; ++y)
      sum = _mm256_add_epi32(sum, _mm256_abs_epi32(differences(x, y)));
  }
  return sum32(sum);
}

std::uint64_t ssd8(Bytes a, Bytes b, Size size) {
  const Differences<std::uint8_t> differences{a, b, size};
  __m256i sum = _mm256_setzero_si256();
  for (int x = 0; x < size.width; x += 16) {
    for (int y = 0; y < size.height; ++y) {
      const __m256i d = differences(x, y);
      sum = _mm256_add_epi32(sum, _mm256_madd_epi16(d, d));
    }
  }
  return sum32(sum);
}

std::uint64_t ssd16(Words a, Words b, Size size) {
  const Differences<std::uint16_t> differences{a, b, size};
  __m256i sum = _mm256_setzero_si256();
  for (int x = 0; x < size.width; x += 8) {
    for (int y = 0; y < size.height; ++y) {
      const __m256i even = differences(x, y);
      const __m256i odd = _mm256_srli_epi64(even, 32);
      sum = _mm256_add_epi64(
          sum, _mm256_add_epi64(_mm256_mul_epi32(even, even), _mm256_mul_epi32(odd, odd)));
    }
  }
  return sum64(sum);
}

/// The arithmetic of the Hadamard transform on the lanes of Differences<Sample>.
template <class Sample>
struct Transform;

template <>
struct Transform<std::uint8_t> {
  static __m256i add(__m256i a, __m256i b) { return _mm256_add_epi16(a, b); }
  static __m256i subtract(__m256i a, __m256i b) { return _mm256_sub_epi16(a, b); }

  /// Half the absolute sum of a row's transform, twice over, in 32-bit lanes.
  static __m256i finish_row(__m256i row) {
    const __m256i swapped = _mm256_or_si256(_mm256_slli_epi32(row, 16), _mm256_srli_epi32(row, 16));
    const __m256i first =
        _mm256_abs_epi16(add(swapped, _mm256_sign_epi16(row, _mm256_set1_epi32(-65535))));
    return _mm256_madd_epi16(_mm256_max_epi16(first, _mm256_shuffle_epi32(first, 0xb1)), words(1));
  }
};

template <>
struct Transform<std::uint16_t> {
  static __m256i add(__m256i a, __m256i b) { return _mm256_add_epi32(a, b); }
  static __m256i subtract(__m256i a, __m256i b) { return _mm256_sub_epi32(a, b); }

  static __m256i finish_row(__m256i row) {
    const __m256i signs = _mm256_setr_epi32(1, -1, 1, -1, 1, -1, 1, -1);
    const __m256i first =
        _mm256_abs_epi32(add(_mm256_shuffle_epi32(row, 0xb1), _mm256_sign_epi32(row, signs)));
    return _mm256_max_epi32(first, _mm256_shuffle_epi32(first, 0x4e));
  }
};

// The last butterfly is never done, because |a + b| + |a - b| = 2 max(|a|, |b|).
template <class Sample>
std::uint64_t satd(Rows<const Sample> a, Rows<const Sample> b, Size size) {
  using T = Transform<Sample>;
  const Differences<Sample> d{a, b, size};
  __m256i sum = _mm256_setzero_si256();
  for (int x = 0; x < size.width; x += d.kLanes) {
    for (int y = 0; y < size.height; y += search::kCellSide) {
      const __m256i rows[] = {d(x, y), d.or_zero(x, y + 1), d.or_zero(x, y + 2),
                              d.or_zero(x, y + 3)};
      const __m256i upper[] = {T::add(rows[0], rows[1]), T::subtract(rows[0], rows[1])};
      const __m256i lower[] = {T::add(rows[2], rows[3]), T::subtract(rows[2], rows[3])};
      for (int i = 0; i < 2; ++i) {
        sum = _mm256_add_epi32(sum, T::finish_row(T::add(upper[i], lower[i])));
        sum = _mm256_add_epi32(sum, T::finish_row(T::subtract(upper[i], lower[i])));
      }
    }
  }
  return sum32(sum) / 2;
}

/// Up to eight columns of a block at eight positions. A 16-bit lane holds four columns of 64 rows.
__m256i slide_columns(Bytes block, Bytes strip, int columns, int height) {
  __m256i sums = _mm256_setzero_si256();
  for (int y = 0; y < height; ++y) {
    const __m256i quads = both_halves(load_some(block[y], columns));
    sums = _mm256_add_epi16(sums,
                            _mm256_mpsadbw_epu8(both_halves(load16(strip[y])), quads, 0b101'000));
  }
  const __m256i left = _mm256_cvtepu16_epi32(low_half(sums));
  return columns == 4 ? left : _mm256_add_epi32(left, _mm256_cvtepu16_epi32(high_half(sums)));
}

void sliding_sad8(Bytes block, Bytes strip, Size size, int count, std::uint32_t* sums) {
  const int whole = size.width & -4;
  Loops<std::uint8_t>::sliding_sad(block.at(whole, 0), strip.at(whole, 0),
                                   {size.width - whole, whole < size.width ? size.height : 0},
                                   count, sums);
  for (int i = 0; i < count; i += kSlide) {
    __m256i sum = load32(sums + i);
    for (int x = 0; x < whole; x += 8) {
      const int columns = x + 8 <= whole ? 8 : 4;
      sum = _mm256_add_epi32(
          sum, slide_columns(block.at(x, 0), strip.at(i + x, 0), columns, size.height));
    }
    store32(sums + i, sum);
  }
}

void sliding_sad16(Words block, Words strip, Size size, int count, std::uint32_t* sums) {
  for (int i = 0; i < count; ++i)
    sums[i] = static_cast<std::uint32_t>(sad16(block, strip.at(i, 0), size));
}

/// The top 8 bits of four samples, in each half.
template <class Sample>
__m256i thumbnail_row(const Sample* row, __m128i shift) {
  if constexpr (sizeof(Sample) == 1) return _mm256_broadcastd_epi32(load4(row));
  return _mm256_broadcastd_epi32(
      _mm_packus_epi16(_mm_srl_epi16(load8(row), shift), _mm_setzero_si128()));
}

/// The same of samples 0 to 15, and 8 to 23.
template <class Sample>
__m256i tile_row(const Sample* row, __m128i shift) {
  if constexpr (sizeof(Sample) == 1) return load16_pair(row, row + 8);
  return _mm256_packus_epi16(_mm256_srl_epi16(load32(row), shift),
                             _mm256_srl_epi16(load32(row + 8), shift));
}

/// A lane keeps its column's least SAD, with the row in the four bits below it.
template <class Sample>
std::uint32_t scout(Rows<const Sample> thumbnail, Rows<const Sample> tile, int shift) {
  const __m128i by = _mm_cvtsi32_si128(shift);
  __m256i own[4];
  __m256i rows[4];
  for (int i = 0; i < 4; ++i) own[i] = thumbnail_row(thumbnail[i], by);
  for (int i = 0; i < 3; ++i) rows[i] = tile_row(tile[i], by);
  __m256i least = words(-1);
  __m256i row_number = _mm256_setzero_si256();
#pragma GCC unroll 4
  for (int row = 0; row < search::kScoutSide; ++row) {
    rows[3] = tile_row(tile[row + 3], by);
    __m256i sum = _mm256_mpsadbw_epu8(rows[0], own[0], 0);
    for (int i = 1; i < 4; ++i)
      sum = _mm256_add_epi16(sum, _mm256_mpsadbw_epu8(rows[i], own[i], 0));
    least = _mm256_min_epu16(least, _mm256_or_si256(_mm256_slli_epi16(sum, 4), row_number));
    row_number = _mm256_add_epi16(row_number, words(1));
    for (int i = 0; i < 3; ++i) rows[i] = rows[i + 1];
  }
  const auto left =
      static_cast<std::uint32_t>(_mm_cvtsi128_si32(_mm_minpos_epu16(low_half(least))));
  const auto right =
      static_cast<std::uint32_t>(_mm_cvtsi128_si32(_mm_minpos_epu16(high_half(least))));
  return std::min((left & 0xffff) << 4 | left >> 16, (right & 0xffff) << 4 | 8 | right >> 16);
}

}  // namespace
}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2

void mvfield::kernels::cpu::avx2::add_metrics(KernelTable& table) {
  std::ranges::copy(std::array{sad8, ssd8, satd<std::uint8_t>}, table.shallow.distortion);
  std::ranges::copy(std::array{sad16, ssd16, satd<std::uint16_t>}, table.deep.distortion);
  table.shallow.scout = scout<std::uint8_t>;
  table.deep.scout = scout<std::uint16_t>;
  table.shallow.sliding_sad = sliding_sad8;
  table.deep.sliding_sad = sliding_sad16;
}
