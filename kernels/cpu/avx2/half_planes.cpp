// A tile of H.264's half-pixel planes. The centre plane filters the unrounded horizontal sums
// vertically, so a strip of those is kept.
#include "kernels/cpu/avx2/intrinsics.hpp"
#include "kernels/cpu/avx2/kernels.hpp"
#include "kernels/cpu/loops.hpp"

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {
namespace {

constexpr int kSumRows = kHalfTile.height + 5;

__m256i byte_pair(int first, int second) { return words((first & 0xff) | second * 256); }

/// Six taps on interleaved bytes: samples 0 and 1, 2 and 3, 4 and 5.
__m256i six_taps(__m256i first, __m256i middle, __m256i last) {
  return _mm256_add_epi16(_mm256_add_epi16(_mm256_maddubs_epi16(first, byte_pair(1, -5)),
                                           _mm256_maddubs_epi16(last, byte_pair(-5, 1))),
                          _mm256_maddubs_epi16(middle, byte_pair(20, 20)));
}

/// The horizontal sums at the first eight samples of each half of a vector that starts at `at`.
__m256i across(const std::uint8_t* at) {
  const __m256i pairs = both_halves(_mm_setr_epi8(0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8));
  const __m256i row = load32(at - 2);
  return six_taps(_mm256_shuffle_epi8(row, pairs),
                  _mm256_shuffle_epi8(row, _mm256_add_epi8(pairs, _mm256_set1_epi8(2))),
                  _mm256_shuffle_epi8(row, _mm256_add_epi8(pairs, _mm256_set1_epi8(4))));
}

/// (sum + half) >> shift of two vectors, as bytes.
template <int Shift>
__m256i to_bytes(__m256i low, __m256i high) {
  const __m256i factor = words(1 << (15 - Shift));
  return _mm256_packus_epi16(_mm256_mulhrs_epi16(low, factor), _mm256_mulhrs_epi16(high, factor));
}

/// (a - 5b + 20c) >> 4 within 16 bits. Where the one saturating add saturates, the sample clips
/// anyway.
__m256i centre_sixteenth(const __m256i* sums) {
  const __m256i a = _mm256_add_epi16(sums[0], sums[5]);
  const __m256i b = _mm256_add_epi16(sums[1], sums[4]);
  const __m256i c = _mm256_add_epi16(sums[2], sums[3]);
  const __m256i inner = _mm256_sub_epi16(_mm256_srai_epi16(_mm256_sub_epi16(a, b), 2), b);
  return _mm256_add_epi16(_mm256_srai_epi16(_mm256_adds_epi16(inner, c), 2), c);
}

/// The whole and the vertical plane of a strip 32 samples wide. Even and odd rows go separately, so
/// that each interleaved pair of rows serves three outputs.
void down_strip(Rows<const std::uint8_t> from, Rows<std::uint8_t> to, std::ptrdiff_t plane_step) {
  for (int parity = 0; parity < 2; ++parity) {
    __m256i low[3];
    __m256i high[3];
    const auto take = [&](int i, int y) {
      low[i] = _mm256_unpacklo_epi8(load32(from[y]), load32(from[y + 1]));
      high[i] = _mm256_unpackhi_epi8(load32(from[y]), load32(from[y + 1]));
    };
    take(1, parity - 2);
    take(2, parity);
    for (int y = parity; y < kHalfTile.height; y += 2) {
      low[0] = low[1], low[1] = low[2];
      high[0] = high[1], high[1] = high[2];
      take(2, y + 2);
      store32(to[y], load32(from[y]));
      store32(to[y] + 2 * plane_step,
              to_bytes<5>(six_taps(low[0], low[1], low[2]), six_taps(high[0], high[1], high[2])));
    }
  }
}

void across_strip(Rows<const std::uint8_t> from, Rows<std::uint8_t> to, std::ptrdiff_t plane_step) {
  __m256i low[kSumRows];
  __m256i high[kSumRows];
  for (int i = 0; i < kSumRows; ++i) {
    low[i] = across(from[i - 2]);
    high[i] = across(from[i - 2] + 8);
  }
  for (int y = 0; y < kHalfTile.height; ++y) {
    store32(to[y] + plane_step, to_bytes<5>(low[y + 2], high[y + 2]));
    store32(to[y] + 3 * plane_step,
            to_bytes<6>(centre_sixteenth(low + y), centre_sixteenth(high + y)));
  }
}

void half_planes8(Rows<const std::uint8_t> from, Rows<std::uint8_t> to, std::ptrdiff_t plane_step,
                  int /*peak*/) {
  for (int x = 0; x < kHalfTile.width; x += 32) {
    across_strip(from.at(x, 0), to.at(x, 0), plane_step);
    down_strip(from.at(x, 0), to.at(x, 0), plane_step);
  }
}

/// A sum of 10-bit samples spans 53,196 values. Less this, it fits a signed lane.
constexpr int kBias = 16384;

__m256i biased_taps(const std::uint16_t* at, std::ptrdiff_t step) {
  const auto pair = [&](int i) {
    return _mm256_add_epi16(load32(at - i * step), load32(at + (i + 1) * step));
  };
  const __m256i inner = _mm256_sub_epi16(_mm256_slli_epi16(pair(0), 2), pair(1));
  return _mm256_add_epi16(_mm256_mullo_epi16(inner, words(5)),
                          _mm256_sub_epi16(pair(2), words(kBias)));
}

__m256i round_biased(__m256i sums, __m256i peak) {
  const __m256i rounded =
      _mm256_add_epi16(_mm256_mulhrs_epi16(sums, words(1024)), words(kBias / 32));
  return _mm256_min_epi16(_mm256_max_epi16(rounded, _mm256_setzero_si256()), peak);
}

__m256i word_pair(int first, int second) {
  return _mm256_set1_epi32((first & 0xffff) | second * 65536);
}

/// `pairs[i]` interleaves rows i and i + 1 of the biased sums.
__m256i centre_from(const __m256i* pairs) {
  const __m256i sum =
      _mm256_add_epi32(_mm256_add_epi32(_mm256_madd_epi16(pairs[0], word_pair(1, -5)),
                                        _mm256_madd_epi16(pairs[2], word_pair(20, 20))),
                       _mm256_add_epi32(_mm256_madd_epi16(pairs[4], word_pair(-5, 1)),
                                        _mm256_set1_epi32(32 * kBias + 512)));
  return _mm256_srai_epi32(sum, 10);
}

void strip10(Rows<const std::uint16_t> from, Rows<std::uint16_t> to, std::ptrdiff_t plane_step,
             __m256i peak) {
  __m256i sums[kSumRows];
  __m256i low[kSumRows - 1];
  __m256i high[kSumRows - 1];
  for (int i = 0; i < kSumRows; ++i) sums[i] = biased_taps(from[i - 2], 1);
  for (int i = 0; i + 1 < kSumRows; ++i) {
    low[i] = _mm256_unpacklo_epi16(sums[i], sums[i + 1]);
    high[i] = _mm256_unpackhi_epi16(sums[i], sums[i + 1]);
  }
  for (int y = 0; y < kHalfTile.height; ++y) {
    store32(to[y], load32(from[y]));
    store32(to[y] + plane_step, round_biased(sums[y + 2], peak));
    store32(to[y] + 2 * plane_step, round_biased(biased_taps(from[y], from.stride), peak));
    store32(
        to[y] + 3 * plane_step,
        _mm256_min_epu16(_mm256_packus_epi32(centre_from(low + y), centre_from(high + y)), peak));
  }
}

void half_planes16(Rows<const std::uint16_t> from, Rows<std::uint16_t> to,
                   std::ptrdiff_t plane_step, int peak) {
  if (peak > 1023) return Loops<std::uint16_t>::half_planes(from, to, plane_step, peak);
  for (int x = 0; x < kHalfTile.width; x += 16)
    strip10(from.at(x, 0), to.at(x, 0), plane_step, words(peak));
}

}  // namespace
}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2

void mvfield::kernels::cpu::avx2::add_half_planes(KernelTable& table) {
  table.shallow.half_planes = half_planes8;
  table.deep.half_planes = half_planes16;
}
