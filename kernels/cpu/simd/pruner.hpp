// An exact scan that scores few of its candidates.
//
// Each meets the three bounds of BlockBounds, each dearer and tighter than the last, and all with
// the rate added. Of the 289 cells in a range of 32, about 20, 8 and 3 pass.
#pragma once

#include <cmath>

#include "kernels/cpu/simd/block_bounds.hpp"
#include "kernels/cpu/simd/cell_rates.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// A cell in which some candidates passed every bound.
struct Survivors {
  V32 rates;  ///< In the units of the bounds.
  V32 limit;  ///< The greatest SAD and rate that can still win.
  Vector corner;
  std::uint32_t bits;

  Vector operator[](std::size_t i) const {
    return search::vector_of(corner.x + static_cast<int>(i % 4) * search::kWholePixel,
                             corner.y + static_cast<int>(i / 4) * search::kWholePixel);
  }
};

/// Bits in a few words. One loop visits them all, and so has one unforeseen exit.
class SparseBits {
 public:
  static constexpr int kWords = 8;

  void add(std::ptrdiff_t first, std::uint64_t bits) {
    firsts_[count_] = first;
    words_[count_] = bits;
    count_ += bits != 0 ? 1 : 0;
  }

  template <class Visit>
  [[gnu::always_inline]] void for_each(Visit visit) {
    words_[count_] = 0;
    std::size_t word = 0;
    for (std::uint64_t bits = words_[0]; bits != 0;) {
      visit(firsts_[word] + std::countr_zero(bits));
      bits &= bits - 1;
      const std::uint64_t is_spent = bits == 0 ? 1 : 0;
      bits |= words_[word + 1] & -is_spent;
      word += is_spent;
    }
  }

 private:
  std::uint64_t words_[kWords + 1];
  std::ptrdiff_t firsts_[kWords];
  std::size_t count_ = 0;
};

template <class Bounds>
class Pruner {
 public:
  Pruner(const Bounds& bounds, const CellRates& rates, Metric metric, int samples)
      : bounds_(bounds), rates_(rates), metric_(metric), samples_(samples) {}

  /// Calls score(survivors) for the candidates that may not cost more than `best`, which score()
  /// lowers. Some may lie outside the window.
  template <class Score>
  void scan(const Choice& best, Score score) {
    for (int first = 0; first < rates_.count(); first += kRun) {
      const int count = sift(first, std::min(rates_.count() - first, kRun), limit_for(best.cost));
      // Many cells pass when the guess was poor. The most promising one lowers the limit.
      Group group = count > kGroup ? Group{most_promising(count), 1} : Group{};
      for (int next = 0;; next += kGroup) {
        if (group.bits != 0) refine(group, best, score);
        if (next >= count) break;
        group = group_from(next, count, limit_for(best.cost));
      }
    }
  }

 private:
  static constexpr int kRun = 64 * SparseBits::kWords;  ///< Cells that are sifted by one limit.
  static constexpr int kGroup = 32;                     ///< Cells that are refined by one limit.

  /// Some of the cells that are listed from `first` on.
  struct Group {
    int first = 0;
    std::uint32_t bits = 0;
  };

  /// The greatest bound that a candidate of this cost can have. SATD holds half of each 4x4 sum,
  /// and SSD is at least SAD squared over the number of samples.
  int limit_for(Cost cost) const {
    cost = std::min<Cost>(cost, UINT32_MAX);
    if (metric_ == Metric::satd) cost *= 2;
    if (metric_ == Metric::ssd) {
      cost = static_cast<Cost>(std::sqrt(static_cast<double>(cost) * samples_)) + 1;
    }
    return static_cast<int>(std::min<Cost>(cost, UINT16_MAX));
  }

  /// A bit for each of 32 cells that passes the first bound.
  std::uint64_t pass_first(std::ptrdiff_t cell, int limit) const {
    const auto from = [&](int i) {
      using V = VectorOf<std::max(kWideBytes, 32)>;
      V bounds =
          adds_u16(bounds_.template of_cells<V>(cell + i), load<V>(rates_.least() + cell + i));
      pin(bounds);
      return bounds;
    };
    return bits_at_most(joined<V64>(from, 16), words<V64>(limit));
  }

  int least_with_rate(V32 bounds, std::ptrdiff_t cell) const {
    return std::min(least_word(bounds) + rates_.least()[cell], UINT16_MAX);
  }

  /// Lists the cells that pass the first bound, with the least of their second. Returns how many.
  int sift(int first, int count, int limit) {
    SparseBits passed;
    for (int i = first; i < first + count; i += 64) {
      std::uint64_t bits = pass_first(i, limit);
      if (i + 32 < first + count) bits |= pass_first(i + 32, limit) << 32;
      passed.add(i, bits);
    }
    std::ptrdiff_t listed = 0;
    passed.for_each([&](std::ptrdiff_t cell) {
      cells_[listed] = cell;
      least_[listed++] = static_cast<std::uint16_t>(least_with_rate(bounds_.by_large(cell), cell));
    });
    store(least_ + listed, words<V64>(-1));
    return static_cast<int>(listed);
  }

  int most_promising(int count) const {
    V64 least = load<V64>(least_);
    for (int i = kGroup; i < count; i += kGroup) least = min_u16(least, load<V64>(least_ + i));
    return static_cast<int>(std::find(least_, least_ + count, least_word(least)) - least_);
  }

  Group group_from(int first, int count, int limit) const {
    const std::uint32_t listed = UINT32_MAX >> std::max(first + kGroup - count, 0);
    return {first, listed & bits_at_most(load<V64>(least_ + first), words<V64>(limit))};
  }

  /// Scores what passes the third bound. The first loop has no branch on that, and runs ahead.
  template <class Score>
  void refine(Group group, const Choice& best, Score& score) {
    const std::ptrdiff_t* cells = cells_ + group.first;
    const int limit = limit_for(best.cost);
    V32 bounds[kGroup];
    std::uint32_t passed = 0;
    for_each_bit(group.bits, [&](std::size_t i) {
      bounds[i] = bounds_.by_small(cells[i]);
      passed |= std::uint32_t{least_with_rate(bounds[i], cells[i]) <= limit} << i;
    });
    for_each_bit(passed, [&](std::size_t i) {
      const Vector corner = rates_.corner_of(cells[i]);
      const V32 rates = rates_.in_cell(corner);
      const V32 most = words<V32>(limit_for(best.cost));
      score(Survivors{rates, most, corner, bits_at_most(adds_u16(bounds[i], rates), most)});
    });
  }

  alignas(64) std::uint16_t least_[kRun + kGroup];
  std::ptrdiff_t cells_[kRun];
  const Bounds& bounds_;
  const CellRates& rates_;
  Metric metric_;
  int samples_;
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
