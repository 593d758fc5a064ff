// The rates of a window's candidates, in the cells and the order of BoxSums.
#pragma once

#include "kernels/cpu/scorer.hpp"
#include "kernels/cpu/simd/rates.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// The rates of one component.
class AxisRates {
 public:
  /// Every table has room for a whole vector more than it holds.
  static constexpr int kSpare = sizeof(V64) / 2;

  static int words_for(int cells) { return 5 * cells + 2 * kSpare; }

  AxisRates(std::uint16_t* memory, int cells) : cells_(memory), pixels_(memory + cells + kSpare) {}

  /// Returns false if nothing changed.
  bool set(int low, int high, int predictor, int lambda) {
    const Key key{static_cast<std::int16_t>(low >> kCellShift),
                  static_cast<std::int16_t>(cells_in(low, high)),
                  static_cast<std::int16_t>(predictor), static_cast<std::int16_t>(lambda)};
    if (std::bit_cast<std::uint64_t>(key) == std::bit_cast<std::uint64_t>(key_)) return false;
    key_ = key;
    fill(start() - predictor, key.cells, lambda);
    return true;
  }

  /// The component at the start of the first cell.
  int start() const { return key_.first_cell * (1 << kCellShift); }
  int count() const { return key_.cells; }
  /// The least in each cell, and then saturated ones.
  const std::uint16_t* least() const { return cells_; }
  /// The four of a cell, in every 64 bits.
  V32 in_cell(std::size_t cell) const {
    std::uint64_t four = 0;
    std::memcpy(&four, pixels_ + 4 * cell, sizeof four);
    return filled<V32>(four);
  }

 private:
  struct Key {
    std::int16_t first_cell;
    std::int16_t cells;
    std::int16_t predictor;
    std::int16_t lambda;
  };

  [[gnu::noinline, gnu::flatten]] void fill(int difference, int cells, int lambda) {
    const auto rates = [&](auto differences) {
      return mul16(golomb_bits(differences), words<decltype(differences)>(lambda));
    };
    const Wide ramp = counting_words<Wide>();
    constexpr int kWords = sizeof(Wide) / 2;
    for (int i = 0; i < 4 * cells; i += kWords) {
      store(pixels_ + i, rates(add16(left16(ramp, 2), words<Wide>(difference + 4 * i))));
    }
    for (int i = 0; i < cells; i += kWords) {
      const Wide starts = add16(left16(ramp, 4), words<Wide>(difference + 16 * i));
      const Wide nearest = max_i16(starts, min_i16(add16(starts, words<Wide>(12)), Wide{}));
      store(cells_ + i, rates(nearest) | greater_i16(ramp, words<Wide>(cells - i - 1)));
    }
  }

  std::uint16_t* cells_;
  std::uint16_t* pixels_;
  Key key_{};
};

/// The cells of a window may reach beyond it. Cells that lie outside it have a saturated rate.
class CellRates {
 public:
  /// For windows within `limits`.
  CellRates(const search::Window& limits, int pitch)
      : CellRates(cells_in(limits.min.x, limits.max.x), pitch) {}

  void set(const search::Window& window, Vector predictor, int lambda) {
    const bool across = across_.set(window.min.x, window.max.x, predictor.x, lambda);
    const bool down = down_.set(window.min.y, window.max.y, predictor.y, lambda);
    if (across || down) fill();
  }

  /// The cells from the window's first to its last.
  int count() const { return count_; }
  /// The least rate in each cell.
  const std::uint16_t* least() const { return least_; }

  Vector corner_of(std::size_t cell) const {
    const auto [column, row] = place_of(cell);
    return search::vector_of(across_.start() + static_cast<int>(column << kCellShift),
                             down_.start() + static_cast<int>(row << kCellShift));
  }

  V32 in_cell(std::size_t cell) const {
    const auto [column, row] = place_of(cell);
    const V32 by_row =
        join(pattern<V16, std::uint64_t>(0x0100'0100'0100'0100, 0x0302'0302'0302'0302),
             pattern<V16, std::uint64_t>(0x0504'0504'0504'0504, 0x0706'0706'0706'0706));
    return adds_u16(across_.in_cell(column), look_up(down_.in_cell(row), by_row));
  }

 private:
  static constexpr int kWords = sizeof(Wide) / 2;

  struct Place {
    std::size_t column;
    std::size_t row;
  };

  CellRates(int columns, int pitch)
      : pitch_(pitch),
        reciprocal_((std::uint64_t{1} << 32) / pitch + 1),
        least_(static_cast<std::uint16_t*>(
            thread_memory(sizeof *least_ * (table_words(columns) + AxisRates::words_for(columns) +
                                            AxisRates::words_for(pitch))))),
        across_(least_ + table_words(columns), columns),
        down_(least_ + table_words(columns) + AxisRates::words_for(columns), pitch) {}

  std::ptrdiff_t table_words(int columns) const {
    return columns * pitch_ + BoxSums::kSlack + kWords;
  }

  /// A range of 2048 has about 2^20 cells and a pitch of 2^10, so the product is exact.
  Place place_of(std::size_t cell) const {
    const std::size_t column = cell * reciprocal_ >> 32;
    return {column, cell - column * pitch_};
  }

  [[gnu::noinline, gnu::flatten]] void fill() {
    const int columns = across_.count();
    const std::ptrdiff_t pitch = pitch_;
    const std::uint16_t* across = across_.least();
    std::uint16_t* least = least_;
    // What spills from a column into the next is then written over.
    for (std::ptrdiff_t row = (pitch - 1) / kWords * kWords; row >= 0; row -= kWords) {
      const Wide down = row < down_.count() ? load<Wide>(down_.least() + row) : words<Wide>(-1);
      for (int column = 0; column < columns; ++column) {
        store(least + column * pitch + row, adds_u16(down, words<Wide>(across[column])));
      }
    }
    count_ = (columns - 1) * static_cast<int>(pitch) + down_.count();
    for (int i = 0; i < BoxSums::kSlack; i += kWords) store(least + count_ + i, words<Wide>(-1));
  }

  std::ptrdiff_t pitch_;
  std::uint64_t reciprocal_;
  std::uint16_t* least_;
  AxisRates across_;
  AxisRates down_;
  int count_ = 0;
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
