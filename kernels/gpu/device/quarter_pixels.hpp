// Fills the 15 planes that follow a luma plane with the fractions of a separable filter. A search
// then reads a fraction as it reads a whole pixel, and all shapes and references share the work.
#pragma once

#include "kernels/gpu/device/predictions.hpp"

namespace mvfield::kernels::gpu {

/// A thread makes the first pass for four columns at one quarter across, and from that all four
/// quarters down.
template <class Isa, class Sample>
struct QuarterPixels {
  using Launch = FillLaunch;
  using Shared = Nothing;
  static constexpr int kWords = kCellSide / kPerWord<Sample>;
  static constexpr int kRows = kQuarterRows + search::kTaps - 1;
  using Filtered = int[kRows][kCellSide];

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    const Spot<Isa, Sample> spot(launch, kCellSide, kQuarterRows, Isa::group_x() / 4);
    if (!spot.exists) return;
    const int across = Isa::group_x() % 4;
    const auto taps_at = [&](int down) {
      return search::taps_for(launch.rules, launch.block, search::vector_of(across, down));
    };
    const BorderedPlane<Isa, Sample> plane({spot.fill.to, launch.stride}, launch.size,
                                           launch.border);
    Filtered filtered;
    filter_across(plane.at(spot.x - kCellSide, spot.y - search::kTapsBefore), taps_at(0), filtered);
    const search::Taps rounding = taps_at(0);
    const auto store = [&](int down, const auto& sum_at) {
      Sample* first = spot.to + quarter_plane(search::vector_of(across, down)) * launch.spacing;
      MVFIELD_UNROLL
      for (int y = 0; y < kQuarterRows; ++y) {
        const Row row = rounded(rounding, [&](int x) { return sum_at(x, y); });
        if (spot.y + y < spot.fill.end_row)
          *reinterpret_cast<Row*>(first + y * launch.stride) = row;
      }
    };
    if (across != 0) {
      store(0, [&](int x, int y) { return 64 * filtered[y + search::kTapsBefore][x]; });
    }
    MVFIELD_KEEP_LOOP
    for (int down = 1; down < 4; ++down) {
      const Weights weights(taps_at(down).down);
      store(down, [&](int x, int y) { return sum_down(filtered, x, y, weights); });
    }
  }

 private:
  static constexpr bool kDots = sizeof(Sample) == 1 && Isa::kHasSignedDot;

  struct alignas(kWords * sizeof(Word)) Row {
    Word words[kWords];
  };

  /// A filter's taps, in registers.
  struct Weights {
    static_assert(alignof(search::FilterBank) >= alignof(Word));
    Word low;
    Word high;

    MVFIELD_DEVICE explicit Weights(const std::int8_t* taps)
        : low(reinterpret_cast<const Word*>(taps)[0]),
          high(reinterpret_cast<const Word*>(taps)[1]) {}

    template <class Source>
    MVFIELD_DEVICE int sum(const Source& at) const {
      int total = 0;
      MVFIELD_UNROLL
      for (int i = 0; i < search::kTaps; ++i) {
        total += static_cast<std::int8_t>((i < 4 ? low : high) >> i % 4 * 8) * at(i);
      }
      return total;
    }
  };

  /// `reader` starts a cell to the left, which is one sample before the first tap.
  MVFIELD_DEVICE static void filter_across(const WordReader<Isa, Sample>& reader,
                                           const search::Taps& taps, Filtered& filtered) {
    const Weights weights(taps.across);
    MVFIELD_UNROLL
    for (int y = 0; y < kRows; ++y) {
      Word words[3 * kWords];
      MVFIELD_UNROLL
      for (int i = 0; i < 3 * kWords; ++i) words[i] = reader.aligned_word(i, y);
      MVFIELD_UNROLL
      for (int x = 0; x < kCellSide; ++x) {
        filtered[y][x] = taps.first_pass(sum_across(words, x + 1, weights));
      }
    }
  }

  MVFIELD_DEVICE static int sum_across(const Word* words, int first, const Weights& weights) {
    if constexpr (kDots) {
      const auto word = [&](int i) {
        return first == 4 ? words[i + 1] : Isa::funnel(words[i], words[i + 1], 8 * first);
      };
      return Isa::signed_dot(word(0), weights.low, Isa::signed_dot(word(1), weights.high, 0));
    } else {
      return weights.sum([&](int i) {
        return sample_in<Sample>(words[(first + i) / kPerWord<Sample>],
                                 (first + i) % kPerWord<Sample>);
      });
    }
  }

  /// After the first pass, a byte still fits 16 bits.
  MVFIELD_DEVICE static int sum_down(const Filtered& filtered, int x, int y,
                                     const Weights& weights) {
    if constexpr (kDots) {
      const auto pair = [&](int i) {
        return Isa::permute(static_cast<Word>(filtered[y + i][x]),
                            static_cast<Word>(filtered[y + i + 1][x]), 0x5410);
      };
      return Isa::wide_dot(pair(0), pair(2), weights.low,
                           Isa::wide_dot(pair(4), pair(6), weights.high, 0));
    } else {
      return weights.sum([&](int i) { return filtered[y + i][x]; });
    }
  }

  template <class Sums>
  MVFIELD_DEVICE static Row rounded(const search::Taps& taps, const Sums& sum_at) {
    if constexpr (sizeof(Sample) == 1) {
      // Taps::second_pass(), whose clamp comes with the packing.
      const auto at = [&](int x) {
        return (sum_at(x) + (2048 >> taps.first_shift)) >> (12 - taps.first_shift);
      };
      return {{Isa::saturated(at(0), at(1), at(2), at(3))}};
    } else {
      const auto at = [&](int x) { return taps.second_pass(sum_at(x)); };
      return {{packed<Sample>(at, 0), packed<Sample>(at, 2)}};
    }
  }
};

}  // namespace mvfield::kernels::gpu
