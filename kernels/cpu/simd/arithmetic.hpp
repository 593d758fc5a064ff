// The operations that compilers have for every processor. A number in a name is the lanes' width in
// bits, after `u` or `i` where the sign matters.
#pragma once

#include "kernels/cpu/simd/vectors.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): `Lane` is a type.
#define MVFIELD_BINARY(name, Lane, expression)     \
  template <Register V>                            \
  V name(V first, V second) {                      \
    const auto a = Lanes<Lane, sizeof(V)>(first);  \
    const auto b = Lanes<Lane, sizeof(V)>(second); \
    return V(expression);                          \
  }                                                \
  MVFIELD_PAIRED(name)

#define MVFIELD_SHIFT(name, Lane, expression)     \
  template <Register V>                           \
  V name(V first, int count) {                    \
    const auto a = Lanes<Lane, sizeof(V)>(first); \
    return V(expression);                         \
  }                                               \
  MVFIELD_PAIRED(name)
// NOLINTEND(bugprone-macro-parentheses)

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

// clang-format off
MVFIELD_BINARY(add8, std::uint8_t, a + b)
MVFIELD_BINARY(add16, std::uint16_t, a + b)
MVFIELD_BINARY(add32, std::uint32_t, a + b)
MVFIELD_BINARY(add64, std::uint64_t, a + b)
MVFIELD_BINARY(sub16, std::uint16_t, a - b)
MVFIELD_BINARY(sub32, std::uint32_t, a - b)
MVFIELD_BINARY(mul16, std::uint16_t, a * b)
MVFIELD_BINARY(mul32, std::uint32_t, a * b)
MVFIELD_BINARY(min_i32, std::int32_t, a < b ? a : b)
MVFIELD_BINARY(max_i32, std::int32_t, a > b ? a : b)

// All ones where they hold.
MVFIELD_BINARY(equal16, std::int16_t, a == b)
MVFIELD_BINARY(equal32, std::int32_t, a == b)
MVFIELD_BINARY(greater_i8, std::int8_t, a > b)
MVFIELD_BINARY(greater_i16, std::int16_t, a > b)
MVFIELD_BINARY(greater_i32, std::int32_t, a > b)

MVFIELD_SHIFT(left16, std::uint16_t, a << count)
MVFIELD_SHIFT(left32, std::uint32_t, a << count)
MVFIELD_SHIFT(left64, std::uint64_t, a << count)
MVFIELD_SHIFT(right_u16, std::uint16_t, a >> count)
MVFIELD_SHIFT(right_i16, std::int16_t, a >> count)
MVFIELD_SHIFT(right_u32, std::uint32_t, a >> count)
MVFIELD_SHIFT(right_i32, std::int32_t, a >> count)
MVFIELD_SHIFT(right_u64, std::uint64_t, a >> count)
// clang-format on

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD

#undef MVFIELD_BINARY
#undef MVFIELD_SHIFT
