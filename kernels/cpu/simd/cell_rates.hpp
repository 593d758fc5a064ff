// The rates of a window's candidates, in the cells and the order of BoxSums.
#pragma once

#include "kernels/cpu/scorer.hpp"
#include "kernels/cpu/simd/rates.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// What lies outside the window has a saturated rate.
class CellRates {
 public:
  /// For windows within `limits`.
  CellRates(const search::Window& limits, int pitch) : pitch_(pitch) {
    const int columns = cells_in(limits.min.x, limits.max.x) + kWords;
    const int rows = pitch + kWords;
    const std::size_t words =
        columns + rows + (columns - kWords) * pitch + BoxSums::kSlack + kWords;
    across_ = static_cast<std::uint16_t*>(thread_memory(words * sizeof *across_));
    down_ = across_ + columns;
    least_ = down_ + rows;
  }

  void set(const search::Window& window, Vector predictor, int lambda) {
    const bool same = window.min == window_.min && window.max == window_.max &&
                      predictor == predictor_ && lambda == lambda_;
    if (same) return;
    window_ = window;
    predictor_ = predictor;
    lambda_ = lambda;
    fill();
  }

  /// The cells from the window's first to its last.
  int count() const { return count_; }
  /// The least rate in each cell.
  const std::uint16_t* least() const { return least_; }

  Vector corner_of(unsigned cell) const {
    const auto along = [](int low, unsigned cells) {
      return (low & -(1 << kCellShift)) + static_cast<int>(cells << kCellShift);
    };
    return search::vector_of(along(window_.min.x, cell / pitch_),
                             along(window_.min.y, cell % pitch_));
  }

  V32 in_cell(Vector corner) const {
    const V32 x = add16(words<V32>(corner.x), filled<V32>(std::uint64_t{0x000c'0008'0004'0000}));
    const V32 y =
        add16(words<V32>(corner.y), join(pattern<V16, std::int16_t>(0, 0, 0, 0, 4, 4, 4, 4),
                                         pattern<V16, std::int16_t>(8, 8, 8, 8, 12, 12, 12, 12)));
    const V32 bits = add16(golomb_bits(sub16(x, words<V32>(predictor_.x))),
                           golomb_bits(sub16(y, words<V32>(predictor_.y))));
    return mul16(bits, words<V32>(lambda_)) | outside(x, window_.min.x, window_.max.x) |
           outside(y, window_.min.y, window_.max.y);
  }

 private:
  static constexpr int kWords = sizeof(V64) / 2;

  [[gnu::noinline, gnu::flatten]] void fill() {
    const int columns = fill_axis(window_.min.x, window_.max.x, predictor_.x, across_);
    const int rows = fill_axis(window_.min.y, window_.max.y, predictor_.y, down_);
    const std::ptrdiff_t pitch = pitch_;
    for (int row = rows; row < pitch; row += kWords) store(down_ + row, words<V64>(-1));
    // What spills from a column into the next is then written over.
    for (std::ptrdiff_t row = (pitch - 1) / kWords * kWords; row >= 0; row -= kWords) {
      const V64 down = load<V64>(down_ + row);
      const std::uint16_t* across = across_;
      std::uint16_t* to = least_ + row;
      for (int column = 0; column < columns; ++column) {
        store(to + column * pitch, adds_u16(down, words<V64>(across[column])));
      }
    }
    count_ = (columns - 1) * static_cast<int>(pitch) + rows;
    for (int i = 0; i < BoxSums::kSlack; i += kWords) store(least_ + count_ + i, words<V64>(-1));
  }

  /// Returns the number of cells.
  int fill_axis(int low, int high, int predictor, std::uint16_t* rates) const {
    const int cells = cells_in(low, high);
    const V16 eight = pattern<V16, std::int16_t>(0, 16, 32, 48, 64, 80, 96, 112);
    for (int i = 0; i < cells; i += 8) {
      const int first = ((low >> kCellShift) + i) * (1 << kCellShift);
      const V16 starts = add16(words<V16>(first - predictor), eight);
      const V16 nearest = max_i16(starts, min_i16(add16(starts, words<V16>(12)), V16{}));
      store(rates + i, mul16(golomb_bits(nearest), words<V16>(lambda_)));
    }
    return cells;
  }

  unsigned pitch_;
  std::uint16_t* across_;
  std::uint16_t* down_;
  std::uint16_t* least_;
  search::Window window_{};
  Vector predictor_{};
  int lambda_ = -1;
  int count_ = 0;
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
