// Several blocks at once, one in each lane.
//
// Choosing a block's candidates takes about three times the instructions of scoring them, and its
// branches cannot be predicted. Patches are independent, so the lane_*.hpp files run 4, 8 or 16
// side by side: the rules of search/ in vector form, and then one loop over the SADs that are
// needed.
#pragma once

#include <bit>

#include "kernels/cpu/simd/rates.hpp"
#include "search/rate.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

using Ints = Lanes<std::int32_t, kWideBytes>;
/// All ones or all zeros in each lane, as comparisons give.
using Mask = Ints;
/// A Vector in each lane.
using Vectors = Ints;

inline Ints each(int value) { return Ints{} + value; }
inline Vectors each(Vector v) { return each(std::bit_cast<int>(v)); }
inline Vector vector_in(int lane) { return std::bit_cast<Vector>(lane); }

inline Wide wide(Ints lanes) { return __builtin_bit_cast(Wide, lanes); }
inline Ints ints(Wide vector) { return __builtin_bit_cast(Ints, vector); }

inline unsigned bits_of(Mask mask) { return bits_of32(wide(mask)); }
inline bool any(Mask mask) { return bits_of(mask) != 0; }
inline Ints select(Mask mask, Ints yes, Ints no) {
  return ints(blend(wide(mask), wide(yes), wide(no)));
}
inline Ints least(Ints a, Ints b) { return a < b ? a : b; }
inline Ints greatest(Ints a, Ints b) { return a > b ? a : b; }
inline Ints clamp(Ints value, int low, int high) {
  return least(greatest(value, each(low)), each(high));
}

inline Ints x_of(Vectors v) { return ints(left32(wide(v), 16)) >> 16; }
inline Ints y_of(Vectors v) { return v >> 16; }
/// Components beyond 16 bits saturate.
inline Vectors vectors_of(Ints x, Ints y) {
  return ints(pack_i16(zip_low32(wide(x), wide(y)), zip_high32(wide(x), wide(y))));
}

// These work on each component.
inline Vectors plus(Vectors a, Vectors b) { return ints(add16(wide(a), wide(b))); }
inline Vectors minus(Vectors a, Vectors b) { return ints(sub16(wide(a), wide(b))); }
inline Vectors times(Vectors a, Vectors b) { return ints(mul16(wide(a), wide(b))); }
inline Vectors lower(Vectors a, Vectors b) { return ints(min_i16(wide(a), wide(b))); }
inline Vectors upper(Vectors a, Vectors b) { return ints(max_i16(wide(a), wide(b))); }
inline Vectors both(int component) { return ints(words<Wide>(component)); }
inline Vectors snap(Vectors v, int grain) { return plus(v, both(grain >> 1)) & both(-grain); }
inline Vectors in_pixels(Vectors v) { return ints(right_i16(wide(v), 2)); }

/// a.x * b.x + a.y * b.y
inline Ints dot(Vectors a, Vectors b) { return ints(dot_i16(wide(a), wide(b))); }

struct Windows {
  Vectors min;
  Vectors max;

  Vectors nearest(Vectors v) const { return lower(upper(v, min), max); }
  Windows on_grain(int grain) const {
    return {plus(min, both(grain - 1)) & both(-grain), max & both(-grain)};
  }
};

inline Vectors median(Vectors a, Vectors b, Vectors c) {
  return Windows{lower(a, b), upper(a, b)}.nearest(c);
}

/// search::Rate.
struct Rates {
  Vectors predictor;
  Vectors lambda;  ///< In both components.
  bool coupled;
  Vectors pulls[search::kPulls];

  Ints own(Vectors v) const { return dot(bits(v, predictor), lambda); }

  Ints operator()(Vectors v) const {
    Vectors sum = bits(v, predictor);
    if (coupled) {
      for (const Vectors& pull : pulls) sum = plus(sum, bits(v, pull));
    }
    return dot(sum, lambda);
  }

 private:
  static Vectors bits(Vectors v, Vectors from) { return ints(golomb_bits(wide(minus(v, from)))); }
};

/// search::Choice.
struct Choices {
  static constexpr int kUnscored = INT32_MAX;

  Vectors vector;
  Ints cost;
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
