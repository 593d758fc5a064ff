// The kernels that prepare a frame. Each fills rows of a plane, and of the border round it.
#pragma once

#include "kernels/gpu/device/isa.hpp"
#include "kernels/gpu/launches.hpp"
#include "search/rules/detail.hpp"

namespace mvfield::kernels::gpu {

/// For kernels that use no shared memory.
struct Nothing {};

template <class Sample>
inline constexpr int kPerWord = sizeof(Word) / sizeof(Sample);

template <class Sample>
MVFIELD_DEVICE int sample_in(Word word, int index) {
  return static_cast<Sample>(word >> (8 * sizeof(Sample) * index));
}

/// The word that holds at(x), at(x + 1) and so on.
template <class Sample, class Source>
MVFIELD_DEVICE Word packed(const Source& at, int x) {
  Word word = 0;
  MVFIELD_UNROLL
  for (int i = 0; i < kPerWord<Sample>; ++i) {
    word |= static_cast<Word>(at(x + i)) << (8 * sizeof(Sample) * i);
  }
  return word;
}

/// Some samples of a row lie wholly to one side of a plane, and so are all the same.
MVFIELD_DEVICE bool lie_beside(Size plane, int x, int count) {
  return x + count <= 0 || x >= plane.width;
}

/// The row that a row of the border repeats. One that is constant repeats none.
MVFIELD_DEVICE int source_row(const FillLaunch& launch, int y) {
  return launch.outside.constant ? y : search::clamp(y, 0, launch.size.height - 1);
}

template <class Sample>
MVFIELD_DEVICE Word repeated(int sample) {
  return packed<Sample>([&](int /*x*/) { return sample; }, 0);
}

/// The rectangle of a plane that one thread fills.
template <class Isa, class Sample>
struct Spot {
  const Fill& fill;
  int x;
  int y;
  bool exists;
  Sample* to;

  MVFIELD_DEVICE Spot(const FillLaunch& launch, int width, int height, int group = Isa::group_x())
      : fill(launch.fills[Isa::group_z()]),
        x((group * kFillColumns + Isa::thread() % kFillColumns) * width - launch.border),
        y((Isa::group_y() * kFillRows + Isa::thread() / kFillColumns) * height + fill.first_row),
        exists(x < launch.stride - launch.border && y < fill.end_row),
        to(static_cast<Sample*>(fill.to) + (exists ? std::ptrdiff_t{y} * launch.stride + x : 0)) {}
};

/// Takes the caller's samples to the depth of the search. A thread fills a chunk.
template <class Isa, class From, class To>
struct Import {
  using Launch = FillLaunch;
  using Shared = Nothing;
  static constexpr int kSamples = kChunkBytes / sizeof(To);

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    const Spot<Isa, To> spot(launch, kSamples, 1);
    if (spot.exists)
      *reinterpret_cast<Chunk*>(spot.to) =
          chunk_at(launch, spot.fill, spot.x, source_row(launch, spot.y));
  }

  MVFIELD_DEVICE static Chunk chunk_at(const Launch& launch, const Fill& fill, int x, int y) {
    const search::Surface from{fill.from, fill.from_stride, launch.size};
    if (is_copy(launch, x, y)) {
      const From* first = from.at<From>(x, y);
      if (reinterpret_cast<std::uintptr_t>(first) % kChunkBytes == 0) {
        return Isa::load(reinterpret_cast<const Chunk*>(first));
      }
    }
    const auto inside = [&](int column, int row) {
      return *from.at<From>(column * launch.step, row) >> launch.shift;
    };
    const auto anywhere = [&](int column) {
      return static_cast<To>(search::extended_sample(inside, from.size, launch.outside, column, y));
    };
    if (lie_beside(from.size, x, kSamples)) {
      const Word word = repeated<To>(anywhere(x));
      return {{word, word, word, word}};
    }
    Chunk chunk;
    MVFIELD_UNROLL
    for (int i = 0; i < 4; ++i) chunk.words[i] = packed<To>(anywhere, x + i * kPerWord<To>);
    return chunk;
  }

