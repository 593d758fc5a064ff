// SAD, SSD and SATD of a tile whose size is known when it is compiled, and TileKernels from them.
#pragma once

#include <utility>

#include "kernels/cpu/simd/diamonds.hpp"
#include "kernels/cpu/simd/operations.hpp"
#include "kernels/cpu/tiles.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// Tiles are read four vectors at a time. For SATD these are the rows of a line of 4x4 cells.
template <class V>
struct Four {
  V at[4];
};

template <class V, class Make>
[[gnu::always_inline]] inline Four<V> four_of(Make make) {
  return {{make(0), make(1), make(2), make(3)}};
}

template <class V>
V sum16(const Four<V>& v) {
  return add16(add16(v.at[0], v.at[1]), add16(v.at[2], v.at[3]));
}

template <class V>
Four<V> differences(const Four<V>& a, const Four<V>& b) {
  return four_of<V>([&](int i) { return sub16(a.at[i], b.at[i]); });
}

template <class V>
Four<V> hadamard_down(const Four<V>& rows) {
  const V upper[] = {add16(rows.at[0], rows.at[1]), sub16(rows.at[0], rows.at[1])};
  const V lower[] = {add16(rows.at[2], rows.at[3]), sub16(rows.at[2], rows.at[3])};
  return {{add16(upper[0], lower[0]), sub16(upper[0], lower[0]), add16(upper[1], lower[1]),
           sub16(upper[1], lower[1])}};
}

// These add to 32-bit lanes. SATD never does its last butterfly, since |a + b| + |a - b| is
// 2 max(|a|, |b|), and the metric is half that.

template <class V>
V add_satd8(V sum, const Four<V>& a, const Four<V>& b) {
  // A multiplication widens the samples and does the first butterfly across.
  const auto half = [&](V taps) {
    const Four<V> down = hadamard_down(four_of<V>(
        [&](int i) { return sub16(dot_u8_i8(a.at[i], taps), dot_u8_i8(b.at[i], taps)); }));
    return sum16(four_of<V>([&](int i) {
      const V sizes = abs16(down.at[i]);
      return max_i16(sizes, right_u32(sizes, 16));
    }));
  };
  const V both = add16(half(words<V>(0x0101)), half(words<V>(0xff01)));
  return add32(sum, both & dwords<V>(0xffff));
}

template <class V>
V add_satd16(V sum, const Four<V>& a, const Four<V>& b) {
  const Four<V> down = hadamard_down(differences(a, b));
  for (int i = 0; i < 4; i += 2) {
    const V even = (down.at[i] & dwords<V>(0xffff)) | left32(down.at[i + 1], 16);
    const V odd = right_u32(down.at[i], 16) | (down.at[i + 1] & dwords<V>(0xffff0000));
    const auto last = [&](V sizes) {
      return dot_i16(max_i16(sizes, right_u64(sizes, 32)), filled<V>(std::uint64_t{0x10001}));
    };
    sum = add32(sum, add32(last(abs16(add16(even, odd))), last(abs16(sub16(even, odd)))));
  }
  return sum;
}

template <class Sample, class V>
V add_ssd(V sum, const Four<V>& a, const Four<V>& b) {
  const auto add_squares = [&](V values) { sum = add32(sum, dot_i16(values, values)); };
  for (int i = 0; i < 4; ++i) {
    if constexpr (sizeof(Sample) == 1) {
      const V sizes = subs_u8(a.at[i], b.at[i]) | subs_u8(b.at[i], a.at[i]);
      add_squares(sizes & words<V>(0xff));
      add_squares(right_u16(sizes, 8));
    } else {
      add_squares(sub16(a.at[i], b.at[i]));
    }
  }
  return sum;
}

