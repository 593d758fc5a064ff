// Vectors of 16, 32 and 64 bytes. One that is wider than the registers is a pair of halves.
//
// They have no lane type: an operation's name says what it takes them for. As on x86, an operation
// that moves data stays within each 16 bytes unless it says otherwise.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/cpu/simd/target.hpp"

/// Carries an operation on registers over to pairs. Arguments that are not pairs go to both halves.
#define MVFIELD_PAIRED(operation)                                                                \
  template <class Half, class... More>                                                           \
  [[gnu::always_inline]] inline Pair<Half> operation(Pair<Half> first, More... more) {           \
    return {operation(first.low, low_part(more)...), operation(first.high, high_part(more)...)}; \
  }

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

inline constexpr const char* kSetName = MVFIELD_QUOTED(MVFIELD_ISA);
inline constexpr int kRegisterBytes = MVFIELD_REGISTER_BYTES;
inline constexpr int kWideBytes = MVFIELD_WIDE_BYTES;

template <class Lane, int Bytes>
struct LanesOf {
  typedef Lane Type __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using): for GCC.
};
/// The compiler's own vectors, whose operators work on each lane.
template <class Lane, int Bytes>
using Lanes = typename LanesOf<Lane, Bytes>::Type;

template <class Half>
struct Pair {
  Half low;
  Half high;
};

using V16 = Lanes<long long, 16>;
using V32 = std::conditional_t<kRegisterBytes >= 32, Lanes<long long, 32>, Pair<V16>>;
using V64 = std::conditional_t<kRegisterBytes >= 64, Lanes<long long, 64>, Pair<V32>>;

template <int Bytes>
using VectorOf = std::conditional_t<Bytes <= 16, V16, std::conditional_t<Bytes == 32, V32, V64>>;
template <class V>
using HalfOf = VectorOf<sizeof(V) / 2>;

/// For kernels that work at any width.
using Wide = VectorOf<kWideBytes>;
/// How many blocks are searched side by side: see lanes.hpp.
inline constexpr int kLanes = kWideBytes / 4;

template <class V>
concept Paired = std::is_class_v<V>;
template <class V>
concept Register = !Paired<V>;

template <class T>
[[gnu::always_inline]] inline auto low_part(T value) {
  if constexpr (Paired<T>) {
    return value.low;
  } else {
    return value;
  }
}
template <class T>
[[gnu::always_inline]] inline auto high_part(T value) {
  if constexpr (Paired<T>) {
    return value.high;
  } else {
    return value;
  }
}

template <class Half>
Half low_half(Pair<Half> v) {
  return v.low;
}
template <class Half>
Half high_half(Pair<Half> v) {
  return v.high;
}
template <class Half>
  requires(sizeof(Half) >= kRegisterBytes)
Pair<Half> join(Half low, Half high) {
  return {low, high};
}

template <class Half>
Pair<Half> operator&(Pair<Half> a, Pair<Half> b) {
  return {a.low & b.low, a.high & b.high};
}
template <class Half>
Pair<Half> operator|(Pair<Half> a, Pair<Half> b) {
  return {a.low | b.low, a.high | b.high};
}
template <class Half>
Pair<Half> operator~(Pair<Half> v) {
  return {~v.low, ~v.high};
}

template <class V>
V load(const void* from) {
  if constexpr (Paired<V>) {
    return {load<HalfOf<V>>(from), load<HalfOf<V>>(static_cast<const char*>(from) + sizeof(V) / 2)};
  } else {
    V v;
    std::memcpy(&v, from, sizeof v);
    return v;
  }
}

template <class V>
void store(void* to, V v) {
  if constexpr (Paired<V>) {
    store(to, v.low);
    store(static_cast<char*>(to) + sizeof(V) / 2, v.high);
  } else {
    std::memcpy(to, &v, sizeof v);
  }
}

/// `value` in every lane of its size.
template <class V, class Lane>
V filled(Lane value) {
  if constexpr (Paired<V>) {
    const auto half = filled<HalfOf<V>>(value);
    return {half, half};
  } else {
    return V(Lanes<Lane, sizeof(V)>{} + value);
  }
}
template <class V>
V bytes(int value) {
  return filled<V>(static_cast<std::uint8_t>(value));
}
template <class V>
V words(int value) {
  return filled<V>(static_cast<std::uint16_t>(value));
}
template <class V>
V dwords(std::uint32_t value) {
  return filled<V>(value);
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
