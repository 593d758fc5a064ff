// Small helpers over the intrinsics.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/cpu/avx2/target.hpp"

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {

inline __m128i load8(const void* from) { return _mm_loadu_si64(from); }
inline __m128i load16(const void* from) {
  return _mm_loadu_si128(static_cast<const __m128i*>(from));
}
inline __m256i load32(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

inline __m128i load4(const void* from) {
  std::int32_t word = 0;
  std::memcpy(&word, from, sizeof word);
  return _mm_cvtsi32_si128(word);
}

inline __m128i load8_pair(const void* low, const void* high) {
  return _mm_castps_si128(
      _mm_loadh_pi(_mm_castsi128_ps(load8(low)), static_cast<const __m64*>(high)));
}

inline __m256i load16_pair(const void* low, const void* high) {
  return _mm256_inserti128_si256(_mm256_castsi128_si256(load16(low)), load16(high), 1);
}

/// Up to 16 bytes, then zeros. Nothing beyond them is read.
inline __m128i load_some(const void* from, int bytes) {
  if (bytes >= 16) return load16(from);
  if (bytes == 8) return load8(from);
  if (bytes == 4) return load4(from);
  __m128i some = _mm_setzero_si128();
  std::memcpy(&some, from, bytes & 15);
  return some;
}

inline void store16(void* to, __m128i value) { _mm_storeu_si128(static_cast<__m128i*>(to), value); }
inline void store32(void* to, __m256i value) {
  _mm256_storeu_si256(static_cast<__m256i*>(to), value);
}

/// Any address will do. It is assembly because GCC drops calls to functions that only prefetch.
inline void prefetch(const void* base, std::ptrdiff_t bytes) {
  asm volatile("prefetcht0 (%0,%1)" : : "r"(base), "r"(bytes));
}

inline __m128i low_half(__m256i v) { return _mm256_castsi256_si128(v); }
inline __m128i high_half(__m256i v) { return _mm256_extracti128_si256(v, 1); }
inline __m256i both_halves(__m128i v) { return _mm256_broadcastsi128_si256(v); }
inline __m256i words(int value) { return _mm256_set1_epi16(static_cast<std::int16_t>(value)); }

inline std::uint64_t sum64(__m128i v) {
  return static_cast<std::uint64_t>(_mm_cvtsi128_si64(_mm_add_epi64(v, _mm_unpackhi_epi64(v, v))));
}
inline std::uint64_t sum64(__m256i v) { return sum64(_mm_add_epi64(low_half(v), high_half(v))); }

/// The sum must fit 32 bits.
inline std::uint32_t sum32(__m256i v) {
  __m128i sum = _mm_add_epi32(low_half(v), high_half(v));
  sum = _mm_add_epi32(sum, _mm_unpackhi_epi64(sum, sum));
  return static_cast<std::uint32_t>(_mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_srli_epi64(sum, 32))));
}

/// Adds neighbouring unsigned 16-bit lanes into 32-bit ones.
inline __m256i widen_pairs(__m256i v) {
  return _mm256_add_epi32(_mm256_and_si256(v, _mm256_set1_epi32(0xffff)), _mm256_srli_epi32(v, 16));
}

/// |a - b| of unsigned 16-bit lanes.
inline __m256i distance16(__m256i a, __m256i b) {
  return _mm256_sub_epi16(_mm256_max_epu16(a, b), _mm256_min_epu16(a, b));
}

/// search::golomb_bits() of each 16-bit lane.
inline __m256i golomb_bits(__m256i values) {
  // What a nibble asks for if it is in the high byte. The low byte takes 16 off, and a high byte of
  // zero leaves the 1 that is the least code.
  const __m256i by_low = _mm256_setr_epi64x(0x1717171715151301, 0x1919191919191919,
                                            0x1717171715151301, 0x1919191919191919);
  const __m256i by_high = _mm256_setr_epi64x(0x1f1f1f1f1d1d1b01, 0x2121212121212121,
                                             0x1f1f1f1f1d1d1b01, 0x2121212121212121);
  const __m256i nibble = _mm256_set1_epi8(15);
  const __m256i size = _mm256_abs_epi16(values);
  const __m256i bytes = _mm256_max_epu8(
      _mm256_shuffle_epi8(by_low, _mm256_and_si256(size, nibble)),
      _mm256_shuffle_epi8(by_high, _mm256_and_si256(_mm256_srli_epi16(size, 4), nibble)));
  return _mm256_max_epi16(_mm256_subs_epu8(bytes, words(0xff10)), _mm256_srli_epi16(bytes, 8));
}

inline __m128i golomb_bits(__m128i values) {
  return low_half(golomb_bits(_mm256_zextsi128_si256(values)));
}

/// The largest lambda for which a component's rate fits 15 bits.
inline constexpr int kLaneLambda = 1023;

/// The rates of one component at eight whole pixels, the first of which is `difference` quarter
/// pixels from the predictor.
inline __m128i rates_from(int difference, int lambda) {
  const __m128i differences =
      _mm_add_epi16(low_half(words(difference)), _mm_setr_epi16(0, 4, 8, 12, 16, 20, 24, 28));
  return _mm_mullo_epi16(golomb_bits(differences), low_half(words(lambda)));
}

/// All ones in the 16-bit lanes from `count` on.
inline __m128i lanes_from(int count) {
  return _mm_cmpgt_epi16(_mm_setr_epi16(1, 2, 3, 4, 5, 6, 7, 8), low_half(words(count)));
}

}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2
