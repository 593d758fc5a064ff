// SADs against one square block, which is kept in the form that the instructions want.
#pragma once

#include "kernels/cpu/avx2/intrinsics.hpp"
#include "kernels/cpu/tiles.hpp"

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {

/// Sixteen differences of deeper samples would overflow a 16-bit lane.
inline constexpr int kSquareDepth = 12;

/// `Side` is 8 or 16. A vector holds one, two or four rows.
template <class Sample, int Side>
class Square {
 public:
  using In = Rows<const Sample>;

  void load(In block) {
    Descent rows(block);
    for (__m256i& vector : rows_) vector = rows.next();
  }

  std::uint32_t sad(In match) const { return sad_of_part<0, kVectors>(match); }
  std::uint32_t sad_of_upper_half(In match) const { return sad_of_part<0, kVectors / 2>(match); }
  std::uint32_t sad_of_lower_half(In match) const {
    return sad_of_part<kVectors / 2, kVectors>(match.at(0, Side / 2));
  }

  std::uint32_t sad_of_average(const Sample* first, const Sample* second,
                               std::ptrdiff_t stride) const {
    Descent first_rows({first, stride});
    Descent second_rows({second, stride});
    __m256i sum = _mm256_setzero_si256();
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i) {
      const __m256i a = first_rows.next();
      const __m256i b = second_rows.next();
      sum = _mm256_add_epi16(
          sum, differences(i, kDeep ? _mm256_avg_epu16(a, b) : _mm256_avg_epu8(a, b)));
    }
    return total(sum);
  }

  /// The SADs at eight positions along a row, saturated to 16 bits. It reads Side + 8 columns.
  __m128i slide(In strip) const {
    __m256i sums = _mm256_setzero_si256();
    if constexpr (kDeep) {
      sums = slide_deep(strip);
    } else {
      for (int i = 0; i < Side * Side / 8; ++i) {
        const __m256i quads = _mm256_broadcastq_epi64(load8(samples() + std::ptrdiff_t{8} * i));
        const __m256i row = both_halves(load16(strip[i * 8 / Side] + i * 8 % Side));
        sums = _mm256_add_epi16(sums, _mm256_mpsadbw_epu8(row, quads, 0b101'000));
      }
    }
    return _mm_adds_epu16(low_half(sums), high_half(sums));
  }

 private:
  static constexpr bool kDeep = sizeof(Sample) == 2;
  static constexpr int kRowBytes = Side * sizeof(Sample);
  static constexpr int kVectors = Side * kRowBytes / 32;

  const Sample* samples() const {
    return static_cast<const Sample*>(static_cast<const void*>(rows_));
  }

  static __m256i vector_at(In rows, int i) {
    if constexpr (kRowBytes == 32) return load32(rows[i]);
    if constexpr (kRowBytes == 16) return load16_pair(rows[2 * i], rows[2 * i + 1]);
    return _mm256_set_m128i(load8_pair(rows[4 * i + 2], rows[4 * i + 3]),
                            load8_pair(rows[4 * i], rows[4 * i + 1]));
  }

  /// Takes a block's vectors from the top down.
  class Descent {
   public:
    explicit Descent(In rows) : rows_(rows) {}

    __m256i next() {
      const __m256i vector = vector_at(rows_, taken_++);
      if (taken_ * 32 / kRowBytes == kRun) {
        rows_ = rows_.at(0, kRun);
        taken_ = 0;
        // Left to itself, GCC spends more instructions on row addresses than on the loads.
        asm("" : "+r"(rows_.data));
      }
      return vector;
    }

   private:
    static constexpr int kRun = kRowBytes == 8 ? 4 : 2;

    In rows_;
    int taken_ = 0;
  };

  template <int First, int End>
  std::uint32_t sad_of_part(In match) const {
    Descent rows(match);
    __m256i sum = _mm256_setzero_si256();
#pragma GCC unroll 16
    for (int i = First; i < End; ++i) sum = _mm256_add_epi16(sum, differences(i, rows.next()));
    return total(sum);
  }

  __m256i differences(int i, __m256i match) const {
    return kDeep ? _mm256_abs_epi16(_mm256_sub_epi16(match, rows_[i]))
                 : _mm256_sad_epu8(match, rows_[i]);
  }

  static std::uint32_t total(__m256i sums) {
    return kDeep ? sum32(widen_pairs(sums)) : static_cast<std::uint32_t>(sum64(sums));
  }

  /// One vector for each position, then a transposing sum of all eight.
  __m256i slide_deep(In strip) const {
    __m256i sums[8];
    for (int position = 0; position < 8; ++position) {
      sums[position] = differences(0, vector_at(strip.at(position, 0), 0));
      for (int i = 1; i < kVectors; ++i) {
        sums[position] =
            _mm256_add_epi16(sums[position], differences(i, vector_at(strip.at(position, 0), i)));
      }
    }
    for (std::ptrdiff_t i = 0; i < 4; ++i) {
      sums[i] = _mm256_adds_epu16(_mm256_unpacklo_epi16(sums[2 * i], sums[2 * i + 1]),
                                  _mm256_unpackhi_epi16(sums[2 * i], sums[2 * i + 1]));
    }
    for (std::ptrdiff_t i = 0; i < 2; ++i) {
      sums[i] = _mm256_adds_epu16(_mm256_unpacklo_epi32(sums[2 * i], sums[2 * i + 1]),
                                  _mm256_unpackhi_epi32(sums[2 * i], sums[2 * i + 1]));
    }
    return _mm256_adds_epu16(_mm256_unpacklo_epi64(sums[0], sums[1]),
                             _mm256_unpackhi_epi64(sums[0], sums[1]));
  }

  __m256i rows_[kVectors];
};

/// gather_tile() for an extended plane, 16 bytes at a time. The plane must be at least that wide,
/// and the rows of `to` are written up to a multiple of it.
template <class Sample>
void gather_extended(const search::Surface& plane, Rect tile, Rows<Sample> to) {
  constexpr int kRun = 16 / sizeof(Sample);
  const __m128i counting = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const __m128i part = _mm_and_si128(counting, _mm_set1_epi8(sizeof(Sample) - 1));
  for (int x = 0; x < tile.width; x += kRun) {
    const int start = std::clamp(tile.x + x, 0, plane.size.width - kRun);
    const int shift =
        std::clamp(tile.x + x - start, -kRun, kRun) * static_cast<int>(sizeof(Sample));
    const __m128i moved = _mm_add_epi8(counting, _mm_set1_epi8(static_cast<char>(shift)));
    const __m128i order = _mm_min_epi8(_mm_max_epi8(moved, part),
                                       _mm_or_si128(part, _mm_set1_epi8(16 - sizeof(Sample))));
    for (int y = 0; y < tile.height; ++y) {
      const int row = std::clamp(tile.y + y, 0, plane.size.height - 1);
      store16(to[y] + x, _mm_shuffle_epi8(load16(plane.at<Sample>(start, row)), order));
    }
  }
}

}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2
