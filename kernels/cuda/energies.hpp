// The sum of squares of the reference under a block 16 wide, for every position that it may take.
#pragma once

#include "kernels/gpu/device/column_scan.hpp"

namespace mvfield::kernels::gpu {

using EnergyKeys = ColumnKeys<6>;

/// The table is in the order that a product of matrices comes out in: a chunk holds two columns of
/// two rows, and the next chunk has those that lie 16 columns further. Both `x` and `y` are even.
MVFIELD_DEVICE Word* energy_at(const PositionTable& table, int job, int x, int y) {
  return table.at(job, 0, y) + ((x & 14) * (table.size.width / 8) + x / 16 * 4);
}

/// An entry is the energy of the block that starts there, times EnergyKeys::kScale.
template <class Isa, int kHeight>
struct TabulateEnergies {
  using Launch = ScanLaunch;
  using Shared = Nothing;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    constexpr int kLag = kHeight - 1;
    // Eight lanes in a row fill a line of the cache.
    const int word = Isa::thread() % 8 * 4 + Isa::thread() / 8 % 4;
    const TableStrip<Isa> strip(launch, word, energy_rows(kHeight));
    Chunk last_rows[kHeight] = {};
    Chunk sums{};
    MVFIELD_KEEP_LOOP
    for (int first = 0; first <= energy_rows(kHeight) && strip.has(first - kHeight);
         first += kHeight) {
      const auto reader = strip.reference(first);
      MVFIELD_UNROLL
      for (int r = 0; r < kHeight; ++r) {
        const Chunk above = sums;
        const Chunk row = energies_of(reader, r);
        MVFIELD_UNROLL
        for (int i = 0; i < 4; ++i) {
          sums.words[i] += (row.words[i] - last_rows[r].words[i]) * EnergyKeys::kScale;
        }
        last_rows[r] = row;
        if (first > 0 && r % 2 == 0) store(launch, strip, first + r - kLag - 1, above, sums);
      }
    }
  }

  /// Of one row, from four neighbouring samples on.
  MVFIELD_DEVICE static Chunk energies_of(const WordReader<Isa, Byte>& reader, int row) {
    Word words[5];
    Word middle = 0;
    MVFIELD_UNROLL
    for (int i = 0; i < 5; ++i) words[i] = reader.word(i, row);
    MVFIELD_UNROLL
    for (int i = 1; i < 4; ++i) middle = Isa::dot(words[i], words[i], middle);
    Chunk energies;
    MVFIELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      const Word late = ~Word{0} << 8 * i;
      const Word ends = (words[0] & late) | (words[4] & ~late);
      energies.words[i] = Isa::dot(ends, ends, middle);
    }
    return energies;
  }

  MVFIELD_DEVICE static void store(const Launch& launch, const TableStrip<Isa>& strip, int row,
                                   const Chunk& upper, const Chunk& lower) {
    if (!strip.has(row)) return;
    MVFIELD_UNROLL
    for (int i = 0; i < 4; i += 2) {
      Word* place = energy_at(launch.table, Isa::group_z(), strip.x() + i, strip.y() + row);
      *reinterpret_cast<Chunk*>(place) = {
          {upper.words[i], lower.words[i], upper.words[i + 1], lower.words[i + 1]}};
    }
  }
};

}  // namespace mvfield::kernels::gpu
