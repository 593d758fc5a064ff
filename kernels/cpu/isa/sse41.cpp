#define MVFIELD_FOR_SSE41
#include "kernels/cpu/simd/all.hpp"

const mvfield::kernels::cpu::InstructionSet& mvfield::kernels::cpu::sse41_set() {
  static const InstructionSet set = sse41::all_kernels();
  return set;
}
