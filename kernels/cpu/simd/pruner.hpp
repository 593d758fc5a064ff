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
      Group group = count > kMany ? Group{most_promising(count), 1} : Group{};
      for (int next = 0;; next += kGroup) {
        if (group.bits != 0) refine(group, best, score);
        if (next >= count) break;
        group = group_from(next, count, limit_for(best.cost));
      }
    }
  }

 private:
  static constexpr int kRun = 512;   ///< Cells that are sifted by one limit.
  static constexpr int kGroup = 16;  ///< Cells that are refined by one limit.
  static constexpr int kMany = 32;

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
    std::uint64_t passed[kRun / 64];
    for (int i = 0; i < count; i += 64) {
      passed[i / 64] = pass_first(first + i, limit);
      if (i + 32 < count) passed[i / 64] |= pass_first(first + i + 32, limit) << 32;
    }
    std::ptrdiff_t listed = 0;
    for (std::ptrdiff_t i = 0; i < count; i += 64) {
      for_each_bit(passed[i / 64], [&](std::size_t bit) {
        const std::ptrdiff_t cell = first + i + static_cast<std::ptrdiff_t>(bit);
        cells_[listed] = cell;
        least_[listed++] =
            static_cast<std::uint16_t>(least_with_rate(bounds_.by_large(cell), cell));
      });
    }
    store(least_ + listed, words<V32>(-1));
    return static_cast<int>(listed);
  }

  int most_promising(int count) const {
    V32 least = load<V32>(least_);
    for (int i = kGroup; i < count; i += kGroup) least = min_u16(least, load<V32>(least_ + i));
    return static_cast<int>(std::find(least_, least_ + count, least_word(least)) - least_);
  }

  Group group_from(int first, int count, int limit) const {
    const std::uint32_t listed = (1U << std::min(count - first, kGroup)) - 1;
    return {first, listed & bits_at_most(load<V32>(least_ + first), words<V32>(limit))};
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
      const V32 rates = rates_.in_cell(cells[i]);
      const V32 most = words<V32>(limit_for(best.cost));
      score(Survivors{rates, most, rates_.corner_of(cells[i]),
                      bits_at_most(adds_u16(bounds[i], rates), most)});
    });
  }

  alignas(32) std::uint16_t least_[kRun + kGroup];
  std::ptrdiff_t cells_[kRun];
  const Bounds& bounds_;
  const CellRates& rates_;
  Metric metric_;
  int samples_;
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
