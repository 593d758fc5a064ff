// The seven instructions of kernels/hip/sads.hpp in software, after the pseudocode in AMD's
// manuals.
#pragma once

#include "kernels/hip/bodies.hpp"

namespace mvfield::test {

/// `Machine` is any other Isa: fibers on the host, or NVIDIA's.
template <class Machine>
struct Modelled : Machine {
  using Word = kernels::gpu::Word;
  using Wide = kernels::gpu::Wide;
  using Chunk = kernels::gpu::Chunk;

  MVFIELD_DEVICE static Word sad_u8(Word a, Word b, Word sum) { return sum + distance<8>(a, b); }
  MVFIELD_DEVICE static Word sad_hi_u8(Word a, Word b, Word sum) {
    return sum + (distance<8>(a, b) << 16);
  }
  MVFIELD_DEVICE static Word sad_u16(Word a, Word b, Word sum) { return sum + distance<16>(a, b); }
  MVFIELD_DEVICE static Word msad_u8(Word a, Word b, Word sum) {
    return sum + distance<8, true>(a, b);
  }
  MVFIELD_DEVICE static Wide qsad_pk_u16_u8(Wide a, Word b, Wide sums) {
    return packed_quad<sad_u8>(a, b, sums);
  }
  MVFIELD_DEVICE static Wide mqsad_pk_u16_u8(Wide a, Word b, Wide sums) {
    return packed_quad<msad_u8>(a, b, sums);
  }
  MVFIELD_DEVICE static Chunk mqsad_u32_u8(Wide a, Word b, Chunk sums) {
    for (int i = 0; i < 4; ++i) sums.words[i] = msad_u8(window(a, i), b, sums.words[i]);
    return sums;
  }

 private:
  template <int kBits, bool kSkipsZeros = false>
  MVFIELD_DEVICE static Word distance(Word a, Word b) {
    Word sum = 0;
    for (int bit = 0; bit < 32; bit += kBits) {
      const auto p = static_cast<int>(a >> bit & ((1U << kBits) - 1));
      const auto q = static_cast<int>(b >> bit & ((1U << kBits) - 1));
      sum += kSkipsZeros && q == 0 ? 0 : search::magnitude(p - q);
    }
    return sum;
  }

  MVFIELD_DEVICE static Word window(Wide a, int i) { return static_cast<Word>(a >> 8 * i); }

  /// Each sum wraps, and carries nothing into the next.
  template <auto kSingle>
  MVFIELD_DEVICE static Wide packed_quad(Wide a, Word b, Wide sums) {
    Wide result = 0;
    for (int i = 0; i < 4; ++i) {
      result |= Wide{kSingle(window(a, i), b, static_cast<Word>(sums >> 16 * i)) & 0xffff}
                << 16 * i;
    }
    return result;
  }
};

}  // namespace mvfield::test
