// Scorer::probes() for a wave.
#pragma once

#include "kernels/gpu/device/isa.hpp"
#include "kernels/gpu/device/predictions.hpp"
#include "search/rules/batches.hpp"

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
MVFIELD_DEVICE Word probe_as(const search::CoarseProbe& probe) {
  constexpr int kRows = search::kProbeSide * search::kProbeSide / Isa::kWave;
  const int column = Isa::lane() % search::kProbeSide;
  const int first_row = Isa::lane() / search::kProbeSide * kRows;
  const ThumbnailRows<Sample> thumbnail(*probe.current, probe.x, probe.shift);
  const ThumbnailRows<Sample> picture(*probe.reference, probe.x + probe.first_x + column,
                                      probe.shift);
  const Chunk own{
      {thumbnail(probe.y), thumbnail(probe.y + 1), thumbnail(probe.y + 2), thumbnail(probe.y + 3)}};
  Word sums[3] = {};  // Of the positions that have had one, two and three of their rows.
  Word best = ~Word{0};
  MVFIELD_KEEP_LOOP
  for (int i = 0; i < kRows + 3; ++i) {
    const Word word = picture(probe.y + probe.first_y + first_row + i);
    const auto sad = static_cast<int>(Isa::sad(word, own.words[3], sums[2]));
    sums[2] = Isa::sad(word, own.words[2], sums[1]);
    sums[1] = Isa::sad(word, own.words[1], sums[0]);
    sums[0] = Isa::sad(word, own.words[0], 0);
    if (i >= 3)
      best = search::least(best, search::CoarseProbe::key_of(sad, column, first_row + i - 3));
  }
  return Wave<Isa>::least(best);
}

/// Eight lanes share a probe, and each takes 4 by 8 of its positions. The planes' borders repeat
/// their edges.
template <class Isa, class Sample>
MVFIELD_DEVICE Word probe_as_team(const search::CoarseProbe& probe, int border) {
  using Plane = BorderedPlane<Isa, Sample>;
  constexpr int kRows = search::kProbeSide / 2;
  const int column = Isa::lane() % 4 * 4;
  const int first_row = Isa::lane() / 4 % 2 * kRows;
  const auto top_bits = [&](const typename Plane::Reader& reader, int word, int y) {
    if (sizeof(Sample) == 1) return reader.word(word, y);
    return Isa::permute(reader.word(2 * word, y) >> probe.shift,
                        reader.word(2 * word + 1, y) >> probe.shift, 0x6420);
  };
  const auto thumbnail = Plane(*probe.current, probe.current->size, border).at(probe.x, probe.y);
  const Chunk own{{top_bits(thumbnail, 0, 0), top_bits(thumbnail, 0, 1), top_bits(thumbnail, 0, 2),
                   top_bits(thumbnail, 0, 3)}};
  const auto picture =
      Plane(*probe.reference, probe.reference->size, border)
          .at(probe.x + probe.first_x + column, probe.y + probe.first_y + first_row);
  Word rows[kRows + 3][2];
  MVFIELD_UNROLL
  for (int y = 0; y < kRows + 3; ++y) {
    rows[y][0] = top_bits(picture, 0, y);
    rows[y][1] = top_bits(picture, 1, y);
  }
  Word best = ~Word{0};
  MVFIELD_UNROLL
  for (int y = 0; y < kRows; ++y) {
    Chunk sums{};
    MVFIELD_UNROLL
    for (int k = 0; k < 4; ++k) Isa::slide(rows[y + k][0], rows[y + k][1], own.words[k], sums);
    MVFIELD_UNROLL
    for (int x = 0; x < 4; ++x) {
      best = search::least(best, sums.words[x] * search::CoarseProbe::key_of(1, 0, 0) +
                                     search::CoarseProbe::key_of(0, x, y));
    }
  }
  best += search::CoarseProbe::key_of(0, column, first_row);
  MVFIELD_UNROLL
  for (int mask = 1; mask < 8; mask *= 2) best = search::least(best, Isa::shuffle_xor(best, mask));
  return best;
}

template <class Isa, class Sample>
MVFIELD_DEVICE Wide probe_all(const StageLaunch& launch, const search::StepBatch& batch) {
  Wide found = 0;
  if (launch.rules.edge == Edge::constant) {
    MVFIELD_KEEP_LOOP
    for (int i = 0; i < batch.size(); ++i) {
      found |= Wide{probe_as<Isa, Sample>(batch.probe(i)) & 0xff} << 8 * i;
    }
    return found;
  }
  constexpr int kTeams = Isa::kWave / 8;
  MVFIELD_KEEP_LOOP
  for (int first = 0; first < batch.size(); first += kTeams) {
    const int own = search::least(first + Isa::lane() / 8, batch.size() - 1);
    const Word key = probe_as_team<Isa, Sample>(batch.probe(own), launch.border);
    MVFIELD_UNROLL
    for (int i = 0; i < kTeams; ++i)
      found |= Wide{Isa::shuffle(key, 8 * i) & 0xff} << 8 * (first + i);
  }
  return found;
}

}  // namespace mvfield::kernels::gpu
