// An exact scan that scores few of its candidates.
//
// The SAD of a box is at least the difference of its sums. So each candidate meets three bounds,
// each dearer and tighter than the last, and all with the rate added:
//   1. a cell of 4x4 candidates, by the range of its 8x8 sums: a cell in each lane;
//   2. the candidates of a cell, by their 8x8 sums: a candidate in each lane;
//   3. the same, by their 4x4 sums.
// Of the 289 cells in a range of 32, about 25, 12 and 4 pass.
#pragma once

#include <cmath>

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

/// `Side` is that of a square block, or 0 for any size. The block's corner must be on a cell's, and
/// the block must hold an 8x8 box. Samples that fill no such box add nothing to the bounds.
template <class Sample, int Side>
class Pruner {
 public:
  Pruner(BoxSums& sums, CellRates& rates, Metric metric, Rows<const Sample> block, Rect area)
      : sums_(sums), rates_(rates), pitch_(sums.pitch()), metric_(metric), area_(area) {
    for (int y = 0; y < cells_down(); ++y) {
      for (int x = 0; x < cells_across(); x += kBoxesInRun) sum_boxes(block, x, y);
    }
    for_each_large([&](int x, int y) {
      large_[x / 2][y / 2] =
          boxes_[y][x] + boxes_[y][x + 1] + boxes_[y + 1][x] + boxes_[y + 1][x + 1];
      total_ += large_[x / 2][y / 2];
    });
    for (int x = 0; x < cells_across(); ++x) {
      for (int y = 0; y < cells_down(); y += 2) {
        small_[x][y / 2] = join(dwords<V32>(boxes_[y][x]), dwords<V32>(boxes_[y + 1][x]));
      }
    }
  }

  /// Calls score(survivors) for the candidates that may not cost more than `best`, which score()
  /// lowers. While `best` is too high for 16 bits, some may lie outside the window.
  template <class Score>
  void scan(const search::Window& window, const Rate& rate, const Choice& best, Score score) {
    // Only SAD is in the units of the bounds. The others do without the rate, or with less of it.
    const Cost lambda =
        metric_ == Metric::ssd ? 0 : rate.lambda << (metric_ == Metric::satd ? 1 : 0);
    rates_.set(window, rate.predictor, static_cast<int>(std::min<Cost>(lambda, kMostWordLambda)));
    cells_ = sums_.at(area_.x / 4 + (window.min.x >> kCellShift),
                      area_.y / 4 + (window.min.y >> kCellShift));
    for (int first = 0; first < rates_.count(); first += kRun) {
      int limit = limit_for(best.cost);
      const int count = sift(first, std::min(rates_.count() - first, kRun), limit);
      for (int i = 0; i < count; ++i) {
        if (static_cast<int>(kept_[i] >> 16) > limit) continue;
        if (refine(first + (kept_[i] & 0xffff), words<V32>(limit), score))
          limit = limit_for(best.cost);
      }
    }
  }

 private:
  static constexpr int kRun = 512;  ///< Cells that are sifted by one limit.
  static constexpr int kFew = 12;
  static constexpr int kBlockCells = (Side != 0 ? Side : kMaxBlockSide) / 4;
  static constexpr int kBoxesInRun = 4 / sizeof(Sample);

  static constexpr bool kIsShort = Side == 16 && sizeof(Sample) == 1;

  int cells_across() const { return Side != 0 ? Side / 4 : area_.width / 8 * 2; }
  int cells_down() const { return Side != 0 ? Side / 4 : area_.height / 8 * 2; }

  template <class Visit>
  void for_each_large(Visit visit) const {
    for (int x = 0; x < cells_across(); x += 2) {
      for (int y = 0; y < cells_down(); y += 2) visit(x, y);
    }
  }

  void sum_boxes(Rows<const Sample> block, int x, int y) {
    V16 pairs{};
    for (int row = 4 * y; row < 4 * y + 4; ++row) {
      prefetch(block[row], 64);
      const V16 samples = load_some(block[row] + 4 * x, (cells_across() - x) * 4 * sizeof(Sample));
      pairs = add16(pairs, sizeof(Sample) == 1 ? dot_u8_i8(samples, bytes<V16>(1)) : samples);
    }
    V16 boxes = dot_i16(pairs, words<V16>(1));
    if constexpr (sizeof(Sample) == 2) boxes = dot_i16(pack_i16(boxes, boxes), words<V16>(1));
    store(&boxes_[y][x], boxes | left32(boxes, 16));
  }

  /// The greatest bound that a candidate of this cost can have. SATD holds half of each 4x4 sum,
  /// and SSD is at least SAD squared over the number of samples.
  int limit_for(Cost cost) const {
    cost = std::min<Cost>(cost, UINT32_MAX);
    if (metric_ == Metric::satd) cost *= 2;
    if (metric_ == Metric::ssd) {
      cost =
          static_cast<Cost>(std::sqrt(static_cast<double>(cost) * area_.width * area_.height)) + 1;
    }
    return static_cast<int>(std::min<Cost>(cost, UINT16_MAX));
  }

