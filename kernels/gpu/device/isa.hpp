// Kernels are written over an `Isa`: a struct of static functions that stand for a vendor's
// instructions. They use no library, and index no local array at run time.
//
//   kWave                               32 or 64
//   thread()                            its index in the workgroup
//   group_x(), group_y(), group_z()
//   sync_wave(), sync_group()           barriers, which also order accesses to memory
//   load(pointer)                       of a Word, Wide or Chunk that this launch does not write
//   atomic_add(p, v), atomic_min(p, v)  of 64 bits, in shared or global memory
//
// The whole wave calls these together:
//
//   shuffle(word, lane)                 that lane's word
//   first_lane(condition)               the first lane for which it holds, or -1
//   wave_min(word)
//
// And these are arithmetic on packed samples:
//
//   funnel(low, high, bits)             the 32 bits of high:low that start at bits % 32
//   sad(a, b, sum)                      sum + the distances of four bytes
//
// A vendor derives its Isa from Portable, and hides whatever it has a better instruction for.
#pragma once

#include <cstddef>

#include "search/shared.hpp"

#if defined(__CUDACC__) || defined(__HIP__)
#define MVFIELD_DEVICE __attribute__((device, always_inline)) inline
#define MVFIELD_UNROLL _Pragma("unroll")
#define MVFIELD_KEEP_LOOP _Pragma("unroll 1")
#else
#define MVFIELD_DEVICE inline
#define MVFIELD_UNROLL
#define MVFIELD_KEEP_LOOP
#endif

namespace mvfield::kernels::gpu {

using Byte = std::uint8_t;
using Deep = std::uint16_t;
using Word = std::uint32_t;
using Wide = std::uint64_t;

struct alignas(16) Chunk {
  Word words[4];
};

template <class Isa>
struct Portable {
  static constexpr bool kHasSignedDot = false;  ///< As one instruction.

  MVFIELD_DEVICE static int lane() { return Isa::thread() & (Isa::kWave - 1); }
  MVFIELD_DEVICE static bool any(bool condition) { return Isa::first_lane(condition) >= 0; }
  MVFIELD_DEVICE static Word shuffle_xor(Word word, int mask) {
    return Isa::shuffle(word, Isa::lane() ^ mask);
  }

  MVFIELD_DEVICE static const Byte* row_at(const Byte* first, int stride, int row) {
    return first + std::ptrdiff_t{stride} * row;
  }

  /// Byte i of the result is the byte of high:low that hexadecimal digit i of `picks` names.
  MVFIELD_DEVICE static Word permute(Word low, Word high, Word picks) {
    Word word = 0;
    MVFIELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      word |= static_cast<Word>((Wide{high} << 32 | low) >> 8 * (picks >> 4 * i & 7) & 0xff)
              << 8 * i;
    }
    return word;
  }

  /// As sad(), over the bytes that are 0xff in `keep`. The others are 0 there, and in `current`.
  MVFIELD_DEVICE static Word masked_sad(Word reference, Word current, Word keep, Word sum) {
    return Isa::sad(reference & keep, current, sum);
  }

  /// sum + the distances of two 16-bit samples.
  MVFIELD_DEVICE static Word deep_sad(Word a, Word b, Word sum) {
    const int low = static_cast<int>(a & 0xffff) - static_cast<int>(b & 0xffff);
    const int high = static_cast<int>(a >> 16) - static_cast<int>(b >> 16);
    return sum + static_cast<Word>(search::magnitude(low) + search::magnitude(high));
  }

  /// sum + the products of four bytes.
  MVFIELD_DEVICE static Word dot(Word a, Word b, Word sum) {
    MVFIELD_UNROLL
    for (int bit = 0; bit < 32; bit += 8) sum += (a >> bit & 0xff) * (b >> bit & 0xff);
    return sum;
  }

  /// The same, where the bytes of `taps` are signed.
  MVFIELD_DEVICE static int signed_dot(Word samples, Word taps, int sum) {
    MVFIELD_UNROLL
    for (int bit = 0; bit < 32; bit += 8) {
      sum += static_cast<int>(samples >> bit & 0xff) * static_cast<std::int8_t>(taps >> bit);
    }
    return sum;
  }

  /// sum + the squared distances of four bytes.
  MVFIELD_DEVICE static Word ssd(Word a, Word b, Word sum) {
    return Isa::dot(a, a, Isa::dot(b, b, sum)) - 2 * Isa::dot(a, b, 0);
  }

  /// search::average() of four bytes.
  MVFIELD_DEVICE static Word average(Word a, Word b) {
    return (a | b) - (((a ^ b) & 0xfefefefe) >> 1);
  }

  /// The SADs of four neighbouring positions. Position i matches bytes i to i + 3 of high:low.
  class SlidingSad {
   public:
    /// The sums may be 16 bits wide, so widen() must come after this many additions at most.
    static constexpr int kCapacity = 64;

    MVFIELD_DEVICE void add(Word low, Word high, Word current) {
      MVFIELD_UNROLL
      for (int i = 0; i < 4; ++i) sums_[i] = Isa::sad(at(low, high, i), current, sums_[i]);
    }
    MVFIELD_DEVICE void add_masked(Word low, Word high, Word current, Word keep) {
      MVFIELD_UNROLL
      for (int i = 0; i < 4; ++i) {
        sums_[i] = Isa::masked_sad(at(low, high, i), current, keep, sums_[i]);
      }
    }
    MVFIELD_DEVICE void widen() {}
    /// Valid after widen().
    MVFIELD_DEVICE Word operator[](int position) const { return sums_[position]; }

   private:
    MVFIELD_DEVICE static Word at(Word low, Word high, int position) {
      return position == 0 ? low : Isa::funnel(low, high, 8 * position);
    }

    Word sums_[4] = {};
  };
};

}  // namespace mvfield::kernels::gpu
