// The rates of a window's candidates, in the cells and the order of BoxSums.
#pragma once

#include "kernels/cpu/scorer.hpp"
#include "kernels/cpu/simd/rates.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// The cells of a window may reach beyond it. Cells that lie outside it have a saturated rate.
class CellRates {
 public:
  /// For windows within `limits`.
  CellRates(const search::Window& limits, int pitch)
      : pitch_(pitch), reciprocal_((std::uint64_t{1} << 32) / pitch + 1) {
    const std::ptrdiff_t columns = cells_in(limits.min.x, limits.max.x);
    const std::size_t words = columns + pitch + columns * pitch + BoxSums::kSlack + 3 * kWords;
    across_ = static_cast<std::uint16_t*>(thread_memory(words * sizeof *across_));
    down_ = across_ + columns + kWords;
    least_ = down_ + pitch + kWords;
  }

  void set(const search::Window& window, Vector predictor, int lambda) {
    const Axis x = axis_of(window.min.x, window.max.x, predictor.x, lambda);
    const Axis y = axis_of(window.min.y, window.max.y, predictor.y, lambda);
    if (x == x_ && y == y_) return;
    if (x != x_) fill_axis(x_ = x, across_);
    if (y != y_) fill_axis(y_ = y, down_);
    fill();
  }

  /// The cells from the window's first to its last.
  int count() const { return count_; }
  /// The least rate in each cell.
  const std::uint16_t* least() const { return least_; }

  Vector corner_of(std::size_t cell) const {
    // Exact, because there are about 2^20 cells at most, and 2^10 in a column.
    const std::size_t column = cell * reciprocal_ >> 32;
    const std::size_t row = cell - column * pitch_;
    return search::vector_of(x_.start + static_cast<int>(column << kCellShift),
                             y_.start + static_cast<int>(row << kCellShift));
  }

  V32 in_cell(Vector corner) const {
    const Vector first = search::vector_of(corner.x - x_.predictor, corner.y - y_.predictor);
    const V16 diagonal = add16(dwords<V16>(std::bit_cast<std::uint32_t>(first)),
                               pattern<V16, std::int16_t>(0, 0, 4, 4, 8, 8, 12, 12));
    const V32 rates = twice(mul16(golomb_bits(diagonal), words<V16>(x_.lambda)));
    return add16(look_up(rates, load<V32>(kByColumn)), look_up(rates, load<V32>(kByRow)));
  }

 private:
  static constexpr std::ptrdiff_t kWords = sizeof(Wide) / 2;

  // Where each candidate of a cell finds its rates, among four pairs of x and y.
  static constexpr std::uint64_t kColumns = 0x0d0c'0908'0504'0100;
  static constexpr std::uint64_t kByColumn[] = {kColumns, kColumns, kColumns, kColumns};
  static constexpr std::uint64_t kByRow[] = {0x0302'0302'0302'0302, 0x0706'0706'0706'0706,
                                             0x0b0a'0b0a'0b0a'0b0a, 0x0f0e'0f0e'0f0e'0f0e};

  /// All that the rates of one component depend on.
  struct Axis {
    std::int16_t start;  ///< Of the first cell.
    std::int16_t cells;
    std::int16_t predictor;
    std::int16_t lambda;

    bool operator==(const Axis& other) const {
      return std::bit_cast<std::uint64_t>(*this) == std::bit_cast<std::uint64_t>(other);
    }
  };

  static Axis axis_of(int low, int high, int predictor, int lambda) {
    return {static_cast<std::int16_t>(low & -(1 << kCellShift)),
            static_cast<std::int16_t>(cells_in(low, high)), static_cast<std::int16_t>(predictor),
            static_cast<std::int16_t>(lambda)};
  }

  /// The least rate of each cell, and saturated ones to the end of a vector.
  [[gnu::noinline, gnu::flatten]] static void fill_axis(Axis axis, std::uint16_t* rates) {
    Wide cells = counting_words<Wide>();
    for (std::ptrdiff_t i = 0; i < axis.cells; i += kWords) {
      const Wide starts =
          add16(left16(cells, kCellShift), words<Wide>(axis.start - axis.predictor));
      const Wide nearest = max_i16(starts, min_i16(add16(starts, words<Wide>(12)), Wide{}));
      store(rates + i, mul16(golomb_bits(nearest), words<Wide>(axis.lambda)) |
                           greater_i16(cells, words<Wide>(axis.cells - 1)));
      cells = add16(cells, words<Wide>(kWords));
    }
  }

  [[gnu::noinline, gnu::flatten]] void fill() {
    const std::ptrdiff_t columns = x_.cells;
    const std::ptrdiff_t pitch = pitch_;
    const std::uint16_t* across = across_;
    std::uint16_t* least = least_;
    // What spills from a column into the next is then written over.
    for (std::ptrdiff_t row = (pitch - 1) / kWords * kWords; row >= 0; row -= kWords) {
      const Wide down = row < y_.cells ? load<Wide>(down_ + row) : words<Wide>(-1);
      for (std::ptrdiff_t column = 0; column < columns; ++column) {
        store(least + column * pitch + row, adds_u16(down, words<Wide>(across[column])));
      }
    }
    count_ = static_cast<int>((columns - 1) * pitch + y_.cells);
    for (std::ptrdiff_t i = 0; i < BoxSums::kSlack; i += kWords) {
      store(least + count_ + i, words<Wide>(-1));
    }
  }

  std::ptrdiff_t pitch_;
  std::uint64_t reciprocal_;
  std::uint16_t* across_;
  std::uint16_t* down_;
  std::uint16_t* least_;
  Axis x_{};
  Axis y_{};
  int count_ = 0;
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
