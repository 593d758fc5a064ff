// PixelKernels::halve.
#pragma once

#include "kernels/cpu/loops.hpp"
#include "kernels/cpu/simd/operations.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// The means of 2x2 samples, in lanes of twice their width.
inline Wide means(const std::uint8_t* upper, const std::uint8_t* lower) {
  const Wide ones = bytes<Wide>(1);
  const Wide sums = add16(dot_u8_i8(load<Wide>(upper), ones), dot_u8_i8(load<Wide>(lower), ones));
  return mul_q15(sums, words<Wide>(1 << 13));
}

inline Wide means(const std::uint16_t* upper, const std::uint16_t* lower) {
  const Wide sums = add32(widen_pairs(load<Wide>(upper)), widen_pairs(load<Wide>(lower)));
  return right_u32(add32(sums, dwords<Wide>(2)), 2);
}

template <class Sample>
[[gnu::flatten]] void halve(const Sample* upper, const Sample* lower, Sample* to, int count) {
  constexpr std::ptrdiff_t kRun = kWideBytes / sizeof(Sample);
  if (count < kRun) return Loops<Sample>::halve(upper, lower, to, count);
  const std::ptrdiff_t stride = (lower - upper) * std::ptrdiff_t{sizeof(Sample)};
  for (std::ptrdiff_t next = 0; next < count; next += kRun) {
    const std::ptrdiff_t x = std::min(next, count - kRun);
    // The first level reads the caller's frame from memory, so ask for the rows of a later call.
    for (int line = 0; line < 2 * kWideBytes; line += 64) {
      for (const int row : {4, 5}) prefetch(upper + 2 * x, row * stride + line);
    }
    const Wide left = means(upper + 2 * x, lower + 2 * x);
    const Wide right = means(upper + 2 * x + kRun, lower + 2 * x + kRun);
    store(to + x, in_order(sizeof(Sample) == 1 ? pack_u8(left, right) : pack_u16(left, right)));
  }
}

inline void add_pyramid(InstructionSet& set) {
  set.table.shallow.halve = halve<std::uint8_t>;
  set.table.deep.halve = halve<std::uint16_t>;
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
