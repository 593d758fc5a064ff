#define MVFIELD_FOR_NEON
#include "kernels/cpu/simd/all.hpp"

const mvfield::kernels::cpu::InstructionSet& mvfield::kernels::cpu::neon_set() {
  static const InstructionSet set = neon::all_kernels();
  return set;
}
