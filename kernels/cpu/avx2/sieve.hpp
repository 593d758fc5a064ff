// Scorer::offer() in vector form. Four candidates at a time are clamped, priced and checked against
// those just tried, and only the ones that can still win are scored.
#pragma once

#include <bit>

#include "kernels/cpu/avx2/lanes.hpp"
#include "kernels/cpu/scorer.hpp"

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {

inline int packed(Vector v) { return std::bit_cast<int>(v); }
inline __m128i four_of(Vector v) { return _mm_set1_epi32(packed(v)); }
inline unsigned lane_mask(__m128i lanes) { return _mm_movemask_ps(_mm_castsi128_ps(lanes)); }

inline __m128i nearest(const search::Window& window, __m128i vectors) {
  return _mm_min_epi16(_mm_max_epi16(vectors, four_of(window.min)), four_of(window.max));
}

inline __m128i snap(__m128i vectors, int grain) {
  return _mm_and_si128(_mm_add_epi16(vectors, low_half(words(grain >> 1))),
                       low_half(words(-grain)));
}

/// The lanes that repeat an earlier one.
inline unsigned repeats(__m128i v) {
  const unsigned next = lane_mask(_mm_cmpeq_epi32(v, _mm_shuffle_epi32(v, 0b10'01'00'11)));
  const unsigned opposite = lane_mask(_mm_cmpeq_epi32(v, _mm_shuffle_epi32(v, 0b01'00'11'10)));
  return (next & 0b1110) | (opposite & 0b1100) | (next & 1) << 3;
}

/// Each component's bits, pulls included.
inline __m128i bits_of(__m128i vectors, const Rate& rate) {
  __m128i bits = golomb_bits(_mm_sub_epi16(vectors, four_of(rate.predictor)));
  if (!rate.coupled) return bits;
  for (const search::Pull& pull : rate.pulls) {
    bits = _mm_add_epi16(
        bits, golomb_bits(_mm_sub_epi16(four_of(pull.target), nearest(pull.box, vectors))));
  }
  return bits;
}

/// Adds offer() to something that has load(), distortion() and scan().
template <class Distortions>
class Sieve {
 public:
  using Cost = cpu::Cost;

  explicit Sieve(Distortions& distortions) : distortions_(distortions) {}

  void load(Rect area) {
    distortions_.load(area);
    forget();
  }
  void forget() { recent_[0] = recent_[1] = former_best_ = four_of(kNoVector); }

  void scan(const search::Window& window, const Rate& rate, const Choice& floor, Choice& best) {
    // Copies, so that a call which is not inlined does not force the originals into memory.
    Choice found = best;
    distortions_.scan(search::Window(window), Rate{rate.predictor, rate.lambda}, floor, found);
    best = found;
  }

  void offer(const search::PatternBatch& batch, const Rate& rate, Choice& best) {
    for (int first = 0; first < batch.size(); first += 4) {
      const __m128i steps =
          _mm_mullo_epi16(load16(batch.step->offsets + first), low_half(words(batch.stride)));
      const __m128i vectors = nearest(batch.limits, _mm_add_epi16(four_of(batch.centre), steps));
      offer_four(vectors, first_lanes(batch.size() - first), rate, best);
    }
  }

  void offer(const search::NearBatch& batch, const Rate& rate, Choice& best) {
    offer_seeds(_mm_setr_epi32(packed(batch.seed(0)), packed(batch.seed(1)), packed(batch.seed(2)),
                               packed(batch.seed(3))),
                batch.grain, batch.limits, rate, best);
    offer_seeds(_mm_setr_epi32(packed(batch.seed(4)), 0, 0, 0), batch.grain, batch.limits, rate,
                best);
  }

  void offer(const search::AroundBatch& batch, const Rate& rate, Choice& best) {
    for (int i = 0; i < batch.size(); i += 4) {
      offer_seeds(_mm_setr_epi32(packed(batch.seed(i)), packed(batch.seed(i + 1)),
                                 packed(batch.seed(i + 2)), packed(batch.seed(i + 3))),
                  batch.step->grain, batch.limits, rate, best);
    }
  }

 private:
  static constexpr Vector kNoVector{INT16_MIN, INT16_MIN};

  static unsigned first_lanes(int count) { return _bzhi_u32(0b1111, count); }

  void offer_seeds(__m128i seeds, int grain, const search::Window& limits, const Rate& rate,
                   Choice& best) {
    const __m128i vectors = nearest(limits, snap(seeds, grain));
    offer_four(vectors, 0b1111 & ~repeats(vectors), rate, best);
  }

  /// Lanes that are not `wanted` must repeat a vector of the batch.
  void offer_four(__m128i vectors, unsigned wanted, const Rate& rate, Choice& best) {
    wanted &= ~lane_mask(note(vectors, best));
    if (wanted == 0) return;
    alignas(16) Vector candidates[4];
    alignas(16) std::uint32_t bits[4];
    store16(candidates, vectors);
    store16(bits, _mm_madd_epi16(bits_of(vectors, rate), _mm_set1_epi16(1)));
    for (; wanted != 0; wanted &= wanted - 1) {
      const unsigned lane = _tzcnt_u32(wanted);
      const Cost price = rate.lambda * bits[lane];
      if (price >= best.cost) continue;
      const Cost cost = distortions_.distortion(candidates[lane]) + price;
      best.vector =
          std::bit_cast<Vector>(cost < best.cost ? packed(candidates[lane]) : packed(best.vector));
      best.cost = std::min(cost, best.cost);
    }
  }

  /// Remembers four vectors, and returns the lanes that were already tried.
  __m128i note(__m128i vectors, const Choice& best) {
    const __m128i now_best = four_of(best.scored() ? best.vector : kNoVector);
    __m128i tried =
        _mm_or_si128(_mm_cmpeq_epi32(vectors, now_best), _mm_cmpeq_epi32(vectors, former_best_));
    for (__m128i recent : recent_) {
      for (int turn = 0; turn < 4; ++turn) {
        tried = _mm_or_si128(tried, _mm_cmpeq_epi32(vectors, recent));
        recent = _mm_shuffle_epi32(recent, 0b00'11'10'01);
      }
    }
    former_best_ = now_best;
    recent_[1] = recent_[0];
    recent_[0] = vectors;
    return tried;
  }

  Distortions& distortions_;
  __m128i recent_[2]{};
  __m128i former_best_{};
};

}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2
