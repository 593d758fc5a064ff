// The instruction sets, and what each has besides the table of pixel kernels: whole stages, and the
// kernels that they are built from.
#pragma once

#include "kernels/cpu/box_sums.hpp"
#include "kernels/cpu/half_pixel_cache.hpp"
#include "kernels/host/kernels.hpp"

namespace mvfield::kernels::cpu {

// What a set of vector instructions has besides the table of pixel kernels: whole stages, and the
// kernels that they are built from.

/// Deeper samples would overflow the 16-bit lanes of the usual kernels. SAD has others for them.
inline constexpr int kTileDepth = 12;

/// A block is scored in tiles of the last of these sizes that divides it, once its sides are
/// rounded up to those of the first.
inline constexpr Size kTileSizes[] = {{8, 8}, {16, 8}, {16, 16}, {32, 16}};
inline constexpr int kTileKinds = std::size(kTileSizes);

/// Candidates of several blocks. Of n lanes, candidate i is for the block in lane i % n.
struct LaneBatch {
  static constexpr int kSize = 64;

  alignas(64) int costs[kSize];
  int offsets[kSize];  ///< In the plane.
  Vector vectors[kSize];
  // What HalfPixelCache::fetch() works out.
  int squares[kSize];
  int rows[kSize];
  int cache_offsets[kSize];
  int phases[kSize];
};

template <class Sample>
[[gnu::always_inline]] inline auto cached_halves(HalfPixelCache<Sample>& cache,
                                                 const LaneBatch& batch, std::size_t i) {
  if (!cache.holds(batch.squares[i], batch.rows[i])) [[unlikely]] {
    cache.make_square(batch.squares[i], batch.rows[i]);
  }
  return cache.halves(batch.cache_offsets[i], batch.phases[i]);
}

/// A place in a plane for each lane.
template <class Sample>
struct Places {
  Rows<const Sample> plane;
  int offsets[LaneBatch::kSize / 4];
};

/// The tiles to pack, and rows that will be read later. Those may lie anywhere.
template <class Sample>
struct Packing {
  Places<Sample> tiles;
  /// For each tile, a quarter of its rows are fetched from both, at four times its width.
  Places<Sample> later[2];
};

/// What may happen to a match before it is measured, in this order. Both tiles are packed ones.
template <class Sample>
struct Blend {
  Weight weight;
  int peak;
  const Sample* other;  ///< Null, or the other half of a bi-prediction.
  const Sample* keep;   ///< Null, or all ones in the samples that count and zero in the rest.
};

/// One size of tile, and one metric. A tile of the current frame is first packed, in the order in
/// which the metric reads it, into memory that is aligned to a cache line.
template <class Sample>
struct TileKernels {
  using In = Rows<const Sample>;

  void (*pack)(In tile, Sample* packed);
  std::uint32_t (*distortion)(const Sample* packed, In match);
  /// `second` has the stride of `first`.
  std::uint32_t (*of_average)(const Sample* packed, In first, const Sample* second);
  /// The same after a Blend. `second` may be null.
  std::uint32_t (*of_blend)(const Sample* packed, In first, const Sample* second,
                            const Blend<Sample>& blend);

  // The same for each bit that is set. Row i of `packed` is for lane i, and costs are added to.
  void (*pack_each)(std::uint64_t lanes, const Packing<Sample>& packing, Rows<Sample> packed);
  void (*score_each)(std::uint64_t candidates, In packed, In plane, LaneBatch& batch);
  void (*score_cached)(std::uint64_t candidates, In packed, HalfPixelCache<Sample>& cache,
                       LaneBatch& batch);
  /// Sets the four `sums` of each lane to the distortions at search::kDiamond round its place. Null
  /// unless that is quicker than three single ones.
  void (*score_diamonds)(std::uint64_t lanes, In packed, const Places<Sample>& centres, int* sums);
};

template <class Sample>
struct TunedKernels {
  using In = Rows<const Sample>;

  TileKernels<Sample> tiles[search::kMetricCount][kTileKinds];  ///< By Metric.
  TileKernels<Sample> deepest_sads[kTileKinds];                 ///< For more than kTileDepth bits.

