#define MVFIELD_FOR_AVX512
#include "kernels/cpu/simd/wide.hpp"
#include "kernels/cpu/tuned.hpp"

const mvfield::kernels::cpu::InstructionSet& mvfield::kernels::cpu::avx512_set() {
  static const InstructionSet set = avx512::with_wide_kernels(avx2_set());
  return set;
}
