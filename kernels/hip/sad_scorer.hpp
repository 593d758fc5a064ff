// AMD's Scorer for the SAD of 8-bit luma, in place of gpu::PackedScorer. A wave calls it as one.
#pragma once

#include "kernels/gpu/device/isa.hpp"
#include "kernels/hip/sad_block.hpp"
#include "search/rules/batches.hpp"

namespace mvfield::kernels::hip {

template <class Instructions, int kSide>
class SadScorer : public gpu::BlockMatcher<Instructions, Byte, SadBlock<Instructions, kSide>> {
 public:
  using Isa = Instructions;
  using Cost = Word;
  using Rate = search::Rate<Cost>;
  using Choice = search::Choice<Cost>;
  using Block = SadBlock<Isa, kSide>;
  using Matcher = gpu::BlockMatcher<Isa, Byte, Block>;
  using Matcher::Matcher;

  /// Each candidate has a team of lanes, so one pass scores any batch.
  template <class Batch>
  MVFIELD_DEVICE void offer(const Batch& batch, const Rate& rate, Choice& best) {
    const int team = Isa::lane() / kTeam;
    const Vector v = batch[search::least(team, batch.size() - 1)];
    const Cost price = rate(v);
    const bool contends =
        team < batch.size() && price < best.cost && !(best.scored() && v == best.vector);
    if (!Isa::any(contends)) return;
    scored_ += contends ? search::kMaxBatch : 0;
    // The other teams read too, so they must not name a plane that is not there.
    const Vector read = contends ? v : Vector{};
    const Cost sad = team_sad(read, Isa::any(Prediction::needs_blend(this->launch_.rules, read)));
    const Cost cost = contends ? sad + price : Choice::kUnscored;
    const Cost least = Wave::least(cost);
    if (least < best.cost) best = {Wave::vector_from(v, Isa::first_lane(cost == least)), least};
  }

  /// A lane takes four positions at a time: those that start in one aligned word of the reference.
  MVFIELD_DEVICE void scan(const search::Window& window, const Rate& rate, const Choice& floor,
                           Choice& best) {
    const int lead = (this->area_.x + (window.min.x >> 2)) & 3;
    const auto across = static_cast<Word>(search::divide_up(lead + window.columns(), 4));
    Choice own = best;
    MVFIELD_KEEP_LOOP
    for (Word i = Isa::lane(); i < across * window.rows(); i += Isa::kWave) {
      const int column = 4 * static_cast<int>(i % across) - lead;
      const int row = static_cast<int>(i / across);
      const Chunk sads = four_sads(reader_at(window.at(column, row)));
      MVFIELD_UNROLL
      for (int k = 0; k < 4; ++k) {
        const Vector v = window.at(column + k, row);
        if (sads.words[k] > own.cost || !window.contains(v)) continue;
        search::admit<Cost>({v, sads.words[k] + rate.own(v)}, floor, own);
      }
    }
    scored_ += window.columns() * window.rows();
    best = Wave::first(own);
  }

 private:
  using Matcher::block_;
  using Matcher::scored_;
  using Cell = typename Block::Cell;
  using Reader = gpu::WordReader<Isa, Byte>;
  using Prediction = gpu::LumaPrediction<Isa, Byte>;
  using Wave = gpu::Wave<Isa>;
  static constexpr int kTeam = Isa::kWave / search::kMaxBatch;
  /// The most samples whose SAD always fits 16 bits.
  static constexpr int kNarrowSamples = 0xffff / 0xff;
  static constexpr bool kNarrow = kSide * kSide <= kNarrowSamples;

  MVFIELD_DEVICE Reader reader_at(Vector v) const {
    return this->reference_.at(this->area_.x + (v.x >> 2), this->area_.y + (v.y >> 2));
  }

  /// `blends` is the same in all lanes, because a wave that splits pays for both ways.
  MVFIELD_DEVICE Cell predict(Vector v, bool blends, int cell) const {
    return Matcher::predict(v, blends).cell(block_.place_of(cell));
  }

  MVFIELD_DEVICE Word team_sad(Vector v, bool blends) const {
    if constexpr (kNarrow && Block::kAcross * Block::kAcross >= 2 * kTeam) {
      return paired_team_sad(v, blends);
    } else {
      Word sum = 0;
      MVFIELD_KEEP_LOOP
      for (int cell = Isa::lane() % kTeam; cell < block_.count(); cell += kTeam) {
        sum = block_.add(predict(v, blends, cell), cell, sum);
      }
      return Wave::sum(sum, kTeam);
    }
  }

  /// Two teams share out the cells, so that a cell is read once for both their candidates, and the
  /// two sums cross the lanes in one word.
  MVFIELD_DEVICE Word paired_team_sad(Vector v, bool blends) const {
    const Vector other = Wave::vector_from(v, Isa::lane() ^ kTeam);
    Word sums = 0;
    MVFIELD_KEEP_LOOP
    for (int first = 0; first < block_.count(); first += 2 * kTeam) {
      const int cell = first + Isa::lane() % (2 * kTeam);
      sums = block_.add_pair(predict(v, blends, cell), predict(other, blends, cell), cell, sums);
    }
    sums = Wave::sum(sums, kTeam);
    return (sums & 0xffff) + (Isa::shuffle_xor(sums, kTeam) >> 16);
  }

  MVFIELD_DEVICE Chunk four_sads(const Reader& reader) const {
    const int rows = block_.rows();
    if constexpr (kNarrow) {
      return widened(block_.masked() ? slide<true>(reader, 0, rows, Wide{0})
                                     : slide<false>(reader, 0, rows, Wide{0}));
    } else {
      static_assert(kSide * gpu::kCellSide <= kNarrowSamples, "a row of cells must not wrap");
      if (block_.masked()) return slide<true>(reader, 0, rows, Chunk{});
      Chunk sums{};
      MVFIELD_KEEP_LOOP
      for (int row = 0; row < rows; ++row) {
        sums = widened(slide<false>(reader, row, row + 1, Wide{0}), sums);
      }
      return sums;
    }
  }

  /// Adds some rows of cells to the sums of four positions.
  template <bool kMasked, class Sums>
  MVFIELD_DEVICE Sums slide(const Reader& reader, int row, int end_row, Sums sums) const {
    MVFIELD_KEEP_LOOP
    for (; row < end_row; ++row) {
      for (int column = 0; column < block_.columns(); ++column) {
        const int cell = row * block_.columns() + column;
        if constexpr (kMasked) {
          sums = block_.slide_masked(windows_at(reader, column, row), cell, sums);
        } else {
          sums = block_.slide(windows_at(reader, column, row), cell, sums);
        }
      }
    }
    return sums;
  }

  MVFIELD_DEVICE static typename Block::Windows windows_at(const Reader& reader, int column,
                                                           int row) {
    typename Block::Windows windows;
    MVFIELD_UNROLL
    for (int i = 0; i < gpu::kCellSide; ++i) {
      const int y = row * gpu::kCellSide + i;
      windows.words[i] =
          gpu::wide_of(reader.aligned_word(column + 1, y), reader.aligned_word(column, y));
    }
    return windows;
  }

  MVFIELD_DEVICE static Chunk widened(Wide packed, Chunk sums = {}) {
    MVFIELD_UNROLL
    for (int i = 0; i < 4; ++i) sums.words[i] += static_cast<Word>(packed >> 16 * i) & 0xffff;
    return sums;
  }
};

}  // namespace mvfield::kernels::hip