  /// Keeps the cells that pass the first two bounds. Returns how many.
  int sift(std::ptrdiff_t first, int count, int limit) {
    std::uint32_t passed[kRun / 32 + 1];
    std::ptrdiff_t parts = 0;
    for (; 32 * parts < count; ++parts) {
      passed[parts] = bits_at_most(cell_bounds(first + 32 * parts), words<V64>(limit));
    }
    passed[parts] = 0;
    int kept = 0;
    for (std::ptrdiff_t part = 0; part < parts; part += 2) {
      for_each_bit(passed[part] | std::uint64_t{passed[part + 1]} << 32, [&](std::size_t bit) {
        const std::ptrdiff_t cell = first + 32 * part + static_cast<std::ptrdiff_t>(bit);
        const int bound = least_word(large_bounds(cell));
        kept_[kept] =
            static_cast<std::uint32_t>(bound) << 16 | static_cast<std::uint32_t>(cell - first);
        kept += bound <= limit ? 1 : 0;
      });
    }
    if (kept > kFew) bring_forward(kept);
    return kept;
  }

  /// Many cells pass when the guess was poor. The most promising one lowers the limit for the rest.
  void bring_forward(int count) {
    std::uint32_t least = UINT32_MAX;
    for (int i = 0; i < count; ++i) least = std::min(least, kept_[i]);
    std::swap(kept_[0], *std::find(kept_, kept_ + count, least));
  }

  template <class Score>
  bool refine(int cell, V32 limit, Score& score) const {
    const V32 bounds = small_bounds(cell);
    if (!any_at_most(adds_u16(bounds, words<V32>(rates_.least()[cell])), limit)) return false;
    const Vector corner = rates_.corner_of(cell);
    const V32 rates = rates_.in_cell(corner);
    score(Survivors{rates, limit, corner, bits_at_most(adds_u16(bounds, rates), limit)});
    return true;
  }

  /// Adds how far each of the block's large sums lies outside the range of a cell's.
  V64 cell_bounds(std::ptrdiff_t first) const {
    V64 bounds = load<V64>(rates_.least() + first);
    for_each_large([&](int x, int y) {
      const std::ptrdiff_t cell = first + x * pitch_ + y;
      const V64 own = dwords<V64>(large_[x / 2][y / 2]);
      bounds = adds_u16(bounds, subs_u16(load<V64>(cells_.least + cell), own) |
                                    subs_u16(own, load<V64>(cells_.greatest + cell)));
    });
    return bounds;
  }

  V32 large_bounds(std::ptrdiff_t cell) const {
    V32 bounds = words<V32>(rates_.least()[cell]);
    for_each_large([&](int x, int y) {
      const V32 own = dwords<V32>(large_[x / 2][y / 2]);
      const V32 sums = load<V32>(cells_.large + cell + x * pitch_ + y);
      bounds =
          adds_u16(bounds, sizeof(Sample) == 1 ? abs16(sub16(own, sums)) : distance_u16(own, sums));
    });
    return bounds;
  }

  /// |a - b| is 2 max(a - b, 0) - (a - b), and the large sums already hold the total of b. That
  /// saves a quarter of the work where the bound cannot overflow.
  V32 small_bounds(std::ptrdiff_t cell) const requires(kIsShort) {
    V32 total{};
    for_each_large([&](int x, int y) {
      total = add16(total, load<V32>(cells_.large + cell + x * pitch_ + y));
    });
    const V32 excess = sum_small(cell, [&](V64 own, V64 sums) { return subs_u16(own, sums); });
    return add16(add16(excess, excess), sub16(total, dwords<V32>(total_)));
  }

  V32 small_bounds(std::ptrdiff_t cell) const {
    return sum_small(cell, [&](V64 own, V64 sums) { return abs16(sub16(own, sums)); });
  }

  template <class Term>
  V32 sum_small(std::ptrdiff_t cell, Term term) const {
    V64 bounds{};
    for (int x = 0; x < cells_across(); ++x) {
      const CellSums* column = cells_.small + cell + x * pitch_;
      for (int y = 0; y < cells_down(); y += 2) {
        bounds = adds_u16(bounds, term(small_[x][y / 2], load<V64>(column + y)));
      }
    }
    return adds_u16(low_half(bounds), high_half(bounds));
  }

  // The block's own sums, each in both halves of a word, which is broadcast with a mere load.
  V64 small_[kBlockCells][kBlockCells / 2];
  std::uint32_t boxes_[kBlockCells][kBlockCells + 2];
  std::uint32_t large_[kBlockCells / 2][kBlockCells / 2];
  std::uint32_t total_ = 0;

  BoxSums& sums_;
  CellRates& rates_;
  std::ptrdiff_t pitch_;
  Metric metric_;
  Rect area_;
  Cells cells_{};
  std::uint32_t kept_[kRun];  ///< The least second bound << 16 | the place in the run.
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
