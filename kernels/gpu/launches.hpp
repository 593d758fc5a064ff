// What the host tells a kernel. Each kernel takes one of these structs by value, which a GPU keeps
// in its fastest memory. The z index of a workgroup picks the frame or the pair.
#pragma once

#include "search/samples.hpp"
#include "search/stage_view.hpp"

namespace mvfield::kernels::gpu {

/// In kernels.inc, a workgroup of this many threads is one wave, whatever the size of a wave.
inline constexpr int kOneWave = 0;
inline constexpr int kGroupThreads = 256;

/// The most that one access moves. Planes, and their rows, start at a multiple of it.
inline constexpr int kChunkBytes = 16;

/// A workgroup that fills a plane is this many threads wide.
inline constexpr int kFillColumns = 32;
inline constexpr int kFillRows = kGroupThreads / kFillColumns;
/// The side of the square for which one thread makes half pixels.
inline constexpr int kHalvesSide = 4;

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

  Size from_size;
  Size size;
  int stride;  ///< In samples, with both borders.
  int border;
  search::Outside outside;
  int peak;
  int shift;               ///< Import: bits to drop.
  int step;                ///< Import: from a sample to the next of its plane.
  std::ptrdiff_t spacing;  ///< Half pixels: samples from each of the four planes to the next.
  Fill fills[kCapacity];
};

/// With fades, only the device knows which pairs have a weight. Two launches share them out.
enum class Pairs : std::uint8_t { all, unweighted, weighted };

/// One stage, for pairs that have the same region and the same kinds of input.
struct StageLaunch {
  search::Rules rules;
  search::Stage stage;
  search::StageView view;  ///< Of any of the jobs. Its pointers only say what exists.
  const search::Job* jobs;
  search::Cell first_patch;
  Pairs pairs;
  int border;  ///< Of every luma plane.
};

/// The stage has a prior field and no coupling, and the caller gave nothing but pictures.
MVFIELD_SHARED bool is_lean(const search::StageView& view) {
  return view.prior != nullptr && !view.coupled && !view.hinted && view.predictors == nullptr &&
         view.lambdas == nullptr;
}

/// A Candidate, whose header is not for devices.
struct ScoreRequest {
  Rect area;
  Vector vector;
  Vector predictor;
};

struct ScoreLaunch {
  StageLaunch search;
  const ScoreRequest* requests;
  Match* matches;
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

}  // namespace mvfield::kernels::gpu
