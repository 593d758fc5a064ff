// Tells the build whether a clang can compile the kernels' headers, and link a code object.
#include "kernels/hip/bodies.hpp"
#include "kernels/hip/isa.hpp"

extern "C" __attribute__((global)) void mvfield_trial(unsigned* word) {
  using mvfield::kernels::hip::Isa;
  *word = Isa::wave_min(*word) + static_cast<unsigned>(Isa::ballot(*word > 0));
}
