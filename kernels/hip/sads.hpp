// AMD's seven SAD instructions, as an Isa offers them. S(a, b) is the sum of the distances of four
// bytes, and M(a, b) leaves out those where b's byte is 0. Window i is bytes i to i + 3 of a.
//
//   sad_u8(a, b, sum)                  sum + S(a, b)
//   sad_hi_u8(a, b, sum)               sum + (S(a, b) << 16)
//   sad_u16(a, b, sum)                 sum + the distances of two 16-bit samples
//   msad_u8(a, b, sum)                 sum + M(a, b)
//   qsad_pk_u16_u8(a, b, sums)         16-bit sum i + S(window i, b), which wraps
//   mqsad_pk_u16_u8(a, b, sums)        16-bit sum i + M(window i, b), which wraps
//   mqsad_u32_u8(a, b, sums)           32-bit sum i + M(window i, b)
#pragma once

#include "kernels/gpu/device/isa.hpp"

namespace mvfield::kernels::hip {

using gpu::Byte;
using gpu::Chunk;
using gpu::Wide;
using gpu::Word;

/// `Machine` is an Isa that has the seven. This puts them under the kernels that all GPUs share.
template <class Machine>
struct WithSads : Machine {
  static constexpr bool kHasQuadSads = true;

  MVFIELD_DEVICE static Word sad(Word a, Word b, Word sum) { return Machine::sad_u8(a, b, sum); }
  MVFIELD_DEVICE static Word deep_sad(Word a, Word b, Word sum) {
    return Machine::sad_u16(a, b, sum);
  }
};

}  // namespace mvfield::kernels::hip
