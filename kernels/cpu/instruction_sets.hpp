// The sets of kernels, and the choice among them at run time.
#pragma once

#include "kernels/cpu/tuned.hpp"

namespace mvfield::kernels::cpu {

bool is_supported(Simd simd);

/// Throws BackendError if the processor lacks a named set.
const InstructionSet& instruction_set(Simd simd = Simd::automatic);

// The files in isa/. One may be called only if it is supported.
const InstructionSet& portable_set();
const InstructionSet& sse41_set();
const InstructionSet& avx2_set();
const InstructionSet& narrow_avx2_set();
const InstructionSet& avx512_set();
const InstructionSet& neon_set();

}  // namespace mvfield::kernels::cpu
