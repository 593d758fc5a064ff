// What the host tells the kernels of shortcuts.inc.
#pragma once

#include "kernels/gpu/launches.hpp"

namespace mvfield::kernels::gpu {

/// The most pixels that a shortcut's window may reach.
inline constexpr int kShortcutReach = 256;

/// A word for each position that the stage's blocks may take in the reference, for each job. Its
/// first is where the first block lies at the least vector.
struct PositionTable {
  std::uint32_t* words;
  Size size;  ///< The width is a multiple of 4.

  MVFIELD_SHARED std::uint32_t* at(int job, int x, int y) const {
    return words + (std::ptrdiff_t{job} * size.height + y) * size.width + x;
  }
  template <class Isa>
  MVFIELD_SHARED const std::uint32_t* below(const std::uint32_t* entry, int rows) const {
    const auto* first = reinterpret_cast<const std::uint8_t*>(entry);
    return reinterpret_cast<const std::uint32_t*>(Isa::row_at(first, size.width, 4 * rows));
  }
};

/// A thread that fills a table makes four columns of so many rows.
inline constexpr int kWordRows = 4;
MVFIELD_SHARED int energy_rows(int block_height) { return 3 * block_height; }

/// A column of candidates is scanned in turns of a block's height, and has one row more than those.
MVFIELD_SHARED int column_turns(int rows, int side) {
  return search::greatest(search::divide_up(rows - 1, side), 1);
}

/// What a workgroup of ColumnScan can hold: blocks, and the rows of all their windows.
inline constexpr int kColumnBlocks = 32;
inline constexpr int kColumnRows = 2304;

inline constexpr Size kMatrixBlocks{4, 4};  ///< Of a workgroup, which has a wave for each column.
inline constexpr int kMatrixThreads = 32 * kMatrixBlocks.width;
/// The positions that it scores at a time. The last tile may have a column more, for which it reads
/// kMatrixReadRows rows.
inline constexpr Size kMatrixTile{64, 66};
inline constexpr int kMatrixReadRows = 72;
MVFIELD_SHARED int matrix_tiles_across(int columns) {
  return column_turns(columns, kMatrixTile.width);
}
inline constexpr int kMatrixMostLambda = 1000;

struct ScanLaunch {
  StageLaunch search;
  Size cells;  ///< How many blocks it covers, from the start of first_patch's row. They are alike.
  PositionTable table;
  int group_blocks;  ///< ColumnScan: the blocks of a workgroup.
};

inline constexpr int kTreesInGroup = 2;
inline constexpr int kTreeThreads = 96 * kTreesInGroup;

struct TreeLaunch {
  struct Layer {
    int slot;
    int columns;
    int rows;
  };

  StageLaunch search;  ///< Of the root.
  Size cells;          ///< How many trees it covers. Their sides are multiples of 8.
  Layer layers[search::kTreeShapes];
};

}  // namespace mvfield::kernels::gpu
