// The sums of a reference's 4x4 and 8x8 boxes at every position, from which lower bounds follow.
//
// Positions are grouped in cells of 4x4, so that one vector holds the sums of a cell. A thread
// keeps a ring of cell rows, and makes each row when its search first needs it.
#pragma once

#include <vector>

#include "kernels/cpu/tiles.hpp"

namespace mvfield::kernels::cpu::avx2 {

/// The sum of 8x8 deeper samples would overflow 16 bits.
inline constexpr int kBoxDepth = 10;

struct alignas(32) CellSums {
  std::uint16_t at[16];  ///< In raster order.
};

/// One row of cells. Cell 0 starts at the picture's left edge.
struct SumRow {
  const CellSums* small;
  const CellSums* large;
  const std::uint16_t* least;  ///< Of each cell's large sums.
  const std::uint16_t* greatest;
};

class BoxSums {
 public:
  /// The calling thread's sums for a plane, which `key` names. They reach `reach` samples beyond
  /// it, and rows stay valid among any `rows` that are adjacent.
  static BoxSums& of_thread(std::uint64_t key, const search::Surface& plane,
                            search::Outside outside, bool deep, int reach, int rows);

  SumRow row(int cell_row);

 private:
  std::size_t place_of(int cell_row) const;
  const CellSums* small_row(int cell_row);

  std::uint64_t key_ = 0;
  search::Surface plane_;
  search::Outside outside_{};
  bool deep_ = false;
  int margin_ = 0;         ///< Cells left of the picture.
  int columns_ = 0;        ///< Cells in a row, with both margins.
  std::vector<int> held_;  ///< For each place in the ring, whose large sums are there.
  std::vector<int> held_small_;
  std::vector<CellSums> small_;
  std::vector<CellSums> large_;
  std::vector<std::uint16_t> least_;
  std::vector<std::uint16_t> greatest_;
  std::vector<std::uint16_t> strip_;
};

}  // namespace mvfield::kernels::cpu::avx2
