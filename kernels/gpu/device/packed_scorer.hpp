// The tuned Scorer: luma without a weight, on whole pixels or H.264's fractions. A wave calls it as
// one. A few lanes form a team, and each team scores one candidate of a batch.
#pragma once

#include "kernels/gpu/device/packed_block.hpp"
#include "kernels/gpu/device/wave.hpp"
#include "search/batches.hpp"

namespace mvfield::kernels::gpu {

/// What a PackedScorer is compiled for. The first two need Stage::narrow.
enum class Metrics : std::uint8_t { whole_sad, sad, any };

template <Metrics kMetrics>
struct CostFor {
  using Type = Word;
};
template <>
struct CostFor<Metrics::any> {
  using Type = Wide;
};

template <class Instructions, class Sample, int kSide, Metrics kMetrics>
class PackedScorer {
 public:
  using Isa = Instructions;
  using Cost = typename CostFor<kMetrics>::Type;
  using Rate = search::Rate<Cost>;
  using Choice = search::Choice<Cost>;
  using Block = PackedBlock<Isa, Sample, kSide>;
  using Shared = typename Block::Shared;

  MVFIELD_DEVICE PackedScorer(const StageLaunch& launch, const search::StageView& view,
                              Shared& shared)
      : view_(view), block_(view, shared), reference_(launch, view) {}

  MVFIELD_DEVICE void load(Rect area) {
    x_ = area.x;
    y_ = area.y;
    block_.load(view_, area);
  }
  MVFIELD_DEVICE static void forget() {}
  /// This lane's part of the count.
  MVFIELD_DEVICE Word scored() const { return scored_; }

  MVFIELD_DEVICE Cost distortion(Vector v) {
    scored_ += Isa::lane() == 0 ? 1 : 0;
    const Cost part = search::is_whole(v) ? part_of<Isa::kWave>(whole(v), Isa::lane())
                                          : part_of<Isa::kWave>(fractional(v), Isa::lane());
    return Wave<Isa>::template sum<Isa::kWave>(part);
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
  using Cell = PackedCell<Sample>;
  using Math = CellMath<Isa, Sample>;
  using Reader = WordReader<Isa, Sample>;
  /// Small teams take a batch in one round, and large ones leave no lane idle in a batch of four.
  static constexpr int kTeam = kSide == 8 || kMetrics == Metrics::whole_sad ? 4 : 8;
  static constexpr bool kSlides = sizeof(Sample) == 1 && kMetrics != Metrics::any;

  /// Reads the average of two planes.
  struct Blend {
    Reader first;
    Reader second;

    MVFIELD_DEVICE Cell cell(int column, int row) const {
      return Math::average(first.cell(column, row), second.cell(column, row));
    }
  };

  MVFIELD_DEVICE Reader whole(Vector v) const {
    return reference_.at(x_ + (v.x >> 2), y_ + (v.y >> 2));
  }

  MVFIELD_DEVICE Blend fractional(Vector v) const {
    const search::HalfPair pair = search::h264_half_pair(v.x & 3, v.y & 3);
    const int x = x_ + (v.x >> 2);
    const int y = y_ + (v.y >> 2);
    return {reference_.at(x, y, pair.x0, pair.y0), reference_.at(x, y, pair.x1, pair.y1)};
  }

  /// All teams take the same way, because a wave that splits pays for both.
  MVFIELD_DEVICE Cost team_distortion(Vector v, bool contends) {
    const int member = Isa::lane() % kTeam;
    const bool blends =
        kMetrics != Metrics::whole_sad && Isa::any(contends && !search::is_whole(v));
    Cost part = 0;
    if (contends) {
      part = blends ? part_of<kTeam>(fractional(v), member) : part_of<kTeam>(whole(v), member);
      scored_ += member == 0 ? 1 : 0;
    }
    return Wave<Isa>::template sum<kTeam>(part);
  }

  /// The distortion of every kLanes-th cell.
  template <int kLanes, class Source>
  MVFIELD_DEVICE Cost part_of(const Source& source, int first) const {
    const auto predict = [&](int i) { return source.cell(block_.column_of(i), block_.row_of(i)); };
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
      Cost sum = 0;
      MVFIELD_KEEP_LOOP
      for (int i = first; i < block_.count(); i += kLanes) sum = add(predict(i), i, sum);
      return sum;
    }
  }

  MVFIELD_DEVICE Cost add(const Cell& predicted, int cell, Cost sum) const {
    if constexpr (kMetrics != Metrics::any) {
      if (!block_.masked()) return Math::sad(predicted, block_.samples(cell), sum);
      return Math::masked_sad(predicted, block_.samples(cell), block_.keep(cell), sum);
    } else {
      const Cell kept = block_.masked() ? Math::kept(predicted, block_.keep(cell)) : predicted;
      return sum + Math::distortion(view_.stage->metric, kept, block_.samples(cell));
    }
  }

  template <class Consider>
  MVFIELD_DEVICE void scan_singly(const search::Window& window, const Consider& consider) const {
    const int columns = window.columns();
    for (int i = Isa::lane(); i < columns * window.rows(); i += Isa::kWave) {
      const Vector v = window.at(i % columns, i / columns);
      consider(v, part_of<1>(whole(v), 0));
    }
  }

  /// A lane takes the four positions that start in one aligned word of the reference.
  template <class Consider>
  MVFIELD_DEVICE void scan_by_fours(const search::Window& window, const Consider& consider) const {
    const int skipped = (x_ + (window.min.x >> 2)) & 3;
    const auto fours = static_cast<Word>(skipped + window.columns() + 3) / 4;
    MVFIELD_KEEP_LOOP
    for (Word i = Isa::lane(); i < fours * window.rows(); i += Isa::kWave) {
      const int column = static_cast<int>(i % fours) * 4 - skipped;
      const int row = static_cast<int>(i / fours);
      const Reader reader = whole(window.at(column, row));
      const auto sums = block_.masked() ? slide<true>(reader) : slide<false>(reader);
      MVFIELD_UNROLL
      for (int k = 0; k < 4; ++k) {
        if (column + k < 0 || column + k >= window.columns()) continue;
        consider(window.at(column + k, row), sums[k]);
      }
    }
  }

  template <bool kMasked>
  MVFIELD_DEVICE typename Isa::SlidingSad slide(const Reader& reader) const {
    static_assert(kSide <= Isa::SlidingSad::kCapacity, "a row of cells must fit");
    typename Isa::SlidingSad sums;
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
          if (kMasked) sums.add_masked(low[y], high, current.words[y], keep.words[y]);
          if (!kMasked) sums.add(low[y], high, current.words[y]);
          low[y] = high;
        }
      }
      if (!Block::kSquare || row + 1 == block_.rows()) sums.widen();
    }
    return sums;
  }

  const search::StageView& view_;
  Block block_;
  BorderedPlane<Isa, Sample> reference_;
  int x_ = 0;
  int y_ = 0;
  Word scored_ = 0;
};

}  // namespace mvfield::kernels::gpu
