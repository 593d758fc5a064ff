// What kernels are written in: a processor's own operations, and those that are built from them.
// Where x86.hpp has a function for one of these names, it is the better match, and wins.
#pragma once

#include <bit>

#ifdef __aarch64__
#include "kernels/cpu/simd/neon.hpp"
#else
#include "kernels/cpu/simd/x86.hpp"
#endif

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

template <int First, class Half>
Pair<Half> slide(Pair<Half> row, Pair<Half> quad) {
  return {slide<First>(row.low, quad.low), slide<First>(row.high, quad.high)};
}
MVFIELD_PAIRED(blend)

// Masks of 32-bit lanes, in the form that blend() and bits_of32() are quickest with.
template <class V>
V where_equal(V a, V b) {
  return equal32(a, b);
}
template <class V>
V where_greater(V a, V b) {
  return greater_i32(a, b);
}
template <class V>
V where_different(V among, V a, V b) {
  return among & ~equal32(a, b);
}

/// The SADs of bytes 0 to 3 of a block at four positions along `row`, then those of bytes 4 to 7.
/// `quads` has each four twice.
template <class V>
V slide_two_quads(V row, V quads) {
  return zip_low64(slide<0>(row, zip_low64(quads, quads)), slide<4>(row, zip_high64(quads, quads)));
}

template <class V>
auto twice(V v) {
  return join(v, v);
}

/// The same 16 bytes throughout.
template <class V>
V repeated(V16 v) {
  if constexpr (sizeof(V) == 16) {
    return v;
  } else {
    return twice(repeated<HalfOf<V>>(v));
  }
}

template <class V, class Lane, class... More>
V pattern(More... values) {
  return repeated<V>(V16(Lanes<Lane, 16>{static_cast<Lane>(values)...}));
}

/// A vector of pieces of `Bytes` each. Piece i is at place(first + i).
template <class V, int Bytes, class Place>
[[gnu::always_inline]] inline V load_pieces(Place place, int first = 0) {
  if constexpr (sizeof(V) <= Bytes) {
    return load<V>(place(first));
  } else if constexpr (sizeof(V) == 16) {
    return load8_pair(place(first), place(first + 1));
  } else {
    return join(load_pieces<HalfOf<V>, Bytes>(place, first),
                load_pieces<HalfOf<V>, Bytes>(place, first + int{sizeof(V)} / 2 / Bytes));
  }
}

/// make(0) if that is a whole vector, and otherwise make(second) after it.
template <class V, class Make>
[[gnu::always_inline]] inline V joined(Make make, int second) {
  if constexpr (sizeof(make(0)) == sizeof(V)) {
    return make(0);
  } else {
    return join(make(0), make(second));
  }
}

inline std::uint32_t load_dword(const void* from) {
  std::uint32_t dword = 0;
  std::memcpy(&dword, from, sizeof dword);
  return dword;
}

/// Up to 16 bytes, then zeros. Nothing beyond them is read.
inline V16 load_some(const void* from, int count) {
  if (count >= 16) return load<V16>(from);
  if (count == 8) return load8(from);
  const auto dword_at = [&](int at) {
    return V16(Lanes<std::uint32_t, 16>{load_dword(static_cast<const char*>(from) + at)});
  };
  if (count == 4) return dword_at(0);
  if (count == 12) return zip_low64(load8(from), dword_at(8));
  V16 some{};
  std::memcpy(&some, from, count & 15);
  return some;
}

/// Up to 16 bytes. Nothing beyond them is written.
inline void store_some(void* to, V16 v, int count) {
  if (count >= 16) return store(to, v);
  if (count == 8) return void(std::memcpy(to, &v, 8));
  if (count == 4) return void(std::memcpy(to, &v, 4));
  std::memcpy(to, &v, count & 15);
}

template <int Half>
void store8(void* to, V16 v) {
  const long long half = v[Half];
  std::memcpy(to, &half, sizeof half);
}

/// The dwords at `places`, which count in dwords.
template <class V>
V gather32(const void* base, V places) {
  if constexpr (Paired<V>) {
    return {gather32(base, places.low), gather32(base, places.high)};
  } else {
    const auto at = Lanes<std::int32_t, sizeof(V)>(places);
    Lanes<std::uint32_t, sizeof(V)> values{};
    for (int i = 0; i < int{sizeof(V)} / 4; ++i) {
      values[i] = load_dword(static_cast<const std::uint32_t*>(base) + at[i]);
    }
    return V(values);
  }
}

