// HalfPixelCache::fetch() for a block in each lane, as far as the look-up.
#pragma once

#include "kernels/cpu/simd/lanes.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

template <class Sample>
class LaneHalves {
 public:
  using Cache = HalfPixelCache<Sample>;

  LaneHalves() = default;
  explicit LaneHalves(const Cache& cache)
      : reach_{each(0, INT16_MIN), each(Cache::kLeft + cache.right(), INT16_MAX)},
        tile_mask_(each(-kColumn, cache.ring() - 1)),
        tile_steps_(each(cache.ring() / kColumn, 1)),
        sample_mask_(each(-1, cache.ring() * kHalfTile.height - 1)),
        sample_steps_(each(1, static_cast<int>(cache.pitch()))) {}

  /// For the tiles at `origins`, and the vectors in the first slots of a batch.
  void place(Vectors origins, int slots, LaneBatch& batch) const {
    origins = plus(origins, each(Cache::kLeft, Cache::kTop));
    for (int slot = 0; slot < slots; ++slot) {
      const Vectors vectors = get(batch.vectors, slot);
      const Vectors at = reach_.nearest(plus(origins, in_pixels(vectors)));
      const Vectors tile{right_i16(at.lanes, Cache::kRowShift)};
      put(batch.squares, slot, dot(tile & tile_mask_, tile_steps_));
      put(batch.rows, slot, tile >> 16);
      put(batch.cache_offsets, slot, dot(at & sample_mask_, sample_steps_) + -Cache::kLeft);
      put(batch.phases, slot, dot(vectors & both(3), each(1, 4)));
    }
  }

 private:
  /// One shift serves both components, and leaves this much for each column of tiles.
  static constexpr int kColumn = 1 << (Cache::kColumnShift - Cache::kRowShift);

  Windows reach_{};
  Vectors tile_mask_{};
  Vectors tile_steps_{};
  Vectors sample_mask_{};
  Vectors sample_steps_{};
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
