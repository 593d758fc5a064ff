// A wave scores one block at a tile of positions, for matrix_scan.hpp.
#pragma once

#include "kernels/cuda/bands.hpp"
#include "kernels/cuda/energies.hpp"

namespace mvfield::kernels::gpu {

/// A product covers two rows of 64 positions, of which lane 4g + t gets columns 16t + 2g and the
/// next. The wave slides down the reference, and each pair of rows that it loads serves eight
/// products.
template <class Isa>
class MatrixWave : MatrixLane<Isa> {
  using MatrixLane<Isa>::g;
  using MatrixLane<Isa>::t;
  using Keys = EnergyKeys;
  static constexpr int kSide = BlockColumns::kSide;
  static constexpr int kBlockPairs = kSide / 2;
  static constexpr int kProducts = kMatrixTile.height / 2;
  /// A key has room only for ranks that are counted from the least in a run of so many rows.
  static constexpr int kRunRows = kMatrixTile.height / 3;

 public:
  /// In chunks. Four of each of two rows lie in different banks.
  static constexpr int kPitch = 12;

  struct alignas(16) Addends {
    Word rows[kMatrixReadRows];
  };

  struct Tile {
    Vector first;
    Size rest;             ///< Of the stage's window, from there on.
    const Chunk* samples;  ///< In shared memory.
    int table_x;
    int table_y;
  };

  MVFIELD_DEVICE MatrixWave(const PositionTable& table, Addends& addends)
      : table_(table), addends_(addends) {}

  /// Returns the least key_of() any position that is in the task's window.
  MVFIELD_DEVICE Wide scan(const BlockColumns& block, Word energy, const StoredTask& task,
                           const Tile& tile) {
    tile_ = tile;
    price_rows(task, energy);
    Wide best = ~Wide{0};
    if (tile.rest.width == kMatrixTile.width + 1) {
      best = priced(task, scan_lone_column(block), kMatrixTile.width);
    }
    band_.load(block);
    Wide columns[2] = {~Wide{0}, ~Wide{0}};
    slide(columns);
    MVFIELD_UNROLL
    for (int i = 0; i < 2; ++i) best = search::least(best, priced(task, columns[i], column() + i));
    return Wave<Isa>::least(best);
  }

 private:
  MVFIELD_DEVICE static int column() { return kSide * t() + 2 * g(); }

  MVFIELD_DEVICE int first_rank(int row) const {
    const int top = (tile_.first.y >> 2) + row / kRunRows * kRunRows;
    return Keys::rank_of(search::clamp(0, top, top + kRunRows - 1));
  }

  MVFIELD_DEVICE void price_rows(const StoredTask& task, Word energy) const {
    Isa::sync_wave();
    MVFIELD_UNROLL
    for (int first = 0; first < kMatrixReadRows; first += 32) {
      const int row = first + Isa::lane();
      const Word addend =
          Keys::addend(task.rate(), task.limits(), (tile_.first.y >> 2) + row, first_rank(row));
      if (row < kMatrixReadRows) addends_.rows[row] = energy + addend;
    }
    Isa::sync_wave();
  }

  MVFIELD_DEVICE const Word* energies_at(int x) const {
    return energy_at(table_, Isa::group_z(), tile_.table_x + x, tile_.table_y);
  }

  MVFIELD_DEVICE Word key_for(Word energy, Word product, int row) const {
    return energy - 2 * Keys::kScale * product + addends_.rows[row];
  }

  /// A key from the run of `row`, in a form that orders a whole column.
  MVFIELD_DEVICE Wide widened(Word key, int row) const {
    return wide_of(key / Keys::kScale, key % Keys::kScale + first_rank(row));
  }

  /// From that form to one that orders all columns.
  MVFIELD_DEVICE Wide priced(const StoredTask& task, Wide key, int column) const {
    const int x = tile_.first.x + column * search::kWholePixel;
    const Word scaled = high_of(key) * Keys::kScale;
    const auto choice = Keys::choice(task.rate(), scaled, x, static_cast<int>(low_of(key)));
    const search::Window window = task.limits();
    const bool counts = scaled < Keys::kNoRow && x >= window.min.x && x <= window.max.x;
    return counts ? key_of(choice) : ~Wide{0};
  }

