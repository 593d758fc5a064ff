// Several blocks at once, one in each lane.
//
// Choosing a block's candidates takes about three times the instructions of scoring them, and its
// branches cannot be predicted. Patches are independent, so the lane_*.hpp files run 4, 8 or 16
// side by side: the rules of search/ in vector form, and then one loop over the SADs that are
// needed.
#pragma once

#include <bit>

#include "kernels/cpu/simd/rates.hpp"
#include "search/rules/vectors.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

struct Ints {
  Wide lanes;

  int operator[](std::size_t lane) const {
    return static_cast<int>(load_dword(reinterpret_cast<const char*>(&lanes) + 4 * lane));
  }
  template <class Value>
  void set(std::size_t lane, Value value) {
    static_assert(sizeof value == 4);
    std::memcpy(reinterpret_cast<char*>(&lanes) + 4 * lane, &value, sizeof value);
  }
};

/// A Vector in each lane.
using Vectors = Ints;

inline Ints each(int value) { return {dwords<Wide>(value)}; }
inline Vectors each(Vector v) { return each(std::bit_cast<int>(v)); }
inline Vectors each(int x, int y) { return each(search::vector_of(x, y)); }
inline Vector vector_in(int lane) { return std::bit_cast<Vector>(lane); }

// An array holds a slot of kLanes values after another.
template <class Lane>
Ints get(const Lane* slots, std::ptrdiff_t slot) {
  return {load<Wide>(slots + slot * kLanes)};
}
template <class Lane>
void put(Lane* slots, std::ptrdiff_t slot, Ints values) {
  store(slots + slot * kLanes, values.lanes);
}

inline Ints operator+(Ints a, Ints b) { return {add32(a.lanes, b.lanes)}; }
inline Ints operator-(Ints a, Ints b) { return {sub32(a.lanes, b.lanes)}; }
inline Ints operator&(Ints a, Ints b) { return {a.lanes & b.lanes}; }
inline Ints operator+(Ints a, int b) { return a + each(b); }
inline Ints operator*(Ints a, int b) { return {mul32(a.lanes, each(b).lanes)}; }
inline Ints operator>>(Ints a, int count) { return {right_i32(a.lanes, count)}; }
inline Ints least(Ints a, Ints b) { return {min_i32(a.lanes, b.lanes)}; }
inline Ints clamp(Ints value, int low, int high) {
  return least({max_i32(value.lanes, each(low).lanes)}, each(high));
}

/// Some of the lanes.
struct Mask {
  using Lanes = decltype(where_equal(Wide{}, Wide{}));
  Lanes lanes;
};

inline Mask operator&(Mask a, Mask b) { return {Mask::Lanes(a.lanes & b.lanes)}; }
inline Mask operator~(Mask a) { return {Mask::Lanes(~a.lanes)}; }
inline Mask& operator&=(Mask& a, Mask b) { return a = a & b; }
inline Mask operator==(Ints a, Ints b) { return {where_equal(a.lanes, b.lanes)}; }
inline Mask operator>(Ints a, Ints b) { return {where_greater(a.lanes, b.lanes)}; }
inline Mask operator<(Ints a, Ints b) { return b > a; }
inline Mask operator>(Ints a, int b) { return a > each(b); }
inline Mask unless_equal(Mask mask, Ints a, Ints b) {
  return {where_different(mask.lanes, a.lanes, b.lanes)};
}

inline unsigned bits_of(Mask mask) { return bits_of32(mask.lanes); }
inline bool any(Mask mask) { return bits_of(mask) != 0; }
inline Ints select(Mask mask, Ints yes, Ints no = Ints{}) {
  return {blend(mask.lanes, yes.lanes, no.lanes)};
}

// These work on each component.
inline Vectors plus(Vectors a, Vectors b) { return {add16(a.lanes, b.lanes)}; }
inline Vectors minus(Vectors a, Vectors b) { return {sub16(a.lanes, b.lanes)}; }
inline Vectors times(Vectors a, Vectors b) { return {mul16(a.lanes, b.lanes)}; }
inline Vectors lower(Vectors a, Vectors b) { return {min_i16(a.lanes, b.lanes)}; }
inline Vectors upper(Vectors a, Vectors b) { return {max_i16(a.lanes, b.lanes)}; }
inline Vectors both(int component) { return {words<Wide>(component)}; }
inline Vectors snap(Vectors v, int precision) {
  return plus(v, both(precision >> 1)) & both(-precision);
}
inline Vectors in_pixels(Vectors v) { return {right_i16(v.lanes, 2)}; }
inline Vectors in_quarters(Vectors pixels) { return {left16(pixels.lanes, 2)}; }

/// The x of one and the y of another.
inline Vectors mix(Vectors for_x, Vectors for_y) { return {weave16(for_x.lanes, for_y.lanes)}; }
/// a.x * b.x + a.y * b.y
inline Ints dot(Vectors a, Vectors b) { return {dot_i16(a.lanes, b.lanes)}; }

struct Windows {
  Vectors min;
  Vectors max;

  Vectors nearest(Vectors v) const { return lower(upper(v, min), max); }
  Windows at_precision(int precision) const {
    return {plus(min, both(precision - 1)) & both(-precision), max & both(-precision)};
  }
};

inline Vectors median(Vectors a, Vectors b, Vectors c) {
  return Windows{lower(a, b), upper(a, b)}.nearest(c);
}

/// search::Rate.
struct Rates {
  Vectors predictor;
  Vectors lambda;  ///< In both components.
  search::CostTable table;
  bool coupled;
  Vectors pulls[search::kPulls];

  Ints own(Vectors v) const { return price_of(bits(v, predictor)); }
  Ints operator()(Vectors v) const { return price_of(bits(v)); }

  /// Of each component.
  Vectors bits(Vectors v) const {
    Vectors sum = bits(v, predictor);
    if (coupled) {
      for (const Vectors& pull : pulls) sum = plus(sum, bits(v, pull));
    }
    return sum;
  }
  Ints price_of(Vectors bits) const { return dot(bits, lambda); }

 private:
  Vectors bits(Vectors v, Vectors from) const {
    if (table.entries != nullptr) [[unlikely]]
      return looked_up(minus(v, from));
    return {golomb_bits(minus(v, from).lanes)};
  }

  [[gnu::noinline]] Vectors looked_up(Vectors differences) const {
    std::uint16_t at[2 * kLanes];
    store(at, min_u16(abs16(differences.lanes), words<Wide>(table.last)));
    for (std::uint16_t& entry : at) entry = table.entries[entry];
    return {load<Wide>(at)};
  }
};

/// No search comes near it.
inline constexpr Vector kNoVector{INT16_MIN, INT16_MIN};

/// search::Choice.
struct Choices {
  static constexpr int kUnscored = INT32_MAX;

  Vectors vector;
  Ints cost;

  /// The vectors that have been scored, and kNoVector elsewhere.
  Vectors known() const { return select(cost == each(kUnscored), each(kNoVector), vector); }
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