/// Any address will do.
inline void prefetch(const void* base, std::ptrdiff_t offset) {
#ifdef __aarch64__
  asm volatile("prfm pldl1keep, [%0,%1]" : : "r"(base), "r"(offset));
#else
  // It is assembly because GCC drops calls to functions that only prefetch.
  asm volatile("prefetcht0 (%0,%1)" : : "r"(base), "r"(offset));
#endif
}

/// The same for what is not needed yet, and would crowd the first cache.
inline void prefetch_far(const void* base, std::ptrdiff_t offset) {
#ifdef __aarch64__
  asm volatile("prfm pldl2keep, [%0,%1]" : : "r"(base), "r"(offset));
#else
  asm volatile("prefetcht1 (%0,%1)" : : "r"(base), "r"(offset));
#endif
}

/// Hides where a value came from, so that the compiler cannot rearrange the sums that use it.
template <class V>
[[gnu::always_inline]] inline void pin(V& v) {
  if constexpr (std::is_scalar_v<V>) {
    asm("" : "+r"(v));
  } else if constexpr (Paired<V>) {
    pin(v.low);
    pin(v.high);
  } else {
#ifdef __aarch64__
    asm("" : "+w"(v));
#else
    asm("" : "+v"(v));
#endif
  }
}

inline V16 in_order(V16 packed) { return packed; }
template <class Half>
Pair<Half> in_order(Pair<Half> packed) {
  const Half low = in_order(packed.low);
  const Half high = in_order(packed.high);
  if constexpr (sizeof(Half) == 16) {
    return {zip_low64(low, high), zip_high64(low, high)};
  } else {
    return {join(low_half(low), low_half(high)), join(high_half(low), high_half(high))};
  }
}

template <class V>
auto widen_u8(V v) {
  return join(zip_low8(v, V{}), zip_high8(v, V{}));
}
template <class V>
auto widen_u16(V v) {
  return join(zip_low16(v, V{}), zip_high16(v, V{}));
}

/// Adds neighbouring unsigned 16-bit lanes into 32-bit ones.
template <class V>
V widen_pairs(V v) {
  return add32(v & dwords<V>(0xffff), right_u32(v, 16));
}

/// |a - b|
template <class V>
V distance_u16(V a, V b) {
  return sub16(max_u16(a, b), min_u16(a, b));
}

/// Combines the halves of a vector until `Bytes` are left.
template <int Bytes = 16, class V, class Combine>
[[gnu::always_inline]] inline VectorOf<Bytes> fold(V v, Combine combine) {
  if constexpr (sizeof(V) == Bytes) {
    return v;
  } else {
    return fold<Bytes>(combine(low_half(v), high_half(v)), combine);
  }
}

template <class V>
V16 fold_add32(V v) {
  return fold(v, [](auto a, auto b) { return add32(a, b); });
}
template <class V>
V16 fold_adds_u16(V v) {
  return fold(v, [](auto a, auto b) { return adds_u16(a, b); });
}
template <class V>
V16 fold_min_u16(V v) {
  return fold(v, [](auto a, auto b) { return min_u16(a, b); });
}

template <class V>
std::uint32_t total_of_sads(V sum) {
  return total_of_sads(fold_add32(sum));
}

/// The sum must fit 32 bits.
template <class V>
std::uint32_t total32(V v) {
  V16 sum = fold_add32(v);
  sum = add32(sum, zip_high64(sum, sum));
  return Lanes<std::uint32_t, 16>(add32(sum, right_u64(sum, 32)))[0];
}

inline std::uint64_t total64(V32 v) {
  const V16 sum = add64(low_half(v), high_half(v));
  return static_cast<std::uint64_t>(sum[0] + sum[1]);
}

template <class V>
int least_word(V v) {
  return least_word(fold_min_u16(v));
}

template <class Half>
std::uint32_t bits_of8(Pair<Half> mask) {
  return bits_of8(mask.low) | bits_of8(mask.high) << sizeof(Half);
}
template <class Half>
std::uint32_t bits_of32(Pair<Half> mask) {
  return bits_of32(mask.low) | bits_of32(mask.high) << sizeof(Half) / 4;
}

/// A bit for each unsigned 16-bit lane of `a` that is at most that of `b`.
template <class V>
std::uint32_t bits_at_most(V a, V b) {
  const V mask = equal16(min_u16(a, b), a);
  return bits_of8(in_order(pack_i8(low_half(mask), high_half(mask))));
}

/// Calls visit(i) for each bit i that is set.
template <class Visit>
[[gnu::always_inline]] inline void for_each_bit(std::uint64_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<std::size_t>(std::countr_zero(bits)));
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