  /// Adds the SADs of an 8x8 tile at kSlide positions along each of `rows` rows to `sums`, which
  /// saturate. It reads 16 columns.
  void (*slide_tile)(In tile, In strip, int rows, std::uint16_t* sums);
  /// The SADs of a 16x16 block at 4x4 positions. It reads 24 columns. Null unless that is about as
  /// quick as three single positions.
  void (*slide_cluster)(In block, In strip, ClusterSums* sums);

  BoxKernels<Sample> boxes;
};

/// Runs a stage on a share. Returns the number of distortions that it computed.
struct InstructionSet;
using TunedStage = std::uint64_t (*)(const InstructionSet& set, const Share& share);

struct InstructionSet {
  const char* name;
  KernelTable table;
  void (*blend)(const TileRow& row) = blend_tiles;
  // The rest is null in the portable set.
  BySample<TunedKernels> tuned{};
  TunedStage steps = nullptr;
  TunedStage exhaustive = nullptr;
  TunedStage tree = nullptr;
};

/// The most blocks along a side of a patch that lanes can hold.
inline constexpr int kLanePatchSide = 16;
/// The most samples along a side of a plane that leave lanes room for a vector in 16 bits.
inline constexpr int kLanePlaneSide = INT16_MAX - kMaxRange - 4 * kMaxBlockSide;
/// The cost of a 16x8 block of a tree must fit 16 bits.
inline constexpr int kMostTreeLambda = 512;

/// Whether tile kernels cover the luma of a stage's blocks.
bool fits_tiles(const search::Rules& rules, const search::Stage& stage);
/// Lanes hold signed 32-bit costs, of which half is left for the rate and the thresholds.
bool distortions_fit_lanes(const search::Rules& rules, const search::Stage& stage);
/// Whether InstructionSet::steps covers a stage.
bool fits_lanes(const search::StageView& view);
/// Whether InstructionSet::tree covers a stage and the nine after it.
bool fits_tree(const search::StageView& view);

/// Null if the stage runs a block at a time, by the shared rules.
TunedStage tuned_stage(const InstructionSet& set, const search::StageView& view);
/// As Estimator::slow_path(), for a set that has tuned stages.
std::string slow_path(const search::Plan& plan);

/// The tiles of a block. They may reach beyond it.
template <class Sample>
struct Tiling {
  const TileKernels<Sample>* kernels = nullptr;
  Size block;
  Size tile;

  Tiling() = default;
  Tiling(const TunedKernels<Sample>& all, Metric metric, int depth, Size size,
         int kind = kTileKinds - 1)
      : block{(size.width + 7) & -8, (size.height + 7) & -8} {
    const auto divides = [&](Size by) {
      return ((block.width & (by.width - 1)) | (block.height & (by.height - 1))) == 0;
    };
    while (kind > 0 && !divides(kTileSizes[kind])) --kind;
    kernels = &(depth > kTileDepth ? all.deepest_sads : all.tiles[static_cast<int>(metric)])[kind];
    tile = kTileSizes[kind];
  }

  int samples() const { return block.width * block.height; }

  void pack(Rows<const Sample> from, Sample* packed) const {
    for_each([&](int x, int y, int start) { kernels->pack(from.at(x, y), packed + start); });
  }

  /// Calls visit(x, y, where it starts in the packed block).
  template <class Visit>
  [[gnu::always_inline]] void for_each(Visit visit) const {
    if (tile == block) return visit(0, 0, 0);
    for (int y = 0, start = 0; y < block.height; y += tile.height) {
      for (int x = 0; x < block.width; x += tile.width, start += tile.width * tile.height) {
        visit(x, y, start);
      }
    }
  }
};

/// The calling thread's scratch memory, aligned to a cache line. A share may use it until it ends.
void* thread_memory(std::size_t bytes);

bool is_supported(Simd simd);

/// Throws BackendError if the processor lacks a named set.
const InstructionSet& instruction_set(Simd simd = Simd::automatic);

// The files in isa/. One may be called only if it is supported.
const InstructionSet& portable_set();
const InstructionSet& sse41_set();
const InstructionSet& avx2_set();
const InstructionSet& narrow_avx2_set();
const InstructionSet& avx512_set();
const InstructionSet& neon_set();

}  // namespace mvfield::kernels::cpu