  MVFIELD_DEVICE static bool is_copy(const Launch& launch, int x, int y) {
    return sizeof(From) == sizeof(To) && launch.shift == 0 && launch.step == 1 && x >= 0 &&
           y >= 0 && x + kSamples <= launch.size.width && y < launch.size.height;
  }
};

/// Makes the next level of a pyramid. A thread fills a word.
template <class Isa, class Sample, bool kMask>
struct Halve {
  using Launch = FillLaunch;
  using Shared = Nothing;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    const Spot<Isa, Sample> spot(launch, kPerWord<Sample>, 1);
    if (!spot.exists) return;
    const search::Surface from{spot.fill.from, spot.fill.from_stride, launch.from_size};
    const int y = source_row(launch, spot.y);
    const bool inside = spot.x >= 0 && 2 * (spot.x + kPerWord<Sample>) <= from.size.width &&
                        y >= 0 && 2 * (y + 1) <= from.size.height;
    *reinterpret_cast<Word*>(spot.to) =
        inside ? from_words(from, spot.x, y) : from_samples(launch, from, spot.x, y);
  }

  template <class Source>
  MVFIELD_DEVICE static int halved(const Source& at, int x, int y) {
    return kMask ? search::halved_mask(at, x, y) : search::halved(at, x, y);
  }

  MVFIELD_DEVICE static Word from_words(const search::Surface& from, int x, int y) {
    const auto* upper = reinterpret_cast<const Word*>(from.at<Sample>(2 * x, 2 * y));
    const auto* lower = reinterpret_cast<const Word*>(from.at<Sample>(2 * x, 2 * y + 1));
    const Word words[2][2] = {{Isa::load(upper), Isa::load(upper + 1)},
                              {Isa::load(lower), Isa::load(lower + 1)}};
    const auto at = [&](int column, int row) {
      return sample_in<Sample>(words[row][column / kPerWord<Sample>], column % kPerWord<Sample>);
    };
    return packed<Sample>([&](int column) { return halved(at, column, 0); }, 0);
  }

  MVFIELD_DEVICE static Word from_samples(const Launch& launch, const search::Surface& from, int x,
                                          int y) {
    const search::Extended<Sample> source{from};
    const auto inside = [&](int column, int row) { return halved(source, column, row); };
    const auto anywhere = [&](int column) {
      return search::extended_sample(inside, launch.size, launch.outside, column, y);
    };
    if (lie_beside(launch.size, x, kPerWord<Sample>)) return repeated<Sample>(anywhere(x));
    return packed<Sample>(anywhere, x);
  }
};

/// Makes a plane's detail. A thread fills a word.
template <class Isa, class Sample>
struct Detail {
  using Launch = FillLaunch;
  using Shared = Nothing;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    const Spot<Isa, Sample> spot(launch, kPerWord<Sample>, 1);
    if (!spot.exists) return;
    const search::Surface from{spot.fill.from, spot.fill.from_stride, launch.size};
    const auto inside = [&](int x, int y) { return detail_at(launch, from, x, y); };
    const auto anywhere = [&](int x) {
      return search::extended_sample(inside, launch.size, launch.outside, x, spot.y);
    };
    *reinterpret_cast<Word*>(spot.to) = packed<Sample>(anywhere, spot.x);
  }

  MVFIELD_DEVICE static int detail_at(const Launch& launch, const search::Surface& from, int x,
                                      int y) {
    const auto at = [&](int right, int down) -> int {
      return *from.at<Sample>(search::clamp(x + right, 0, from.size.width - 1),
                              search::clamp(y + down, 0, from.size.height - 1));
    };
    int box = 0;
    MVFIELD_KEEP_LOOP
    for (int down = -search::kDetailReach; down <= search::kDetailReach; ++down) {
      MVFIELD_UNROLL
      for (int i = -search::kDetailReach; i <= search::kDetailReach; ++i) box += at(i, down);
    }
    return search::detail_of(at(0, 0), at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1), box,
                             launch.level, launch.rules.depth);
  }
};