template <class Sample, bool Deepest, class V>
V add_sad(V sum, const Four<V>& a, const Four<V>& b) {
  if constexpr (sizeof(Sample) == 1) {
    for (int i = 0; i < 4; ++i) sum = add_sads(sum, b.at[i], a.at[i]);
    return sum;
  } else if constexpr (Deepest) {
    // A signed sum of each distance less 32768, which is put back for all eight at once.
    const auto pairs = four_of<V>([&](int i) {
      return dot_i16(add16(distance_u16(a.at[i], b.at[i]), words<V>(0x8000)), words<V>(1));
    });
    return add32(add32(add32(pairs.at[0], pairs.at[1]), add32(pairs.at[2], pairs.at[3])),
                 add32(sum, dwords<V>(8 * 0x8000)));
  } else {
    const V sizes = sum16(four_of<V>([&](int i) { return abs16(sub16(b.at[i], a.at[i])); }));
    return add32(sum, dot_i16(sizes, words<V>(1)));
  }
}

template <class Sample, class V>
V average_of(V a, V b) {
  return sizeof(Sample) == 1 ? average_u8(a, b) : average_u16(a, b);
}

/// search::weighted().
template <class Sample, class V>
V weighted(V samples, Weight weight, int peak) {
  if constexpr (sizeof(Sample) == 1) {
    const auto half = [&](V wide) {
      return add16(mul_q15(left16(wide, 7), words<V>(4 * weight.scale)), words<V>(weight.offset));
    };
    return pack_u8(half(zip_low8(samples, V{})), half(zip_high8(samples, V{})));
  } else {
    const auto half = [&](V wide) {
      return right_i32(
          add32(mul32(wide, dwords<V>(weight.scale)), dwords<V>(64 * weight.offset + 32)), 6);
    };
    return min_u16(pack_u16(half(zip_low16(samples, V{})), half(zip_high16(samples, V{}))),
                   words<V>(peak));
  }
}

/// Samples have at most kTileDepth bits, unless it is the `Deepest` SAD. A source's next<I>() is
/// called for each I in turn.
template <class Sample, int Width, int Height, Metric Kind, int Widest = kWideBytes,
          bool Deepest = false>
struct Tile {
  static constexpr int kRowBytes = Width * sizeof(Sample);
  using V = VectorOf<std::min(Widest, kRowBytes* Height / 4)>;
  static constexpr int kVectorSamples = sizeof(V) / sizeof(Sample);
  static constexpr int kVectors = Width * Height / kVectorSamples;

  class InPlane {
   public:
    explicit InPlane(Rows<const Sample> rows) : rows_(rows), three_rows_(3 * rows.stride) {
      pin(three_rows_);
    }

    template <int I>
    V next() {
      constexpr int kInRun = I % kVectorsInRun;
      constexpr int kGroup = kInRun / kGap;
      constexpr int kFirst = kGroup / kAcross * kGap * kDown + kInRun % kGap;
      if constexpr (kInRun == 0 && I > 0) {
        rows_ = rows_.at(0, kRun);
        pin(rows_.data);
      }
      return load_pieces<V, kRowBytes>(
          [&](int i) { return row(kFirst + i * kGap) + kGroup % kAcross * kVectorSamples; });
    }

   private:
    static constexpr int kAcross = std::max(Width / kVectorSamples, 1);
    static constexpr int kDown = std::max(kVectorSamples / Width, 1);
    static constexpr int kGap =
        search::traits_of(Kind).transforms ? 4 : 1;  ///< Between a vector's rows.
    static constexpr int kRun = std::max(4, kGap* kDown);
    static constexpr int kVectorsInRun = kRun * Width / kVectorSamples;

    // Left to itself, GCC spends more instructions on row addresses than on the loads.
    const Sample* row(int y) const { return y % 4 == 3 ? rows_[y - 3] + three_rows_ : rows_[y]; }

    Rows<const Sample> rows_;
    std::ptrdiff_t three_rows_;
  };

  struct Packed {
    const Sample* samples;

    template <int I>
    V next() const {
      return load<V>(__builtin_assume_aligned(samples + I * kVectorSamples, sizeof(V)));
    }
  };

  struct Averaged {
    InPlane first;
    InPlane second;

    template <int I>
    V next() {
      const V a = first.template next<I>();
      return average_of<Sample>(a, second.template next<I>());
    }
  };

