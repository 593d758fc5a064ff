// A thread scans one column of a window, with its block in registers. Each row of the reference
// that it reads then serves as many candidates as the block has rows.
#pragma once

#include "kernels/gpu/device/isa.hpp"
#include "search/rules/vectors.hpp"

namespace mvfield::kernels::gpu {

/// Within a column, one word orders the candidates: the cost, and below it the rank of the row
/// among ties. A candidate then takes one multiplication, one addition and one minimum.
template <int kRankBits>
struct ColumnKeys {
  using Rate = search::Rate<Word>;
  static constexpr Word kScale = 1U << kRankBits;
  /// The addend of a row that is not in the window. Distortions must stay below a third of it.
  static constexpr Word kNoRow = 0xc0000000;

  /// 0, -1, 1, -2 and so on, as search::tie_order() has it for any one x.
  MVFIELD_SHARED static int rank_of(int y) { return y < 0 ? -2 * y - 1 : 2 * y; }
  MVFIELD_SHARED static int row_of(int rank) { return (rank & 1) != 0 ? ~(rank >> 1) : rank >> 1; }

  /// What row `y`, in pixels, adds to kScale times the distortion.
  MVFIELD_DEVICE static Word addend(const Rate& rate, const search::Window& window, int y,
                                    int first_rank = 0) {
    const Vector v = search::vector_of(window.min.x, y * search::kWholePixel);
    if (!window.contains(v)) return kNoRow;
    return row_rate(rate, v) * kScale + static_cast<Word>(rank_of(y) - first_rank);
  }

  /// `x` is in quarter pixels.
  MVFIELD_DEVICE static search::Choice<Word> choice(const Rate& rate, Word key, int x,
                                                    int first_rank = 0) {
    const int y = row_of(static_cast<int>(key % kScale) + first_rank);
    const Vector v = search::vector_of(x, y * search::kWholePixel);
    return {v, key / kScale - row_rate(rate, v) + rate.own(v)};
  }

 private:
  MVFIELD_DEVICE static Word row_rate(const Rate& rate, Vector v) {
    return rate.own({rate.predictor.x, v.y});
  }
};

static_assert(search::tie_order({4, -4}) < search::tie_order({4, 4}) &&
              search::tie_order({4, 4}) < search::tie_order({4, -8}));

/// Between columns, two words do.
MVFIELD_DEVICE Wide key_of(const search::Choice<Word>& choice) {
  return wide_of(choice.cost, search::tie_order(choice.vector));
}
MVFIELD_DEVICE search::Choice<Word> choice_of(Wide key) {
  return {search::from_tie_order(low_of(key)), high_of(key)};
}

/// A block's rate and window, in a form that shared memory can hold.
struct StoredTask {
  int predictor[2];
  int window[4];
  Word lambda;

  MVFIELD_DEVICE void set(const search::Rate<Word>& rate, const search::Window& limits) {
    *this = {{rate.predictor.x, rate.predictor.y},
             {limits.min.x, limits.min.y, limits.max.x, limits.max.y},
             rate.lambda};
  }
  MVFIELD_DEVICE search::Rate<Word> rate() const {
    return {search::vector_of(predictor[0], predictor[1]), lambda};
  }
  MVFIELD_DEVICE search::Window limits() const {
    return {search::vector_of(window[0], window[1]), search::vector_of(window[2], window[3])};
  }
};

/// Keeps apart the SADs of kParts parts of the block, which lie side by side.
template <class Isa, int kWidth, int kHeight, int kParts>
class Column {
 public:
  static constexpr int kWords = kWidth / 4;
  struct Row {
    Word words[kWords];
  };
  struct Sums {
    Word parts[kParts];
  };

  Row block[kHeight];

  /// Scans turns * kHeight + 1 candidates. `read(turn, r)` returns row turn * kHeight + r of the
  /// reference, and `take(candidate, sums)` gets the results in order.
  template <class Read, class Take>
  MVFIELD_DEVICE void scan(int turns, const Read& read, const Take& take) {
    run_turn<true, false>(0, read, take);
    MVFIELD_KEEP_LOOP
    for (int turn = 1; turn < turns; ++turn) run_turn<false, false>(turn, read, take);
    run_turn<false, true>(turns, read, take);
  }

 private:
  /// Row r of the reference meets row y of the block in candidate r - y. The first turn has none
  /// before 0, and the last none after.
  template <bool kFirst, bool kLast, class Read, class Take>
  MVFIELD_DEVICE void run_turn(int turn, const Read& read, const Take& take) {
    MVFIELD_UNROLL
    for (int r = 0; r < kHeight; ++r) {
      const Row row = read(turn, r);
      MVFIELD_UNROLL
      for (int y = 0; y < kHeight; ++y) {
        if ((kFirst && y > r) || (kLast && y < r)) continue;
        add(row, y, sums_[(r - y + kHeight) % kHeight]);
      }
      if (!kFirst || r == kHeight - 1) take((turn - 1) * kHeight + r + 1, sums_[(r + 1) % kHeight]);
    }
  }

  MVFIELD_DEVICE void add(const Row& row, int y, Sums& sums) const {
    constexpr int kPartWords = kWords / kParts;
    MVFIELD_UNROLL
    for (int i = 0; i < kWords; ++i) {
      Word& sum = sums.parts[i / kPartWords];
      const bool starts = y == 0 && i % kPartWords == 0;
      sum = Isa::sad(row.words[i], block[y].words[i], starts ? 0 : sum);
    }
  }

  Sums sums_[kHeight] = {};
};

/// Reads kCount words, two or four, that are aligned as a whole.
template <class Isa, int kCount>
MVFIELD_DEVICE void load_words(Word* to, const Byte* from) {
  if constexpr (kCount == 4) {
    const Chunk chunk = Isa::load(reinterpret_cast<const Chunk*>(from));
    MVFIELD_UNROLL
    for (int i = 0; i < 4; ++i) to[i] = chunk.words[i];
  } else {
    const Wide wide = Isa::load(reinterpret_cast<const Wide*>(from));
    to[0] = low_of(wide);
    to[1] = high_of(wide);
  }
}

}  // namespace mvfield::kernels::gpu