/// Fills the three planes that follow a luma plane with H.264's half pixels: those across, those
/// down, and those both ways. A thread holds the samples round a small square in registers, where
/// the compiler finds the sums that its filters have in common.
template <class Isa, class Sample>
struct HalfPixels {
  using Launch = FillLaunch;
  using Shared = Nothing;
  static constexpr int kWords = kHalvesSide / kPerWord<Sample>;
  static constexpr int kAbove = 2;
  static constexpr int kRows = kHalvesSide + 5;

  /// The square, and as much again to its left and right.
  struct Surround {
    Word words[kRows][3 * kWords];

    MVFIELD_DEVICE int operator()(int x, int y) const {
      const int column = x + kHalvesSide;
      return sample_in<Sample>(words[y + kAbove][column / kPerWord<Sample>],
                               column % kPerWord<Sample>);
    }
  };

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    const Spot<Isa, Sample> spot(launch, kHalvesSide, kHalvesSide);
    if (!spot.exists) return;
    const Surround surround = surround_of(launch, spot);
    MVFIELD_UNROLL
    for (int y = 0; y < kHalvesSide; ++y) {
      if (spot.y + y >= spot.fill.end_row) return;
      MVFIELD_UNROLL
      for (int plane = 1; plane < 4; ++plane) {
        const auto at = [&](int x) {
          return search::h264_half_sample(surround, x, y, plane & 1, plane >> 1,
                                          launch.rules.peak());
        };
        auto* to = reinterpret_cast<Word*>(spot.to + plane * launch.spacing + y * launch.stride);
        MVFIELD_UNROLL
        for (int i = 0; i < kWords; ++i) to[i] = packed<Sample>(at, i * kPerWord<Sample>);
      }
    }
  }

  /// The border is wider than the filter, so what lies beyond it repeats its last words and rows.
  MVFIELD_DEVICE static Surround surround_of(const Launch& launch, const Spot<Isa, Sample>& spot) {
    const search::Surface plane{spot.fill.to, launch.stride, launch.size};
    const int last_x = launch.stride - launch.border - kPerWord<Sample>;
    const int last_y = launch.size.height + launch.border - 1;
    Surround surround;
    MVFIELD_UNROLL
    for (int row = 0; row < kRows; ++row) {
      const int y = search::clamp(spot.y + row - kAbove, -launch.border, last_y);
      MVFIELD_UNROLL
      for (int i = 0; i < 3 * kWords; ++i) {
        const int x = spot.x - kHalvesSide + i * kPerWord<Sample>;
        const Sample* first = plane.at<Sample>(search::clamp(x, -launch.border, last_x), y);
        surround.words[row][i] = Isa::load(reinterpret_cast<const Word*>(first));
      }
    }
    return surround;
  }
};

/// One launch downloads all the fields of a batch, where a copy engine would need a call for each.
template <class Isa>
struct CopyWords {
  using Launch = CopyLaunch;
  using Shared = Nothing;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    constexpr std::size_t kThreads = std::size_t{Launch::kGroups} * kGroupThreads;
    const Copy copy = launch.copies[Isa::group_z()];
    std::size_t i = Isa::group_x() * kGroupThreads + Isa::thread();
    for (; i + 3 * kThreads < copy.count; i += 4 * kThreads) {
      const Wide words[] = {copy.from[i], copy.from[i + kThreads], copy.from[i + 2 * kThreads],
                            copy.from[i + 3 * kThreads]};
      MVFIELD_UNROLL
      for (int k = 0; k < 4; ++k) copy.to[i + k * kThreads] = words[k];
    }
    for (; i < copy.count; i += kThreads) copy.to[i] = copy.from[i];
  }
};

}  // namespace mvfield::kernels::gpu