  template <int I = 0, class Source>
  static void pack(Source tile, Sample* packed) {
    store(packed + I * kVectorSamples, tile.template next<I>());
    if constexpr (I + 1 < kVectors) pack<I + 1>(tile, packed);
  }

  template <int I = 0, class Own, class Match>
  static std::uint32_t measure(Own own, Match match, V sum = V{}) {
    if constexpr (I < kVectors) {
      const V more = add(sum, next_four<I>(own), next_four<I>(match));
      return measure<I + 4>(own, match, more);
    } else {
      return Kind == Metric::sad && sizeof(Sample) == 1 ? total_of_sads(sum) : total32(sum);
    }
  }

 private:
  template <int I, class Source>
  static Four<V> next_four(Source& source) {
    return {{source.template next<I>(), source.template next<I + 1>(),
             source.template next<I + 2>(), source.template next<I + 3>()}};
  }

  static V add(V sum, const Four<V>& a, const Four<V>& b) {
    if constexpr (Kind == Metric::sad) {
      return add_sad<Sample, Deepest>(sum, a, b);
    } else if constexpr (Kind == Metric::ssd) {
      return add_ssd<Sample>(sum, a, b);
    } else {
      static_assert(Kind == Metric::satd, "this metric has no vector kernel");
      return sizeof(Sample) == 1 ? add_satd8(sum, a, b) : add_satd16(sum, a, b);
    }
  }
};

template <class Sample, int Width, int Height, Metric Kind, int Widest = kWideBytes,
          bool Deepest = false>
struct TileFunctions {
  using In = Rows<const Sample>;
  using T = Tile<Sample, Width, Height, Kind, Widest, Deepest>;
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

  /// Each part of the blend takes a pass of its own, so that it costs nothing when it is absent.
  [[gnu::flatten]] static std::uint32_t of_blend(const Sample* packed, In first,
                                                 const Sample* second, const Blend<Sample>& blend) {
    using V = typename T::V;
    alignas(64) Sample match[Width * Height];
    const auto pass = [&](auto change) {
#pragma GCC unroll 8
      for (int i = 0; i < Width * Height; i += T::kVectorSamples)
        store(match + i, change(load<V>(match + i), i));
    };
    if (second == nullptr) {
      T::pack(InPlane(first), match);
    } else {
      T::pack(typename T::Averaged{InPlane(first), InPlane({second, first.stride})}, match);
    }
    const auto [weight, peak, other, keep] = blend;
    if (weight != Weight{})
      pass([by = weight, most = peak](V v, int /*i*/) { return weighted<Sample>(v, by, most); });
    if (other != nullptr)
      pass([half = other](V v, int i) { return average_of<Sample>(v, load<V>(half + i)); });
    if (keep != nullptr) {
      pass([packed, counts = keep](V v, int i) {
        return (v & load<V>(counts + i)) | (load<V>(packed + i) & ~load<V>(counts + i));
      });
    }
    return T::measure(Packed{packed}, Packed{match});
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
      const auto [first, second] = cached_halves(cache, batch, i);
      batch.costs[i] += call<of_average>(packed[i % kLanes], In{first, pitch}, second);
    });
  }

  static constexpr TileKernels<Sample> kKernels{
      pack,      distortion, of_average,   of_blend,
      pack_each, score_each, score_cached, diamond_kernel<Sample, Width, Height, Kind>()};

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
  if constexpr (Kind == Metric::sad && sizeof(Sample) == 2) {
    ((kernels.deepest_sads[Sizes] =
          TileFunctions<Sample, kTileSizes[Sizes].width, kTileSizes[Sizes].height, Kind, kWideBytes,
                        true>::kKernels),
     ...);
  }
}

template <class Sample>
void add_tiles(TunedKernels<Sample>& kernels) {
  constexpr std::make_integer_sequence<int, kTileKinds> kSizes;
  search::for_each_metric([&]<Metric Kind>() { add_tiles<Kind>(kernels, kSizes); });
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