  /// Lowers this lane's two `columns` to their least widened() keys.
  MVFIELD_DEVICE void slide(Wide (&columns)[2]) const {
    const int lane = Isa::lane();
    const Chunk* samples =
        tile_.samples + ((lane % 2 + lane / 16) * kPitch + lane % 8 / 2 + lane / 8 % 2);
    const Word* table = energies_at(column());
    Chunk energies[kBlockPairs];
    Chunk sums[kBlockPairs];
    Word keys[2] = {Keys::kNoRow, Keys::kNoRow};
    MVFIELD_UNROLL
    for (int pair = 0; pair < kProducts + kBlockPairs - 1; ++pair) {
      if (pair < kProducts) {
        // These come from far away, while their product is made.
        energies[pair % kBlockPairs] =
            Isa::load(reinterpret_cast<const Chunk*>(table_.below<Isa>(table, 2 * pair)));
        sums[pair % kBlockPairs] = {};
      }
      multiply(sums, pair, band_.arranged(Isa::load_fragments(samples + 2 * pair * kPitch)));
      const int done = pair - (kBlockPairs - 1);
      if (done < 0) continue;
      judge(energies[done % kBlockPairs], sums[done % kBlockPairs], 2 * done, keys);
      if ((2 * done + 2) % kRunRows != 0) continue;
      MVFIELD_UNROLL
      for (int i = 0; i < 2; ++i) {
        columns[i] = search::least(columns[i], widened(keys[i], 2 * done));
        keys[i] = Keys::kNoRow;
      }
      if (2 * done + 2 >= tile_.rest.height) return;
    }
  }

  MVFIELD_DEVICE void multiply(Chunk (&sums)[kBlockPairs], int pair, const Chunk& samples) const {
    MVFIELD_UNROLL
    for (int own = kBlockPairs - 1; own >= 0; --own) {
      const int product = pair - own;
      if (product < 0 || product >= kProducts) continue;
      band_.multiply(sums[product % kBlockPairs], own, samples);
    }
  }

  MVFIELD_DEVICE void judge(const Chunk& energies, const Chunk& sums, int row,
                            Word (&keys)[2]) const {
    MVFIELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      keys[i / 2] =
          search::least(keys[i / 2], key_for(energies.words[i], sums.words[i], row + i % 2));
    }
  }

  /// A round range leaves one column over. For that, the block stands for nine vertical shifts and
  /// meets two reference rows at a time, in each of eight places, which takes 12 products.
  MVFIELD_DEVICE Wide scan_lone_column(const BlockColumns& block) const {
    constexpr int kShifts = kMatrixReadRows / 8;
    // Shifts 8 and above are one and the same, so that every lane has four candidates.
    const auto row_of = [](int i) { return (2 * t() + i % 2) * kShifts + (i < 2 ? g() : 8); };
    const Word* table = energies_at(kMatrixTile.width);
    Word energies[4];
    MVFIELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      energies[i] = Isa::load(table_.below<Isa>(table, row_of(i) & -2) + (row_of(i) & 1));
    }
    const Word* own = block.column(t());
    const Chunk* samples =
        tile_.samples + (kShifts * g() * kPitch + kMatrixTile.width / kChunkBytes);
    Chunk sums{};
    MVFIELD_UNROLL
    for (int r = 0; r < kShifts + kSide - 1; r += 2) {
      const Chunk shifts{{own[r - g()], own[r - 8], own[r + 1 - g()], own[r - 7]}};
      Isa::multiply(sums, shifts, samples[r * kPitch].words[t()],
                    samples[(r + 1) * kPitch].words[t()]);
    }
    Wide best = ~Wide{0};
    MVFIELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      best =
          search::least(best, widened(key_for(energies[i], sums.words[i], row_of(i)), row_of(i)));
    }
    return best;
  }

  const PositionTable& table_;
  Addends& addends_;
  Band<Isa> band_;
  Tile tile_{};
};

}  // namespace mvfield::kernels::gpu
