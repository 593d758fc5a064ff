// Eight blocks at once, one in each lane.
//
// Choosing a block's candidates takes about three times the instructions of scoring them, and its
// branches cannot be predicted. Patches are independent, so the lane_*.hpp files run eight side by
// side: the rules of search/ in vector form, and then one loop over the SADs that are needed.
#pragma once

#include <bit>

#include "kernels/cpu/avx2/intrinsics.hpp"
#include "search/rate.hpp"

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {

inline constexpr int kLanes = 8;

using Ints = std::int32_t __attribute__((vector_size(32)));
using Shorts = std::int16_t __attribute__((vector_size(32)));
/// All ones or all zeros in each lane, as comparisons give.
using Mask = Ints;
/// A Vector in each lane.
using Vectors = Ints;

inline Ints each(int value) { return Ints{} + value; }
inline Vectors each(Vector v) { return each(std::bit_cast<int>(v)); }
inline Vector vector_in(int lane) { return std::bit_cast<Vector>(lane); }

inline unsigned bits_of(Mask mask) { return _mm256_movemask_ps(__m256(mask)); }
inline bool any(Mask mask) { return bits_of(mask) != 0; }
inline Ints select(Mask mask, Ints yes, Ints no) {
  return Ints(_mm256_blendv_epi8(__m256i(no), __m256i(yes), __m256i(mask)));
}
inline Ints least(Ints a, Ints b) { return a < b ? a : b; }
inline Ints greatest(Ints a, Ints b) { return a > b ? a : b; }
inline Ints clamp(Ints value, int low, int high) {
  return least(greatest(value, each(low)), each(high));
}

inline Ints x_of(Vectors v) { return Ints(_mm256_slli_epi32(__m256i(v), 16)) >> 16; }
inline Ints y_of(Vectors v) { return v >> 16; }
/// Components beyond 16 bits saturate.
inline Vectors vectors_of(Ints x, Ints y) {
  return Vectors(_mm256_packs_epi32(_mm256_unpacklo_epi32(__m256i(x), __m256i(y)),
                                    _mm256_unpackhi_epi32(__m256i(x), __m256i(y))));
}

// These work on each component.
inline Vectors plus(Vectors a, Vectors b) { return Vectors(Shorts(a) + Shorts(b)); }
inline Vectors minus(Vectors a, Vectors b) { return Vectors(Shorts(a) - Shorts(b)); }
inline Vectors times(Vectors a, Vectors b) {
  return Vectors(_mm256_mullo_epi16(__m256i(a), __m256i(b)));
}
inline Vectors lower(Vectors a, Vectors b) {
  return Vectors(_mm256_min_epi16(__m256i(a), __m256i(b)));
}
inline Vectors upper(Vectors a, Vectors b) {
  return Vectors(_mm256_max_epi16(__m256i(a), __m256i(b)));
}
inline Vectors both(int component) { return Vectors(words(component)); }
inline Vectors snap(Vectors v, int grain) { return plus(v, both(grain >> 1)) & both(-grain); }

inline Vectors in_pixels(Vectors v) { return Vectors(Shorts(v) >> 2); }

/// a.x * b.x + a.y * b.y
inline Ints dot(Vectors a, Vectors b) { return Ints(_mm256_madd_epi16(__m256i(a), __m256i(b))); }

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

/// The largest lambda that Rates can hold.
inline constexpr int kMostLaneLambda = INT16_MAX;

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
  static Vectors bits(Vectors v, Vectors from) {
    return Vectors(golomb_bits(__m256i(minus(v, from))));
  }
};

/// search::Choice.
struct Choices {
  static constexpr int kUnscored = INT32_MAX;

  Vectors vector;
  Ints cost;
};

/// Calls visit(i) for each bit i that is set.
template <class Visit>
void for_each_bit(std::uint64_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<std::size_t>(_tzcnt_u64(bits)));
}

}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2
