// The operations of x86.hpp, which says what they do, on NEON with the dot-product extension.
#pragma once

#include <bit>

#include "kernels/cpu/simd/arithmetic.hpp"

#define MVFIELD_NEON(name, Type, expression) \
  inline V16 name(V16 first, V16 second) {   \
    const auto a = Type(first);              \
    const auto b = Type(second);             \
    return V16(expression);                  \
  }                                          \
  MVFIELD_PAIRED(name)

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

MVFIELD_NEON(min_i8, int8x16_t, vminq_s8(a, b))
MVFIELD_NEON(min_i16, int16x8_t, vminq_s16(a, b))
MVFIELD_NEON(min_u16, uint16x8_t, vminq_u16(a, b))
MVFIELD_NEON(min_u32, uint32x4_t, vminq_u32(a, b))
MVFIELD_NEON(max_i8, int8x16_t, vmaxq_s8(a, b))
MVFIELD_NEON(max_u8, uint8x16_t, vmaxq_u8(a, b))
MVFIELD_NEON(max_i16, int16x8_t, vmaxq_s16(a, b))
MVFIELD_NEON(max_u16, uint16x8_t, vmaxq_u16(a, b))
MVFIELD_NEON(max_u32, uint32x4_t, vmaxq_u32(a, b))
MVFIELD_NEON(average_u8, uint8x16_t, vrhaddq_u8(a, b))
MVFIELD_NEON(average_u16, uint16x8_t, vrhaddq_u16(a, b))

MVFIELD_NEON(adds_i16, int16x8_t, vqaddq_s16(a, b))
MVFIELD_NEON(adds_u16, uint16x8_t, vqaddq_u16(a, b))
MVFIELD_NEON(subs_u8, uint8x16_t, vqsubq_u8(a, b))
MVFIELD_NEON(subs_u16, uint16x8_t, vqsubq_u16(a, b))

MVFIELD_NEON(pack_u8, int16x8_t, vqmovun_high_s16(vqmovun_s16(a), b))
MVFIELD_NEON(pack_i8, int16x8_t, vqmovn_high_s16(vqmovn_s16(a), b))
MVFIELD_NEON(pack_u16, int32x4_t, vqmovun_high_s32(vqmovun_s32(a), b))
MVFIELD_NEON(pack_i16, int32x4_t, vqmovn_high_s32(vqmovn_s32(a), b))

MVFIELD_NEON(zip_low8, uint8x16_t, vzip1q_u8(a, b))
MVFIELD_NEON(zip_low16, uint16x8_t, vzip1q_u16(a, b))
MVFIELD_NEON(zip_low32, uint32x4_t, vzip1q_u32(a, b))
MVFIELD_NEON(zip_low64, uint64x2_t, vzip1q_u64(a, b))
MVFIELD_NEON(zip_high8, uint8x16_t, vzip2q_u8(a, b))
MVFIELD_NEON(zip_high16, uint16x8_t, vzip2q_u16(a, b))
MVFIELD_NEON(zip_high32, uint32x4_t, vzip2q_u32(a, b))
MVFIELD_NEON(zip_high64, uint64x2_t, vzip2q_u64(a, b))

MVFIELD_NEON(weave16, uint16x8_t, vbslq_u16(uint16x8_t(dwords<V16>(0xffff)), a, b))
MVFIELD_NEON(look_up, uint8x16_t, vqtbl1q_u8(a, b))
MVFIELD_NEON(mul_q15, int16x8_t, vqrdmulhq_s16(a, b))
MVFIELD_NEON(dot_i16, int16x8_t,
             vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)))
MVFIELD_NEON(mul_even_u32, uint64x2_t, vmull_u32(vmovn_u64(a), vmovn_u64(b)))

inline V16 abs16(V16 v) { return V16(vabsq_s16(int16x8_t(v))); }
inline V16 abs32(V16 v) { return V16(vabsq_s32(int32x4_t(v))); }
MVFIELD_PAIRED(abs16)
MVFIELD_PAIRED(abs32)

/// No kernel comes near the sums at which x86 saturates.
inline V16 dot_u8_i8(V16 samples, V16 taps) {
  return add16(mul16(samples & words<V16>(0xff), right_i16(left16(taps, 8), 8)),
               mul16(right_u16(samples, 8), right_i16(taps, 8)));
}
MVFIELD_PAIRED(dot_u8_i8)

inline V16 add_sads(V16 sum, V16 a, V16 b) {
  return V16(vdotq_u32(uint32x4_t(sum), vabdq_u8(uint8x16_t(a), uint8x16_t(b)), vdupq_n_u8(1)));
}
inline V16 sads(V16 a, V16 b) { return V16(vpaddlq_u32(uint32x4_t(add_sads(V16{}, a, b)))); }
inline std::uint32_t total_of_sads(V16 sum) { return vaddvq_u32(uint32x4_t(sum)); }
MVFIELD_PAIRED(add_sads)
MVFIELD_PAIRED(sads)

template <int First, Register V>
V slide(V row, V quad) {
  const V16 windows = V16(uint8x16_t{0, 1, 2, 3, 1, 2, 3, 4, 2, 3, 4, 5, 3, 4, 5, 6});
  const auto four_from = [&](int first) {
    return uint16x8_t(add_sads(V16{}, look_up(row, add8(windows, bytes<V16>(first))), quad));
  };
  return V(vuzp1q_u16(four_from(First), four_from(First + 4)));
}

inline V16 load8(const void* from) {
  return V16(vcombine_u8(vld1_u8(static_cast<const std::uint8_t*>(from)), vdup_n_u8(0)));
}
inline V16 load8_pair(const void* low, const void* high) {
  return V16(vcombine_u8(vld1_u8(static_cast<const std::uint8_t*>(low)),
                         vld1_u8(static_cast<const std::uint8_t*>(high))));
}

inline std::uint32_t bits_of8(V16 mask) {
  const uint8x16_t bits = uint8x16_t(mask & filled<V16>(0x8040'2010'0804'0201ULL));
  return vaddv_u8(vget_low_u8(bits)) | vaddv_u8(vget_high_u8(bits)) << 8;
}
inline std::uint32_t bits_of32(V16 mask) {
  return vaddvq_u32(uint32x4_t(mask) & uint32x4_t{1, 2, 4, 8});
}

inline int least_word(V16 v) { return vminvq_u16(uint16x8_t(v)); }
inline std::uint32_t least_word_and_place(V16 v) {
  const int least = least_word(v);
  return least | std::countr_zero(bits_of8(equal16(v, words<V16>(least)))) / 2 << 16;
}

inline V16 blend(V16 mask, V16 yes, V16 no) {
  return V16(vbslq_u8(uint8x16_t(mask), uint8x16_t(yes), uint8x16_t(no)));
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD

#undef MVFIELD_NEON
