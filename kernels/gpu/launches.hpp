// What the host tells a kernel. Each kernel takes one of these structs by value, which a GPU keeps
// in its fastest memory. The z index of a workgroup picks the frame or the pair.
#pragma once

#include "search/rules/fades.hpp"
#include "search/rules/job.hpp"
#include "search/rules/samples.hpp"

namespace mvfield::kernels::gpu {

/// In kernels.inc, a workgroup of this many threads is one wave, whatever the size of a wave.
inline constexpr int kOneWave = 0;
inline constexpr int kGroupThreads = 256;
/// How many of Isa::Slim's waves make one of the hardware's.
inline constexpr int kSlimWaves = 4;

/// The most that one access moves. Planes, and their rows, start at a multiple of it.
inline constexpr int kChunkBytes = 16;

/// A workgroup that fills a plane is this many threads wide.
inline constexpr int kFillColumns = 32;
inline constexpr int kFillRows = kGroupThreads / kFillColumns;
/// The side of the square for which one thread makes half pixels.
inline constexpr int kHalvesSide = 4;
/// The rows for which one thread makes quarter pixels.
inline constexpr int kQuarterRows = 8;
/// Chroma is read a cell at a time, so its border does not grow with the blocks.
inline constexpr int kChromaBorder = kChunkBytes;

/// Which of a separable filter's 16 planes holds a vector's fraction.
MVFIELD_SHARED int quarter_plane(Vector v) { return (v.x & 3) + 4 * (v.y & 3); }

/// Some rows of one plane to fill, counted from the picture's first: the border's are negative.
struct Fill {
  const void* from;
  std::ptrdiff_t from_stride;  ///< In samples.
  void* to;                    ///< Sample (0, 0).
  int first_row;
  int end_row;
};

struct FillLaunch {
  static constexpr int kCapacity = 64;

  search::Rules rules;
  Size from_size;
  Size size;
  int stride;  ///< In samples, with both borders.
  int border;
  search::Outside outside;
  int shift;               ///< Import: bits to drop.
  int step;                ///< Import: from a sample to the next of its plane.
  std::ptrdiff_t spacing;  ///< Fractions: samples from each plane to the next.
  Size block;              ///< Quarter pixels: it picks the taps.
  int level;               ///< Detail: that of the pyramid.
  Fill fills[kCapacity];
};

/// A copy of each job's reference plane with the job's weight applied. A stage of whole pixels
/// reads that, so all its kernels take weights. Fractions are weighted after their interpolation.
struct WeightedPlanes {
  std::uint8_t* first = nullptr;  ///< Sample (0, 0) for the first job. Null if there are no copies.
  std::ptrdiff_t spacing = 0;     ///< In bytes.

  /// With fades, only the device knows which jobs have a weight.
  MVFIELD_SHARED bool has(const search::Job& job) const {
    return first != nullptr && job.tally->weights[0] != Weight{};
  }
  MVFIELD_SHARED std::uint8_t* of(int job) const { return first + job * spacing; }
};
inline constexpr int kWeighedAtOnce = 16;  ///< Samples, by one thread.

/// One stage, for pairs that have the same region and the same kinds of input.
struct StageLaunch {
  search::Rules rules;
  search::Stage stage;
  search::StageView view;  ///< Of any of the jobs. Its pointers only say what exists.
  const search::Job* jobs;
  search::BlockPos first_patch;
  int border;              ///< Of every luma plane.
  search::Surface chroma;  ///< The stride and size of every chroma plane.
  WeightedPlanes weighted;
  bool weighs_cells;  ///< Some jobs may have weights, and there are no weighted planes.
  bool only_masked;   ///< Exhaustive: a shortcut has done the blocks that no mask touches.
};

/// The steps that a kernel is compiled for. `near_by` has neither windows nor probes.
enum class StepKinds : std::uint8_t { near_by, no_windows, all };

enum class WeighPass : std::uint8_t { moments, trial, verdict };

struct WeighSums {
  search::Moments moments;
  search::Trial trial;
};

struct WeighLaunch {
  static constexpr int kWaves = 64;  ///< For each job.

  StageLaunch search;
  WeighSums* sums;  ///< For each wave.
  WeighPass pass;
};

/// A Candidate, whose header is not for devices.
struct ScoreRequest {
  Rect area;
  Vector vector;
  Vector predictor;
};

struct ScoreLaunch {
  StageLaunch search;
  const ScoreRequest* requests;
  const Vector* others;
  Match* matches;
  Size filtered_for;  ///< As FrameLayout's.
};

/// Both ends are aligned to 8 bytes, and either may be pinned host memory.
struct Copy {
  const std::uint64_t* from;
  std::uint64_t* to;
  std::size_t count;
};

struct CopyLaunch {
  static constexpr int kCapacity = 128;
  static constexpr int kGroups = 4;  ///< For each copy. A few keep the bus busy.

  Copy copies[kCapacity];
};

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
  Size blocks;  ///< How many blocks it covers, from the start of first_patch's row. They are alike.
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
  Size blocks;         ///< How many trees it covers. Their sides are multiples of 8.
  Layer layers[search::kTreeShapes];
};

}  // namespace mvfield::kernels::gpu
