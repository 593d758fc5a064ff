// Scorer::scout() for a wave.
#pragma once

#include "kernels/gpu/device/wave.hpp"
#include "kernels/gpu/launches.hpp"
#include "search/scout.hpp"

namespace mvfield::kernels::gpu {

/// The top 8 bits of four samples along a row, for any row of a plane that is extended.
template <class Sample>
class ThumbnailRows {
 public:
  MVFIELD_DEVICE ThumbnailRows(const search::Surface& plane, int x, int shift)
      : first_(plane.at<Sample>(0, 0)),
        stride_(static_cast<int>(plane.stride)),
        size_(plane.size),
        x_(x),
        shift_(shift) {}

  MVFIELD_DEVICE Word operator()(int y) const {
    const Sample* row = first_ + std::ptrdiff_t{stride_} * search::clamp(y, 0, size_.height - 1);
    Word word = 0;
    MVFIELD_UNROLL
    for (int i = 0; i < search::kThumbnailSide; ++i) {
      const Word sample = row[search::clamp(x_ + i, 0, size_.width - 1)];
      word |= (sizeof(Sample) == 1 ? sample : sample >> shift_) << 8 * i;
    }
    return word;
  }

 private:
  const Sample* first_;
  int stride_;
  Size size_;
  int x_;
  int shift_;
};

/// A lane slides down part of one column of positions.
template <class Isa, class Sample>
MVFIELD_DEVICE Word scout_as(const search::Scout& scout) {
  constexpr int kRows = search::kScoutSide * search::kScoutSide / Isa::kWave;
  const int column = Isa::lane() % search::kScoutSide;
  const int first_row = Isa::lane() / search::kScoutSide * kRows;
  const ThumbnailRows<Sample> thumbnail(*scout.current, scout.x, scout.shift);
  const ThumbnailRows<Sample> picture(*scout.reference, scout.x + scout.first_x + column,
                                      scout.shift);
  const Chunk own{
      {thumbnail(scout.y), thumbnail(scout.y + 1), thumbnail(scout.y + 2), thumbnail(scout.y + 3)}};
  Word sums[3] = {};  // Of the positions that have had one, two and three of their rows.
  Word best = ~Word{0};
  MVFIELD_UNROLL
  for (int i = 0; i < kRows + 3; ++i) {
    const Word word = picture(scout.y + scout.first_y + first_row + i);
    const auto sad = static_cast<int>(Isa::sad(word, own.words[3], sums[2]));
    sums[2] = Isa::sad(word, own.words[2], sums[1]);
    sums[1] = Isa::sad(word, own.words[1], sums[0]);
    sums[0] = Isa::sad(word, own.words[0], 0);
    if (i >= 3) best = search::least(best, search::Scout::key_of(sad, column, first_row + i - 3));
  }
  return Wave<Isa>::least(best);
}

/// Scouts read the pyramid in the same way whatever scores the block.
template <class Scorer>
struct Scouting : Scorer {
  MVFIELD_DEVICE Scouting(const StageLaunch& launch, const search::StageView& view,
                          typename Scorer::Shared& shared)
      : Scorer(launch, view, shared) {}

  MVFIELD_DEVICE static Word scout(const search::Scout& scout) {
    using Isa = typename Scorer::Isa;
    return scout.shift == 0 ? scout_as<Isa, Byte>(scout) : scout_as<Isa, Deep>(scout);
  }
};

}  // namespace mvfield::kernels::gpu
