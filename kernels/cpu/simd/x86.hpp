// The operations that need an intrinsic, from SSE4.1 to AVX-512. neon.hpp has the same names.
#pragma once

#include "kernels/cpu/simd/arithmetic.hpp"

#define MVFIELD_X86(name, intrinsic)             \
  template <Register V, class... More>           \
  V name(V first, More... more) {                \
    if constexpr (sizeof(V) == 16) {             \
      return _mm_##intrinsic(first, more...);    \
    } else if constexpr (sizeof(V) == 32) {      \
      return _mm256_##intrinsic(first, more...); \
    } else {                                     \
      return _mm512_##intrinsic(first, more...); \
    }                                            \
  }                                              \
  MVFIELD_PAIRED(name)

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

MVFIELD_X86(min_i8, min_epi8)
MVFIELD_X86(min_i16, min_epi16)
MVFIELD_X86(min_u16, min_epu16)
MVFIELD_X86(min_u32, min_epu32)
MVFIELD_X86(max_i8, max_epi8)
MVFIELD_X86(max_u8, max_epu8)
MVFIELD_X86(max_i16, max_epi16)
MVFIELD_X86(max_u16, max_epu16)
MVFIELD_X86(max_u32, max_epu32)
MVFIELD_X86(abs16, abs_epi16)
MVFIELD_X86(abs32, abs_epi32)
MVFIELD_X86(average_u8, avg_epu8)
MVFIELD_X86(average_u16, avg_epu16)

// These saturate.
MVFIELD_X86(adds_i16, adds_epi16)
MVFIELD_X86(adds_u16, adds_epu16)
MVFIELD_X86(subs_u8, subs_epu8)
MVFIELD_X86(subs_u16, subs_epu16)

// Signed lanes of two vectors, saturated to the named type.
MVFIELD_X86(pack_u8, packus_epi16)
MVFIELD_X86(pack_i8, packs_epi16)
MVFIELD_X86(pack_u16, packus_epi32)
MVFIELD_X86(pack_i16, packs_epi32)

// The lanes of two vectors in turn.
MVFIELD_X86(zip_low8, unpacklo_epi8)
MVFIELD_X86(zip_low16, unpacklo_epi16)
MVFIELD_X86(zip_low32, unpacklo_epi32)
MVFIELD_X86(zip_low64, unpacklo_epi64)
MVFIELD_X86(zip_high8, unpackhi_epi8)
MVFIELD_X86(zip_high16, unpackhi_epi16)
MVFIELD_X86(zip_high32, unpackhi_epi32)
MVFIELD_X86(zip_high64, unpackhi_epi64)

/// The bytes of a table at places from 0 to 15.
MVFIELD_X86(look_up, shuffle_epi8)
/// (a * b + 16384) >> 15
MVFIELD_X86(mul_q15, mulhrs_epi16)
/// The products of two neighbouring lanes, added in one of twice the width.
MVFIELD_X86(dot_u8_i8, maddubs_epi16)
MVFIELD_X86(dot_i16, madd_epi16)
/// The 64-bit products of the even lanes.
MVFIELD_X86(mul_even_u32, mul_epu32)
/// The SAD of each 8 bytes, in 64 bits.
MVFIELD_X86(sads, sad_epu8)

/// Adds the absolute differences of bytes, into any lanes: only total_of_sads() has a meaning.
template <class V>
V add_sads(V sum, V a, V b) {
  return add32(sum, sads(a, b));
}
inline std::uint32_t total_of_sads(V16 sum) {
  return static_cast<std::uint32_t>(_mm_cvtsi128_si32(add32(sum, zip_high64(sum, sum))));
}

