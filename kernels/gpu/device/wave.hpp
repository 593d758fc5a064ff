// What the lanes of a wave work out together. All of them must call these.
#pragma once

#include "kernels/gpu/device/isa.hpp"
#include "search/vectors.hpp"

namespace mvfield::kernels::gpu {

MVFIELD_DEVICE Wide wide_of(Word high, Word low) { return Wide{high} << 32 | low; }
MVFIELD_DEVICE Word high_of(Wide wide) { return static_cast<Word>(wide >> 32); }
MVFIELD_DEVICE Word low_of(Wide wide) { return static_cast<Word>(wide); }

template <class Isa>
struct Wave {
  MVFIELD_DEVICE static Word least(Word value) { return Isa::wave_min(value); }
  MVFIELD_DEVICE static Wide least(Wide value) {
    const Word high = Isa::wave_min(high_of(value));
    return wide_of(high, Isa::wave_min(high_of(value) == high ? low_of(value) : ~Word{0}));
  }

  /// Each run of kLanes lanes gets its own sum.
  template <int kLanes, class Cost>
  MVFIELD_DEVICE static Cost sum(Cost value) {
    MVFIELD_UNROLL
    for (int mask = 1; mask < kLanes; mask *= 2) value += across(value, mask);
    return value;
  }

  MVFIELD_DEVICE static Vector vector_from(Vector v, int lane) {
    const Word packed =
        Isa::shuffle(static_cast<Deep>(v.x) | Word{static_cast<Deep>(v.y)} << 16, lane);
    return search::vector_of(static_cast<int>(packed & 0xffff), static_cast<int>(packed >> 16));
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
