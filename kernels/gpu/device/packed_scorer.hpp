// The tuned Scorer, for pairs without a weight. A wave calls it as one. A few lanes form a team,
// and each team scores one candidate of a batch.
#pragma once

#include "kernels/gpu/device/codec_cells.hpp"
#include "kernels/gpu/device/isa.hpp"
#include "search/rules/batches.hpp"

namespace mvfield::kernels::gpu {

/// What a PackedScorer is compiled for. The first three need Stage::narrow. Only `codec` takes
/// chroma, and fractions of a filter other than H.264's; it is for 8 bits.
enum class Metrics : std::uint8_t { whole_sad, sad, satd, any, codec };

template <bool kNarrow>
struct CostFor {
  using Type = Word;
};
template <>
struct CostFor<false> {
  using Type = Wide;
};

template <class Instructions, class Sample, int kSide, Metrics kMetrics>
class PackedScorer
    : public BlockMatcher<Instructions, Sample, PackedBlock<Instructions, Sample, kSide>> {
 public:
  using Isa = Instructions;
  using Cost = typename CostFor<kMetrics <= Metrics::satd>::Type;
  using Rate = search::Rate<Cost>;
  using Choice = search::Choice<Cost>;
  using Block = PackedBlock<Isa, Sample, kSide>;
  using Matcher = BlockMatcher<Isa, Sample, Block>;
  using Matcher::Matcher;

  MVFIELD_DEVICE Cost distortion(Vector v) {
    scored_ += Isa::lane() == 0 ? 1 : 0;
    return Wave<Isa>::template sum<Isa::kWave>(
        part_at<Isa::kWave>(v, !search::is_whole(v), Isa::lane()));
  }

  template <class Batch>
  MVFIELD_DEVICE void offer(const Batch& batch, const Rate& rate, Choice& best) {
    MVFIELD_KEEP_LOOP
    for (int first = 0; first < batch.size(); first += Isa::kWave / kTeam) {
      const int index = first + Isa::lane() / kTeam;
      const Vector v = batch[search::least(index, batch.size() - 1)];
      const Cost price = rate(v);
      const bool known = best.scored() && v == best.vector;
      const bool contends = index < batch.size() && price < best.cost && !known;
      if (!Isa::any(contends)) continue;
      const Cost sum = team_distortion(v, contends);
      const Cost cost = contends ? sum + price : Choice::kUnscored;
      const Cost least = Wave<Isa>::least(cost);
      if (least < best.cost) {
        best = {Wave<Isa>::vector_from(v, Isa::first_lane(cost == least)), least};
      }
    }
  }

  MVFIELD_DEVICE void scan(const search::Window& window, const Rate& rate, const Choice& floor,
                           Choice& best) {
    Choice own = best;
    const auto consider = [&](Vector v, Cost distortion) {
      const Choice choice{v, distortion + rate.own(v)};
      if (choice.precedes(own) && search::is_above(floor, choice)) own = choice;
    };
    if constexpr (kSlides) {
      scan_by_fours(window, consider);
    } else {
      scan_singly(window, consider);
    }
    scored_ += Isa::lane() == 0 ? static_cast<Word>(window.columns() * window.rows()) : 0;
    best = Wave<Isa>::first(own);
  }

 private:
  using Matcher::area_;
  using Matcher::block_;
  using Matcher::reader_at;
  using Matcher::scored_;
  using Matcher::view_;
  using Cell = PackedCell<Sample>;
  using Math = CellMath<Isa, Sample>;
  using Reader = WordReader<Isa, Sample>;
  /// Small teams take a batch in one round, and large ones leave no lane idle in a batch of four.
  static constexpr int kTeam = kSide == 8 || kMetrics == Metrics::whole_sad ? 4 : 8;
  static constexpr bool kSlides = sizeof(Sample) == 1 && kMetrics <= Metrics::sad;

  /// Reads the average of two planes.
  struct Blend {
    Reader first;
    Reader second;

    MVFIELD_DEVICE Cell cell(int column, int row) const {
      return Math::average(first.cell(column, row), second.cell(column, row));
    }
  };

  MVFIELD_DEVICE Blend blended(Vector v) const {
    const search::HalfPair pair = search::h264_half_pair(v.x & 3, v.y & 3);
    return {reader_at(v, pair.x0, pair.y0), reader_at(v, pair.x1, pair.y1)};
  }

  MVFIELD_DEVICE FilteredCells<Isa> filtered(Vector v) const {
    return {this->reference_, area_.x + (v.x >> 2), area_.y + (v.y >> 2),
            search::taps_for(*view_.rules, view_.stage->shape.block, v)};
  }

  /// All teams take the same way, because a wave that splits pays for both.
  MVFIELD_DEVICE Cost team_distortion(Vector v, bool contends) {
    const int member = Isa::lane() % kTeam;
    const bool fractions =
        kMetrics != Metrics::whole_sad && Isa::any(contends && !search::is_whole(v));
    Cost part = 0;
    if (contends) {
      part = part_at<kTeam>(v, fractions, member);
      scored_ += member == 0 ? 1 : 0;
    }
    return Wave<Isa>::template sum<kTeam>(part);
  }

  /// The distortion of every kLanes-th cell. `fractions` may be true for a whole vector too.
  template <int kLanes>
  MVFIELD_DEVICE Cost part_at(Vector v, bool fractions, int first) const {
    Cost chroma = 0;
    if constexpr (kMetrics == Metrics::codec) {
      if (view_.stage->chroma) chroma = ChromaCells<Isa>(view_, area_, v).part(first, kLanes);
      if (fractions && view_.rules->filter != Filter::h264) {
        return chroma + part_of<kLanes>(filtered(v), first);
      }
    }
    return chroma +
           (fractions ? part_of<kLanes>(blended(v), first) : part_of<kLanes>(reader_at(v), first));
  }

  template <int kLanes, class Source>
  MVFIELD_DEVICE Cost part_of(const Source& source, int first) const {
    if constexpr (Block::kSquare && kLanes == kTeam) {
      // All cells are on their way before any is needed.
      constexpr int kCells = Block::kAcross * Block::kAcross / kTeam;
      Cell cells[kCells];
      MVFIELD_UNROLL
      for (int i = 0; i < kCells; ++i) {
        cells[i] =
            source.cell(block_.column_of(first), block_.row_of(first) + i * kTeam / Block::kAcross);
      }
      Cost sum = 0;
      MVFIELD_UNROLL
      for (int i = 0; i < kCells; ++i) sum = add(cells[i], first + i * kTeam, sum);
      return sum;
    } else {
      return part_in_turns<kLanes>(source, first);
    }
  }

  /// A picture has few large blocks, so there are too few waves to hide the wait for each cell.
  template <int kLanes, class Source>
  MVFIELD_DEVICE Cost part_in_turns(const Source& source, int first) const {
    constexpr int kAtOnce = kSlides && kLanes == kTeam ? 4 : 1;
    Cost sum = 0;
    MVFIELD_KEEP_LOOP
    for (; first < block_.count(); first += kAtOnce * kLanes) {
      Cell cells[kAtOnce];
      MVFIELD_UNROLL
      for (int k = 0; k < kAtOnce; ++k) {
        const int i = k == 0 ? first : search::least(first + k * kLanes, block_.count() - 1);
        cells[k] = source.cell(block_.column_of(i), block_.row_of(i));
      }
      MVFIELD_UNROLL
      for (int k = 0; k < kAtOnce; ++k) {
        if (first + k * kLanes < block_.count()) sum = add(cells[k], first + k * kLanes, sum);
      }
    }
    return sum;
  }

  MVFIELD_DEVICE Cost add(const Cell& predicted, int cell, Cost sum) const {
    if constexpr (kMetrics <= Metrics::sad) {
      if (!block_.masked()) return Math::sad(predicted, block_.samples(cell), sum);
      return Math::masked_sad(predicted, block_.samples(cell), block_.keep(cell), sum);
    } else {
      const Cell kept = block_.masked() ? Math::kept(predicted, block_.keep(cell)) : predicted;
      const Metric metric = kMetrics == Metrics::satd ? Metric::satd : view_.stage->metric;
      return sum + static_cast<Cost>(Math::distortion(metric, kept, block_.samples(cell)));
    }
  }

  template <class Consider>
  MVFIELD_DEVICE void scan_singly(const search::Window& window, const Consider& consider) const {
    const int columns = window.columns();
    for (int i = Isa::lane(); i < columns * window.rows(); i += Isa::kWave) {
      const Vector v = window.at(i % columns, i / columns);
      consider(v, part_at<1>(v, false, 0));
    }
  }

  /// A lane takes the four positions that start in one aligned word of the reference.
  template <class Consider>
  MVFIELD_DEVICE void scan_by_fours(const search::Window& window, const Consider& consider) const {
    const int skipped = (area_.x + (window.min.x >> 2)) & 3;
    const auto fours = static_cast<Word>(skipped + window.columns() + 3) / 4;
    MVFIELD_KEEP_LOOP
    for (Word i = Isa::lane(); i < fours * window.rows(); i += Isa::kWave) {
      const int column = static_cast<int>(i % fours) * 4 - skipped;
      const int row = static_cast<int>(i / fours);
      const Reader reader = reader_at(window.at(column, row));
      const auto sums = block_.masked() ? slide<true>(reader) : slide<false>(reader);
      MVFIELD_UNROLL
      for (int k = 0; k < 4; ++k) {
        if (column + k < 0 || column + k >= window.columns()) continue;
        consider(window.at(column + k, row), sums.words[k]);
      }
    }
  }

  template <bool kMasked>
  MVFIELD_DEVICE Chunk slide(const Reader& reader) const {
    Chunk sums{};
    for (int row = 0; row < block_.rows(); ++row) {
      Word low[kCellSide];
      MVFIELD_UNROLL
      for (int y = 0; y < kCellSide; ++y) low[y] = reader.aligned_word(0, row * kCellSide + y);
      for (int column = 0; column < block_.columns(); ++column) {
        const int cell = row * block_.columns() + column;
        const Cell current = block_.samples(cell);
        const Cell keep = kMasked ? block_.keep(cell) : current;
        MVFIELD_UNROLL
        for (int y = 0; y < kCellSide; ++y) {
          const Word high = reader.aligned_word(column + 1, row * kCellSide + y);
          Isa::template slide<kMasked>(low[y], high, current.words[y], sums, keep.words[y]);
          low[y] = high;
        }
      }
    }
    return sums;
  }
};

}  // namespace mvfield::kernels::gpu
