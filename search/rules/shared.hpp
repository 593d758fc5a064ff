// What lets one header serve the host, CUDA and HIP. Headers that include this one hold the rules
// of the search: they use no library, and index no local array at run time, which a GPU would
// have to keep in slow memory.
#pragma once

#include <cstdint>

#if defined(__CUDACC__) || defined(__HIP__)
#define MVFIELD_SHARED __attribute__((host, device, always_inline)) constexpr
#define MVFIELD_UNROLL _Pragma("unroll")
#else
#define MVFIELD_SHARED __attribute__((always_inline)) constexpr
#define MVFIELD_UNROLL
#endif

namespace mvfield::search {

template <class T>
MVFIELD_SHARED T least(T a, T b) {
  return b < a ? b : a;
}

template <class T>
MVFIELD_SHARED T greatest(T a, T b) {
  return a < b ? b : a;
}

template <class T>
MVFIELD_SHARED T clamp(T value, T low, T high) {
  return least(greatest(value, low), high);
}

template <class T>
MVFIELD_SHARED T magnitude(T value) {
  return value < 0 ? -value : value;
}

MVFIELD_SHARED int divide_up(int value, int divisor) { return (value + divisor - 1) / divisor; }

}  // namespace mvfield::search
