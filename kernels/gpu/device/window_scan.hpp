// Scorer::scan() for the SAD of a PackedBlock of any size and depth.
#pragma once

#include "kernels/gpu/device/predictions.hpp"
#include "search/rules/batches.hpp"

namespace mvfield::kernels::gpu {

/// A lane takes a tile of positions, four wide, so that each word that it reads serves many. The
/// wave starts near the predictor, and drops its tiles as soon as none of them can win.
template <class Isa, class Sample, class Block>
class WindowScan {
 public:
  using Choice = search::Choice<Word>;

  MVFIELD_DEVICE WindowScan(const Block& block, const BorderedPlane<Isa, Sample>& reference,
                            Rect area, const search::Window& window, const search::Rate<Word>& rate)
      : block_(block), reference_(reference), area_(area), window_(window), rate_(rate) {}

  MVFIELD_DEVICE Choice run(const Choice& floor, Choice best) const {
    // A tile starts at an aligned word of the reference.
    const int lead = (area_.x + (window_.min.x >> 2)) & 3;
    const auto across = static_cast<Word>(lead + window_.columns() + 3) / 4;
    const Word count = across * search::divide_up(window_.rows(), kRows);
    const Word likely = (window_.nearest(rate_.predictor).y - window_.min.y) / (4 * kRows) * across;
    const Word start = likely - search::least(likely, Word{Isa::kWave / 4});
    Word bound = search::least(best.cost, kOutside - 1);
    MVFIELD_KEEP_LOOP
    for (Word done = 0; done < count; done += Isa::kWave) {
      // Spare lanes repeat the last tile, which changes no minimum.
      Word tile = start + search::least(done + Isa::lane(), count - 1);
      tile -= tile >= count ? count : 0;
      const Vector corner = window_.at(static_cast<int>(tile % across) * 4 - lead,
                                       static_cast<int>(tile / across) * kRows);
      Costs costs = rates_from(corner);
      const Word least = add_sads(corner, bound, costs);
      if (least > bound) continue;
      if (!floor.scored()) bound = least;
      admit(corner, costs, bound, floor, best);
      bound = search::least(bound, Wave<Isa>::least(best.cost));
    }
    return Wave<Isa>::first(best);
  }

 private:
  using Cell = PackedCell<Sample>;
  /// The usual windows have 65 rows, and 33 at the top of a pyramid. Kernels that also run steps
  /// have few registers to spare.
  static constexpr int kRows = !Block::kSquare ? 5 : (sizeof(Sample) == 1 ? 3 : 1);
  static constexpr int kWords = Cell::kRowWords;
  /// Added to the cost of a position that is not in the window.
  static constexpr Word kOutside = 1U << 31;

  struct Costs {
    Chunk rows[kRows];
  };
  /// What a tile reads for one cell of the block.
  using Strip = Word[kRows + kCellSide - 1][2 * kWords];

  template <class Visit>
  MVFIELD_DEVICE static void for_positions(Vector corner, const Visit& visit) {
    MVFIELD_UNROLL
    for (int i = 0; i < 4 * kRows; ++i) {
      visit(i % 4, i / 4, search::vector_of(corner.x + i % 4 * 4, corner.y + i / 4 * 4));
    }
  }

  MVFIELD_DEVICE Costs rates_from(Vector corner) const {
    Costs costs;
    for_positions(corner, [&](int x, int y, Vector v) {
      const Vector nearest = window_.nearest(v);
      costs.rows[y].words[x] = nearest == v ? rate_.own(nearest) : kOutside;
    });
    return costs;
  }

  /// The rows pass through the first, so that this is compiled for one of them.
  MVFIELD_DEVICE static void admit(Vector corner, Costs costs, Word bound, const Choice& floor,
                                   Choice& best) {
    MVFIELD_KEEP_LOOP
    for (int y = 0; y < kRows; ++y) {
      MVFIELD_UNROLL
      for (int x = 0; x < 4; ++x) {
        const Choice choice{search::vector_of(corner.x + 4 * x, corner.y + 4 * y),
                            costs.rows[0].words[x]};
        if (choice.cost <= bound) search::admit(choice, floor, best);
      }
      MVFIELD_UNROLL
      for (int i = 0; i + 1 < kRows; ++i) costs.rows[i] = costs.rows[i + 1];
    }
  }

  /// Returns the wave's least cost. If that is above `bound`, the costs may be unfinished.
  MVFIELD_DEVICE Word add_sads(Vector corner, Word bound, Costs& costs) const {
    const auto reader = reference_.at(area_.x + (corner.x >> 2), area_.y + (corner.y >> 2));
    Word least = 0;
    MVFIELD_KEEP_LOOP
    for (int row = 0; row < block_.rows() && least <= bound; ++row) {
      if (block_.masked()) {
        add_row<true>(reader, row, costs);
      } else {
        add_row<false>(reader, row, costs);
      }
      least = ~Word{0};
      for_positions(corner, [&](int x, int y, Vector /*v*/) {
        least = search::least(least, costs.rows[y].words[x]);
      });
      least = Wave<Isa>::least(least);
    }
    return least;
  }

  /// Adds one row of the block's cells.
  template <bool kMasked>
  MVFIELD_DEVICE void add_row(const WordReader<Isa, Sample>& reader, int row, Costs& costs) const {
    Strip strip = {};
    const auto advance = [&](int column) {
      MVFIELD_UNROLL
      for (int i = 0; i < (kRows + kCellSide - 1) * kWords; ++i) {
        Word* words = strip[i / kWords] + i % kWords;
        words[0] = words[kWords];
        words[kWords] =
            reader.aligned_word(column * kWords + i % kWords, row * kCellSide + i / kWords);
      }
    };
    const auto add_cell = [&](int column) {
      advance(column + 1);
      const int cell = row * block_.columns() + column;
      const Cell current = block_.samples(cell);
      const Cell keep = kMasked ? block_.keep(cell) : current;
      MVFIELD_UNROLL
      for (int i = 0; i < kRows * kCellSide; ++i) {
        const int y = i % kCellSide;
        CellMath<Isa, Sample>::template slide<kMasked>(
            strip[i / kCellSide + y], current.words + y * kWords, keep.words + y * kWords,
            costs.rows[i / kCellSide]);
      }
    };
    advance(0);
    if constexpr (Block::kSquare) {
      MVFIELD_UNROLL
      for (int column = 0; column < Block::kAcross; ++column) add_cell(column);
    } else {
      MVFIELD_KEEP_LOOP
      for (int column = 0; column < block_.columns(); ++column) add_cell(column);
    }
  }

  const Block& block_;
  const BorderedPlane<Isa, Sample>& reference_;
  Rect area_;
  const search::Window& window_;
  const search::Rate<Word>& rate_;
};

}  // namespace mvfield::kernels::gpu
