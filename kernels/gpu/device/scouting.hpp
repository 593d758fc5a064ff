// Scorer::scouts() for a wave.
#pragma once

#include "kernels/gpu/device/packed_block.hpp"
#include "kernels/gpu/device/wave.hpp"
#include "search/batches.hpp"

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

/// Eight lanes share a scout, and each takes 4 by 8 of its positions. The planes hold bytes, and
/// their borders repeat their edges.
template <class Isa>
MVFIELD_DEVICE Word scout_as_team(const search::Scout& scout, int border) {
  constexpr int kRows = search::kScoutSide / 2;
  const int column = Isa::lane() % 4 * 4;
  const int first_row = Isa::lane() / 4 % 2 * kRows;
  const PackedCell<Byte> own = BorderedPlane<Isa, Byte>(*scout.current, scout.current->size, border)
                                   .at(scout.x, scout.y)
                                   .cell(0, 0);
  const auto picture =
      BorderedPlane<Isa, Byte>(*scout.reference, scout.reference->size, border)
          .at(scout.x + scout.first_x + column, scout.y + scout.first_y + first_row);
  Word rows[kRows + 3][2];
  MVFIELD_UNROLL
  for (int y = 0; y < kRows + 3; ++y) {
    rows[y][0] = picture.word(0, y);
    rows[y][1] = picture.word(1, y);
  }
  Word best = ~Word{0};
  MVFIELD_UNROLL
  for (int y = 0; y < kRows; ++y) {
    typename Isa::SlidingSad sums;
    MVFIELD_UNROLL
    for (int k = 0; k < 4; ++k) sums.add(rows[y + k][0], rows[y + k][1], own.words[k]);
    sums.widen();
    MVFIELD_UNROLL
    for (int x = 0; x < 4; ++x) {
      best = search::least(
          best, sums[x] * search::Scout::key_of(1, 0, 0) + search::Scout::key_of(0, x, y));
    }
  }
  best += search::Scout::key_of(0, column, first_row);
  MVFIELD_UNROLL
  for (int mask = 1; mask < 8; mask *= 2) best = search::least(best, Isa::shuffle_xor(best, mask));
  return best;
}

/// Scouts read the pyramid in the same way whatever scores the block.
template <class Scorer>
class Scouting : public Scorer {
 public:
  using Isa = typename Scorer::Isa;

  MVFIELD_DEVICE Scouting(const StageLaunch& launch, const search::StageView& view,
                          typename Scorer::Shared& shared)
      : Scorer(launch, view, shared), launch_(launch) {}

  MVFIELD_DEVICE Wide scouts(const search::StepBatch& batch) const {
    const bool deep = launch_.rules.depth > 8;
    if (!deep && launch_.rules.edge != Edge::constant) return in_teams(batch);
    Wide found = 0;
    MVFIELD_KEEP_LOOP
    for (int i = 0; i < batch.size(); ++i) {
      const Word key =
          deep ? scout_as<Isa, Deep>(batch.scout(i)) : scout_as<Isa, Byte>(batch.scout(i));
      found |= Wide{key & 0xff} << 8 * i;
    }
    return found;
  }

 private:
  MVFIELD_DEVICE Wide in_teams(const search::StepBatch& batch) const {
    constexpr int kTeams = Isa::kWave / 8;
    Wide found = 0;
    MVFIELD_KEEP_LOOP
    for (int first = 0; first < batch.size(); first += kTeams) {
      const int own = search::least(first + Isa::lane() / 8, batch.size() - 1);
      const Word key = scout_as_team<Isa>(batch.scout(own), launch_.border);
      MVFIELD_UNROLL
      for (int i = 0; i < kTeams; ++i)
        found |= Wide{Isa::shuffle(key, 8 * i) & 0xff} << 8 * (first + i);
    }
    return found;
  }

  const StageLaunch& launch_;
};

}  // namespace mvfield::kernels::gpu