/// The SADs of four bytes at eight positions along `row`, from byte `First`, which is 0 or 4.
/// `quad` has those four in every 32 bits.
template <int First, Register V>
V slide(V row, V quad) {
  constexpr int kDwords = First == 0 ? 0b10'01'01'00 : 0b11'10'10'01;
  if constexpr (sizeof(V) == 64) {
    return _mm512_dbsad_epu8(quad, row, kDwords);
  } else if constexpr (sizeof(V) == 32 && kRegisterBytes == 64) {
    return _mm256_dbsad_epu8(quad, row, kDwords);
  } else if constexpr (sizeof(V) == 32) {
    return _mm256_mpsadbw_epu8(row, quad, First * 0b001'001);
  } else {
    return _mm_mpsadbw_epu8(row, quad, First);
  }
}

/// The even 16-bit lanes of one vector, and the odd ones of another.
template <Register V>
V weave16(V even, V odd) {
  if constexpr (sizeof(V) == 16) {
    return _mm_blend_epi16(even, odd, 0xaa);
  } else if constexpr (sizeof(V) == 32) {
    return _mm256_blend_epi16(even, odd, 0xaa);
  } else {
    return _mm512_ternarylogic_epi32(even, odd, dwords<V>(0xffff), 0xe4);
  }
}
MVFIELD_PAIRED(weave16)

inline V16 load8(const void* from) { return _mm_loadu_si64(from); }
inline V16 load8_pair(const void* low, const void* high) {
  return V16(_mm_loadh_pi(__m128(load8(low)), static_cast<const __m64*>(high)));
}

/// The least unsigned 16-bit lane, and above it the place of the first such.
inline std::uint32_t least_word_and_place(V16 v) {
  return static_cast<std::uint32_t>(_mm_cvtsi128_si32(_mm_minpos_epu16(v)));
}
inline int least_word(V16 v) { return static_cast<std::uint16_t>(least_word_and_place(v)); }

// A bit for each lane of a comparison's result.
inline std::uint32_t bits_of8(V16 mask) { return _mm_movemask_epi8(mask); }
inline std::uint32_t bits_of32(V16 mask) { return _mm_movemask_ps(__m128(mask)); }

inline V16 blend(V16 mask, V16 yes, V16 no) { return _mm_blendv_epi8(no, yes, mask); }

#if MVFIELD_REGISTER_BYTES >= 32
inline V16 low_half(V32 v) { return _mm256_castsi256_si128(v); }
inline V16 high_half(V32 v) { return _mm256_extracti128_si256(v, 1); }
inline V32 join(V16 low, V16 high) { return _mm256_set_m128i(high, low); }
inline V32 twice(V16 v) { return _mm256_broadcastsi128_si256(v); }

/// After a pack: all the lanes from its first operand, and then those from the second.
inline V32 in_order(V32 packed) { return _mm256_permute4x64_epi64(packed, 0b11'01'10'00); }

inline V32 widen_u8(V16 v) { return _mm256_cvtepu8_epi16(v); }
inline V32 widen_u16(V16 v) { return _mm256_cvtepu16_epi32(v); }

inline std::uint32_t bits_of8(V32 mask) { return _mm256_movemask_epi8(mask); }
inline std::uint32_t bits_of32(V32 mask) { return _mm256_movemask_ps(__m256(mask)); }
inline V32 blend(V32 mask, V32 yes, V32 no) { return _mm256_blendv_epi8(no, yes, mask); }
#endif

#if MVFIELD_REGISTER_BYTES >= 64
inline V32 low_half(V64 v) { return _mm512_castsi512_si256(v); }
inline V32 high_half(V64 v) { return _mm512_extracti64x4_epi64(v, 1); }
inline V64 join(V32 low, V32 high) {
  return _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

inline V64 in_order(V64 packed) {
  return _mm512_permutexvar_epi64(V64{0, 2, 4, 6, 1, 3, 5, 7}, packed);
}

inline __mmask16 where_equal(V64 a, V64 b) { return _mm512_cmpeq_epi32_mask(a, b); }
inline __mmask16 where_greater(V64 a, V64 b) { return _mm512_cmpgt_epi32_mask(a, b); }
inline __mmask16 where_different(__mmask16 among, V64 a, V64 b) {
  return _mm512_mask_cmpneq_epi32_mask(among, a, b);
}
inline std::uint32_t bits_of32(__mmask16 mask) { return mask; }
inline V64 blend(__mmask16 mask, V64 yes, V64 no) { return _mm512_mask_blend_epi32(mask, no, yes); }

inline std::uint32_t bits_at_most(V32 a, V32 b) { return _mm256_cmple_epu16_mask(a, b); }
inline std::uint32_t bits_at_most(V64 a, V64 b) { return _mm512_cmple_epu16_mask(a, b); }

inline V64 slide_two_quads(V64 row, V64 quads) {
  return _mm512_dbsad_epu8(quads, row, 0b10'01'01'00);
}

/// Narrower gathers are left to plain loads, which are as quick on AMD's cores.
inline V64 gather32(const void* base, V64 places) {
  return _mm512_mask_i32gather_epi32(V64{}, 0xffff, places, base, 4);
}
#endif

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD

#undef MVFIELD_X86
