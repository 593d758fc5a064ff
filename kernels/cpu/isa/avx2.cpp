#define MVFIELD_FOR_AVX2
#include "kernels/cpu/simd/all.hpp"

const mvfield::kernels::cpu::InstructionSet& mvfield::kernels::cpu::avx2_set() {
  static const InstructionSet set = avx2::all_kernels();
  return set;
}

const mvfield::kernels::cpu::InstructionSet& mvfield::kernels::cpu::narrow_avx2_set() {
  static const InstructionSet set = avx2::with_narrow_sads<16>(avx2_set());
  return set;
}
