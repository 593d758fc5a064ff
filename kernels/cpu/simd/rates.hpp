// The rate term in 16-bit lanes.
#pragma once

#include "kernels/cpu/simd/operations.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// search::golomb_bits() of each 16-bit lane.
template <class V>
V golomb_bits(V values) {
  // What a nibble asks for if it is in the high byte. The low byte takes 16 off, and a high byte of
  // zero leaves the 1 that is the least code.
  const V by_low = pattern<V, std::uint64_t>(0x1717171715151301, 0x1919191919191919);
  const V by_high = pattern<V, std::uint64_t>(0x1f1f1f1f1d1d1b01, 0x2121212121212121);
  const V nibble = bytes<V>(15);
  const V size = abs16(values);
  const V both =
      max_u8(look_up(by_low, size & nibble), look_up(by_high, right_u16(size, 4) & nibble));
  return max_i16(subs_u8(both, words<V>(0xff10)), right_u16(both, 8));
}

/// The largest lambda for which a component's rate fits 15 bits.
inline constexpr int kMostWordLambda = 1023;

/// The rates of one component at eight whole pixels, the first of which is `difference` quarter
/// pixels from the predictor.
inline V16 rates_from(int difference, int lambda) {
  const V16 pixels = pattern<V16, std::int16_t>(0, 4, 8, 12, 16, 20, 24, 28);
  return mul16(golomb_bits(add16(words<V16>(difference), pixels)), words<V16>(lambda));
}

/// 0, 1, 2 and so on through all the 16-bit lanes.
template <class V>
V counting_words() {
  if constexpr (sizeof(V) == 16) {
    return pattern<V16, std::int16_t>(0, 1, 2, 3, 4, 5, 6, 7);
  } else {
    const auto half = counting_words<HalfOf<V>>();
    return join(half, add16(half, words<HalfOf<V>>(sizeof(V) / 4)));
  }
}

/// All ones in the 16-bit lanes from `count` on.
inline V16 words_from(int count) {
  return greater_i16(pattern<V16, std::int16_t>(1, 2, 3, 4, 5, 6, 7, 8), words<V16>(count));
}

/// All ones in the 16-bit lanes that are outside low..high.
template <class V>
V outside(V values, int low, int high) {
  return greater_i16(words<V>(low), values) | greater_i16(values, words<V>(high));
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
