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
//   ballot(condition)                   a bit for each lane in which it holds, as a Wide
//   wave_min(word)
//
// And these are arithmetic on packed samples:
//
//   funnel(low, high, bits)             the 32 bits of high:low that start at bits % 32
//   sad(a, b, sum)                      sum + the distances of four bytes
//
// A vendor derives its Isa from Portable, and hides whatever it has a better instruction for. For
// shortcuts.inc it also names `Slim`: an Isa whose waves are kSlimWaves parts of a real one.
#pragma once

#include <cstddef>

#include "search/rules/shared.hpp"
#include "search/rules/vectors.hpp"

#if defined(__CUDACC__) || defined(__HIP__)
#define MVFIELD_DEVICE __attribute__((device, always_inline)) inline
#define MVFIELD_KEEP_LOOP _Pragma("unroll 1")
#else
#define MVFIELD_DEVICE inline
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
  static constexpr int kAbreast = 1;  ///< How many of its waves make one of the hardware's.

  MVFIELD_DEVICE static int lane() { return Isa::thread() & (Isa::kWave - 1); }
  MVFIELD_DEVICE static bool any(bool condition) { return Isa::ballot(condition) != 0; }
  MVFIELD_DEVICE static int count_ones(Wide bits) { return __builtin_popcountll(bits); }
  /// The first lane in which it holds. There must be one.
  MVFIELD_DEVICE static int first_lane(bool condition) {
    return __builtin_ctzll(Isa::ballot(condition));
  }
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

  /// The same, for four signed samples of 16 bits.
  MVFIELD_DEVICE static int wide_dot(Word low, Word high, Word taps, int sum) {
    MVFIELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      sum += static_cast<std::int16_t>((i < 2 ? low : high) >> i % 2 * 16) *
             static_cast<std::int8_t>(taps >> 8 * i);
    }
    return sum;
  }

  /// sum + low * the first 16-bit sample of `pair` + high * the second. The factors fit a byte.
  MVFIELD_DEVICE static int pair_dot(Word pair, int low, int high, int sum) {
    return sum + static_cast<int>(pair & 0xffff) * low + static_cast<int>(pair >> 16) * high;
  }

  /// sum + the squared distances of four bytes.
  MVFIELD_DEVICE static Word ssd(Word a, Word b, Word sum) {
    return Isa::dot(a, a, Isa::dot(b, b, sum)) - 2 * Isa::dot(a, b, 0);
  }

  /// search::average() of four bytes.
  MVFIELD_DEVICE static Word average(Word a, Word b) {
    return (a | b) - (((a ^ b) & 0xfefefefe) >> 1);
  }

  /// Four bytes, each of which is the nearest to its argument.
  MVFIELD_DEVICE static Word saturated(int a, int b, int c, int d) {
    const auto byte = [](int value) { return static_cast<Word>(search::clamp(value, 0, 255)); };
    return byte(a) | byte(b) << 8 | byte(c) << 16 | byte(d) << 24;
  }

  /// Adds the SADs of four neighbouring positions. Position i matches bytes i to i + 3 of high:low.
  template <bool kMasked = false>
  MVFIELD_DEVICE static void slide(Word low, Word high, Word current, Chunk& sums, Word keep = 0) {
    MVFIELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      const Word match = i == 0 ? low : Isa::funnel(low, high, 8 * i);
      sums.words[i] = Isa::sad(kMasked ? match & keep : match, current, sums.words[i]);
    }
  }
};

MVFIELD_DEVICE Wide wide_of(Word high, Word low) { return Wide{high} << 32 | low; }
MVFIELD_DEVICE Word high_of(Wide wide) { return static_cast<Word>(wide >> 32); }
MVFIELD_DEVICE Word low_of(Wide wide) { return static_cast<Word>(wide); }

MVFIELD_DEVICE Word word_of(Vector v) {
  return static_cast<Deep>(v.x) | Word{static_cast<Deep>(v.y)} << 16;
}
MVFIELD_DEVICE Vector vector_in(Word word) {
  return search::vector_of(static_cast<int>(word & 0xffff), static_cast<int>(word >> 16));
}

template <class Isa>
struct Wave {
  MVFIELD_DEVICE static Word least(Word value) { return Isa::wave_min(value); }
  MVFIELD_DEVICE static Wide least(Wide value) {
    const Word high = Isa::wave_min(high_of(value));
    return wide_of(high, Isa::wave_min(high_of(value) == high ? low_of(value) : ~Word{0}));
  }

  /// Each run of `lanes` lanes, which is a power of two, gets its own sum.
  template <class Cost>
  MVFIELD_DEVICE static Cost sum(Cost value, int lanes = Isa::kWave) {
    MVFIELD_UNROLL
    for (int mask = 1; mask < Isa::kWave; mask *= 2) {
      if (mask < lanes) value += across(value, mask);
    }
    return value;
  }

  /// The same without branches, for a count of lanes that is not a constant.
  template <class Cost>
  MVFIELD_DEVICE static Cost sum_of_some(Cost value, int lanes) {
    MVFIELD_UNROLL
    for (int mask = 1; mask < Isa::kWave; mask *= 2) {
      const Cost other = across(value, mask);
      value += mask < lanes ? other : 0;
    }
    return value;
  }

  MVFIELD_DEVICE static Vector vector_from(Vector v, int lane) {
    return vector_in(Isa::shuffle(word_of(v), lane));
  }

  /// The lanes' choice that precedes all the others.
  template <class Cost>
  MVFIELD_DEVICE static search::Choice<Cost> first(const search::Choice<Cost>& own) {
    const Cost cost = least(own.cost);
    const Word order = least(own.cost == cost ? search::tie_order(own.vector) : ~Word{0});
    return {search::from_tie_order(order), cost};
  }

 private:
  MVFIELD_DEVICE static Word across(Word value, int mask) { return Isa::shuffle_xor(value, mask); }
  MVFIELD_DEVICE static Wide across(Wide value, int mask) {
    const Word high = across(high_of(value), mask);
    return wide_of(high, across(low_of(value), mask));
  }
};

}  // namespace mvfield::kernels::gpu
