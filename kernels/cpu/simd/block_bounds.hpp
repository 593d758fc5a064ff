// Lower bounds on the SADs of a block: the SAD of a box is at least the difference of its sums.
#pragma once

#include "kernels/cpu/simd/operations.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// `Side` is that of a square block, or 0 for any size. The block's corner must be on a cell's, and
/// the block must hold an 8x8 box. Samples that fill no such box add nothing to the bounds.
template <class Sample, int Side>
class BlockBounds {
 public:
  /// `cells` are those of the first match.
  BlockBounds(Rows<const Sample> block, Size size, const Cells& cells, std::ptrdiff_t pitch)
      : size_(size), cells_(cells), pitch_(pitch) {
    for (int y = 0; y < cells_down(); y += 2) {
      for (int x = 0; x < cells_across(); x += kBoxesInRun) sum_boxes(block, x, y);
    }
    for_each_large([&](int x, int y) { total_ += large_[y / 2][x]; });
  }

  /// A cell in each lane: how far the block's 8x8 sums lie outside the range of the cell's.
  template <class V>
  V of_cells(std::ptrdiff_t first) const {
    V bounds{};
    for_each_large([&](int x, int y) {
      const V own = dwords<V>(large_[y / 2][x]);
      bounds = add(bounds, sub16(max_u16(own, load<V>(cells_.least + x * pitch_ + first + y)),
                                 min_u16(own, load<V>(cells_.greatest + x * pitch_ + first + y))));
    });
    return bounds;
  }

  /// A candidate of the cell in each lane, by 8x8 sums.
  V32 by_large(std::ptrdiff_t cell) const {
    V32 bounds{};
    for_each_large([&](int x, int y) {
      const V32 own = dwords<V32>(large_[y / 2][x]);
      const V32 sums = large_at(cell, x, y);
      bounds = add(bounds, sizeof(Sample) == 1 ? abs16(sub16(own, sums)) : distance_u16(own, sums));
    });
    return bounds;
  }

  /// The same by 4x4 sums.
  V32 by_small(std::ptrdiff_t cell) const {
    if constexpr (kIsShort) {
      // |a - b| is 2 max(a - b, 0) - (a - b), and the large sums already hold the total of b.
      V32 total = sub16(V32{}, dwords<V32>(total_));
      for_each_large([&](int x, int y) { total = add16(total, large_at(cell, x, y)); });
      const V32 excess = sum_small(cell, [](auto own, auto sums) { return subs_u16(own, sums); });
      return add16(add16(excess, excess), total);
    } else {
      return sum_small(cell, [](auto own, auto sums) { return abs16(sub16(own, sums)); });
    }
  }

 private:
  static constexpr int kBlockCells = (Side != 0 ? Side : kMaxBlockSide) / 4;
  static constexpr int kBoxesInRun = 4 / sizeof(Sample);
  /// No bound can overflow.
  static constexpr bool kIsShort = (Side == 8 || Side == 16) && sizeof(Sample) == 1;

  template <class V>
  static V add(V a, V b) {
    return kIsShort ? add16(a, b) : adds_u16(a, b);
  }

  int cells_across() const { return Side != 0 ? Side / 4 : size_.width / 8 * 2; }
  int cells_down() const { return Side != 0 ? Side / 4 : size_.height / 8 * 2; }

  template <class Visit>
  void for_each_large(Visit visit) const {
    for (int x = 0; x < cells_across(); x += 2) {
      for (int y = 0; y < cells_down(); y += 2) visit(x, y);
    }
  }

  V32 large_at(std::ptrdiff_t cell, int x, int y) const {
    return load<V32>(cells_.large + x * pitch_ + cell + y);
  }

  V16 boxes_from(Rows<const Sample> top, int cells) const {
    V16 pairs{};
#pragma GCC unroll 4
    for (int row = 0; row < 4; ++row) {
      prefetch(top[row], 64);
      const V16 samples = load_some(top[row], cells * 4 * sizeof(Sample));
      pairs = add16(pairs, sizeof(Sample) == 1 ? dot_u8_i8(samples, bytes<V16>(1)) : samples);
    }
    V16 boxes = dot_i16(pairs, words<V16>(1));
    if constexpr (sizeof(Sample) == 2) boxes = dot_i16(pack_i16(boxes, boxes), words<V16>(1));
    return boxes | left32(boxes, 16);
  }

  void sum_boxes(Rows<const Sample> block, int x, int y) {
    const V16 upper = boxes_from(block.at(4 * x, 4 * y), cells_across() - x);
    const V16 lower = boxes_from(block.at(4 * x, 4 * y + 4), cells_across() - x);
    const V16 both = add16(upper, lower);
    store(&small_[y][x], upper);
    store(&small_[y + 1][x], lower);
    store(&large_[y / 2][x], add16(both, right_u64(both, 32)));
  }

  template <class Term>
  V32 sum_small(std::ptrdiff_t cell, Term term) const {
    using V = VectorOf<std::max(kWideBytes, 32)>;
    V bounds{};
    const auto* small = small_;
    // With too few registers to keep the block's sums, GCC would copy them to the stack first.
    if constexpr (kRegisterBytes < 64) asm volatile("" : "+r"(small));
    for (int x = 0; x < cells_across(); ++x) {
      const CellSums* column = cells_.small + x * pitch_ + cell;
      for (int y = 0; y < cells_down(); y += sizeof(V) / 32) {
        const V own = joined<V>([&](int i) { return dwords<V32>(small[y + i][x]); }, 1);
        bounds = add(bounds, term(own, load<V>(column + y)));
      }
    }
    return fold<32>(bounds, [](auto a, auto b) { return add(a, b); });
  }

  // The block's own sums, each in both halves of a word, which is broadcast with a mere load.
  std::uint32_t small_[kBlockCells][kBlockCells + 2];
  std::uint32_t large_[kBlockCells / 2][kBlockCells + 2];  ///< In the even columns.
  std::uint32_t total_ = 0;
  Size size_;
  Cells cells_;
  std::ptrdiff_t pitch_;
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
