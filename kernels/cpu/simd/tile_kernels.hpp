// TileKernels, for every size and metric.
#pragma once

#include <utility>

#include "kernels/cpu/simd/tile_metrics.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

template <class Sample, int Width, int Height, Metric Kind, int Widest = kWideBytes>
struct TileFunctions {
  using In = Rows<const Sample>;
  using T = Tile<Sample, Width, Height, Kind, Widest>;
  using InPlane = typename T::InPlane;
  using Packed = typename T::Packed;

  [[gnu::flatten]] static void pack(In tile, Sample* packed) { T::pack(InPlane(tile), packed); }

  [[gnu::flatten]] static std::uint32_t distortion(const Sample* packed, In match) {
    return T::measure(Packed{packed}, InPlane(match));
  }

  [[gnu::flatten]] static std::uint32_t of_average(const Sample* packed, In first,
                                                   const Sample* second) {
    return T::measure(Packed{packed},
                      typename T::Averaged{InPlane(first), InPlane({second, first.stride})});
  }

  [[gnu::flatten]] static void pack_each(std::uint64_t lanes, const Packing<Sample>& packing,
                                         Rows<Sample> packed) {
    const In planes[] = {packing.tiles.plane, packing.later[0].plane, packing.later[1].plane};
    for_each_bit(lanes, [&](std::size_t i) {
      call<pack>(planes[0].at(packing.tiles.offsets[i], 0), packed.data + i * packed.stride);
      fetch_rows(planes[1], packing.later[0].offsets[i]);
      fetch_rows(planes[2], packing.later[1].offsets[i]);
    });
  }

  [[gnu::flatten]] static void score_each(std::uint64_t candidates, In packed, In plane,
                                          LaneBatch& batch) {
    for_each_bit(candidates, [&](std::size_t i) {
      batch.costs[i] += call<distortion>(packed[i % kLanes], plane.at(batch.offsets[i], 0));
    });
  }

  [[gnu::flatten]] static void score_cached(std::uint64_t candidates, In packed,
                                            HalfPixelCache<Sample>& cache, LaneBatch& batch) {
    const std::ptrdiff_t pitch = cache.pitch();
    for_each_bit(candidates, [&](std::size_t i) {
      if (!cache.holds(batch.squares[i], batch.rows[i])) [[unlikely]] {
        cache.make_square(batch.squares[i], batch.rows[i]);
      }
      const auto [first, second] = cache.halves(batch.cache_offsets[i], batch.phases[i]);
      batch.costs[i] += call<of_average>(packed[i % kLanes], In{first, pitch}, second);
    });
  }

  static constexpr TileKernels<Sample> kKernels{pack,      distortion, of_average,
                                                pack_each, score_each, score_cached};

 private:
  static void fetch_rows(In plane, std::ptrdiff_t offset) {
    constexpr std::ptrdiff_t kBytes = sizeof(Sample);
    for (int y = 0; y < Height / 4; ++y) {
      for (int line = 0; line < 4 * Width * kBytes; line += 64) {
        prefetch_far(plane.data, (offset + y * plane.stride) * kBytes + line);
      }
    }
  }

  /// Only short kernels gain enough from a second copy in each loop.
  template <auto Kernel, class... Arguments>
  static auto call(Arguments... arguments) {
    auto kernel = Kernel;
    if constexpr (Kind != Metric::sad || T::kVectors > 16) pin(kernel);
    return kernel(arguments...);
  }
};

template <Metric Kind, class Sample, int... Sizes>
void add_tiles(TunedKernels<Sample>& kernels, std::integer_sequence<int, Sizes...> /*sizes*/) {
  ((kernels.tiles[static_cast<int>(Kind)][Sizes] =
        TileFunctions<Sample, kTileSizes[Sizes].width, kTileSizes[Sizes].height, Kind>::kKernels),
   ...);
}

template <class Sample>
void add_tiles(TunedKernels<Sample>& kernels) {
  constexpr std::make_integer_sequence<int, kTileKinds> kSizes;
  add_tiles<Metric::sad>(kernels, kSizes);
  add_tiles<Metric::ssd>(kernels, kSizes);
  add_tiles<Metric::satd>(kernels, kSizes);
}

/// Loads rows of 16 bytes one at a time, which is quicker where wider vectors take two passes
/// anyway.
template <int Widest>
InstructionSet with_narrow_sads(InstructionSet set) {
  auto& sads = set.tuned.shallow.tiles[static_cast<int>(Metric::sad)];
  static_assert(kTileSizes[1] == Size{16, 8} && kTileSizes[2] == Size{16, 16});
  sads[1] = TileFunctions<std::uint8_t, 16, 8, Metric::sad, Widest>::kKernels;
  sads[2] = TileFunctions<std::uint8_t, 16, 16, Metric::sad, Widest>::kKernels;
  return set;
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
