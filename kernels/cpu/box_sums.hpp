// The sums of a reference's 4x4 and 8x8 boxes at every position, from which lower bounds follow.
//
// Positions are grouped in cells of 4x4. Cells are stored column by column, and the columns are
// just as far apart as a row of blocks can see, so any window is one run of memory. A new row takes
// the place of the oldest row of the next column: as the search goes down, nothing has to move.
#pragma once

#include <vector>

#include "kernels/cpu/table.hpp"
#include "kernels/host/host_kernels.hpp"

namespace mvfield::kernels::cpu {

/// The sum of 8x8 deeper samples would overflow 16 bits.
inline constexpr int kBoxDepth = 10;

/// The side of a cell, in quarter pixels, is 1 << this.
inline constexpr int kCellShift = 4;

/// How many cells the vector components from `low` to `high` touch.
inline int cells_in(int low, int high) { return (high >> kCellShift) - (low >> kCellShift) + 1; }

struct alignas(32) CellSums {
  std::uint16_t at[16];  ///< In raster order.
};

/// The cells from one on.
struct Cells {
  CellSums* small;
  CellSums* large;
  std::uint16_t* least;  ///< Of each cell's large sums.
  std::uint16_t* greatest;
};

template <class Sample>
struct BoxKernels {
  static constexpr int kColumns = 4;
  static constexpr int kReadWidth = 24;

  /// Fills kColumns columns of `rows` cells, from 4 * rows + 3 rows of samples.
  void (*sum_small)(Rows<const Sample> strip, int rows, CellSums* small, std::ptrdiff_t pitch);
  /// Fills in the rest of these cells from the small sums, with one more row and column of those.
  void (*sum_large)(const Cells& cells, Size count, std::ptrdiff_t pitch);
};

class BoxSums {
 public:
  /// A search may load this many cells beyond the last that it needs.
  static constexpr int kSlack = 64;

  struct Layout {
    std::uint64_t key;  ///< Names the plane.
    Rect cells;         ///< All that will be asked for. Cell (0, 0) is at the picture's corner.
    int pitch;          ///< How many rows are held at once.

    friend bool operator==(const Layout&, const Layout&) = default;
  };

  /// The calling thread's sums. They are kept while the layout is the same.
  static BoxSums& of_thread(const Layout& layout);

  /// Makes the small sums of pitch() rows from `first_row`. The large ones end a row and a column
  /// sooner.
  template <class Sample>
  void hold(int first_row, const search::Surface& plane, search::Outside outside,
            const PixelKernels<Sample>& pixels, const BoxKernels<Sample>& kernels);

  bool holds(int first_row) const { return first_row + pitch() == end_row_; }
  int pitch() const { return layout_.pitch; }

  Cells at(int column, int row) {
    const int i = (column - layout_.cells.x) * pitch() + row - layout_.cells.y;
    return {&small_[i], &large_[i], &least_[i], &greatest_[i]};
  }

 private:
  Layout layout_{};
  int end_row_ = 0;  ///< Of those held.
  std::vector<CellSums> small_;
  std::vector<CellSums> large_;
  std::vector<std::uint16_t> least_;
  std::vector<std::uint16_t> greatest_;
};

/// Whether box sums bound the distortions of an exhaustive stage, and are worth making.
bool can_prune(const search::StageView& view);

BoxSums::Layout sums_layout(const Share& share);

}  // namespace mvfield::kernels::cpu
