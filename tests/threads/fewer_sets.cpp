// The instruction sets share one source, which takes long to compile, and none of them differs in
// how it uses threads. So the ThreadSanitizer build has these two stand for others.
#include "kernels/cpu/instruction_sets.hpp"

namespace mvfield::kernels::cpu {

const InstructionSet& sse41_set() { return portable_set(); }
const InstructionSet& avx512_set() { return avx2_set(); }

}  // namespace mvfield::kernels::cpu
