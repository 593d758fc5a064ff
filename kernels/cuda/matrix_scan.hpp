// Exhaustive 8-bit SSD for whole 16x16 blocks, on tensor cores. It is exact:
//
//   SSD = sum(block^2) + sum(reference^2) - 2 sum(block * reference)
//
// The second term comes from a table. The third is a product of matrices, in which each row of the
// block stands for its 16 horizontal shifts, and meets 32 samples from each of 8 reference rows.
// Isa::multiply(sums, a, b0, b1) is PTX's mma.m16n8k32 on bytes, with its layout of fragments.
#pragma once

#include "kernels/gpu/device/column_scan.hpp"

namespace mvfield::kernels::gpu {

using EnergyKeys = ColumnKeys<6>;

/// An entry is the sum of squares of the 16x16 samples that start there, times EnergyKeys::kScale.
template <class Isa>
struct TabulateEnergies {
  using Launch = ScanLaunch;
  using Shared = Nothing;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    const TableStrip<Isa> strip(launch, kEnergyRows);
    Chunk last_rows[16] = {};
    Chunk sums{};
    MVFIELD_KEEP_LOOP
    for (int first = 0; first < kEnergyRows + 15 && strip.has(first - 15); first += 16) {
      const auto reader = strip.reference(first);
      MVFIELD_UNROLL
      for (int r = 0; r < 16; ++r) {
        const Chunk row = energies_of(reader, r);
        MVFIELD_UNROLL
        for (int i = 0; i < 4; ++i) {
          sums.words[i] += (row.words[i] - last_rows[r].words[i]) * EnergyKeys::kScale;
        }
        last_rows[r] = row;
        if (first > 0 || r == 15) strip.store(first + r - 15, sums);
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
};

/// A wave has a block. In each product, lane 4g + t supplies 8 samples of row 9g + r, and gets back
/// shifts 2g and 2g + 1 for two rows. Nine products lie a row apart, so a lane ends up with 18 rows
/// of two columns, and one load from the reference serves nine products.
template <class Isa>
class MatrixScan {
  static constexpr int kSide = 16;
  static constexpr int kProducts = kMatrixRows / 8;
  static constexpr int kLaneRows = 2 * kProducts;
  static constexpr int kTileColumns = 80;
  static constexpr int kTileRows = kMatrixRows + kSide - 1;
  static constexpr int kChunks = kMatrixBlocks + kTileColumns / kChunkBytes;
  /// With one chunk more, rows that are nine apart start in different banks.
  static constexpr int kPitch = kChunks + 1;

 public:
  using Launch = ScanLaunch;
  struct Shared {
    Chunk tile[kTileRows][kPitch];
    Chunk padded[kMatrixBlocks][kSide][3];  ///< Each row of a block, between zeros.
    Word addends[kMatrixBlocks][kMatrixRows];
  };

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& shared) {
    const search::StageView view = view_of(launch.search, Isa::group_z());
    if (!takes(launch.search, *view.job)) return;
    const search::Window& limits = launch.search.stage.limits;
    MatrixScan scan(launch, view, shared);
    for (int row = 0; row < limits.rows(); row += kMatrixRows) {
      for (int column = 0; column < limits.columns(); column += kTileColumns) {
        if (row + column > 0) Isa::sync_group();
        scan.gather(column, row);
        Isa::sync_group();
        scan.scan_tile(column, row);
      }
    }
    scan.store_match();
  }

 private:
  using Keys = EnergyKeys;

  MVFIELD_DEVICE static int wave() { return Isa::thread() / 32; }
  MVFIELD_DEVICE static int g() { return Isa::thread() / 4 % 8; }
  MVFIELD_DEVICE static int t() { return Isa::thread() % 4; }
  MVFIELD_DEVICE static int column() { return Isa::group_x() * kMatrixBlocks + wave(); }

  /// A spare wave borrows the last block, and stores nothing.
  MVFIELD_DEVICE search::Cell cell() const {
    return {search::least(column(), launch_.cells.width - 1), Isa::group_y()};
  }

  MVFIELD_DEVICE MatrixScan(const Launch& launch, const search::StageView& view, Shared& shared)
      : launch_(launch), view_(view), shared_(shared), limits_(launch.search.stage.limits) {
    const search::Exhaustive<Word> task(view, cell());
    rate_ = {task.rate.predictor, task.rate.lambda};
    window_ = task.window;
    pad_block(task.area);
  }

  MVFIELD_DEVICE void pad_block(Rect area) {
    Word energy = 0;
    if (Isa::lane() < kSide) {
      const Byte* first = view_.current().template at<Byte>(area.x, area.y + Isa::lane());
      const Chunk row = Isa::load(reinterpret_cast<const Chunk*>(first));
      Chunk* padded = shared_.padded[wave()][Isa::lane()];
      padded[0] = padded[2] = {};
      padded[1] = row;
      MVFIELD_UNROLL
      for (const Word word : row.words) energy = Isa::dot(word, word, energy);
    }
    energy_ = Wave<Isa>::template sum<32>(energy) * Keys::kScale;
  }

  /// A key has room only for ranks that are counted from the least among a lane's rows.
  MVFIELD_DEVICE int first_rank(int first_row) const {
    const int top = (limits_.min.y >> 2) + first_row;
    return Keys::rank_of(search::clamp(0, top, top + kLaneRows - 1));
  }

  MVFIELD_DEVICE void gather(int first_column, int first_row) const {
    const BorderedPlane<Isa, Byte> reference(launch_.search, view_);
    const Rect area = view_.area({Isa::group_x() * kMatrixBlocks, Isa::group_y()});
    const Vector v = limits_.at(first_column, first_row);
    MVFIELD_UNROLL
    for (int first = 0; first < kTileRows * kChunks; first += kMatrixThreads) {
      const int i = first + Isa::thread();
      if (i >= kTileRows * kChunks) break;
      const auto reader = reference.at(area.x + (v.x >> 2) + i % kChunks * kChunkBytes,
                                       area.y + (v.y >> 2) + i / kChunks);
      shared_.tile[i / kChunks][i % kChunks] = {
          {reader.word(0, 0), reader.word(1, 0), reader.word(2, 0), reader.word(3, 0)}};
    }
    for (int i = Isa::lane(); i < kMatrixRows; i += 32) {
      const int rank = first_rank(first_row + i / kLaneRows * kLaneRows);
      shared_.addends[wave()][i] = energy_ + Keys::addend(rate_, window_, (v.y >> 2) + i, rank);
    }
  }

  /// The samples of one row of the block that meet this lane's 8, at its two shifts.
  MVFIELD_DEVICE Chunk shifts_of(int y) const {
    const int first = kSide + 8 * t() - (2 * g() + 1);
    const Word* words = reinterpret_cast<const Word*>(shared_.padded[wave()][y]) + first / 4;
    const Word low = Isa::funnel(words[0], words[1], 8 * first);
    const Word high = Isa::funnel(words[1], words[2], 8 * first);
    const Word beyond = Isa::funnel(words[2], 0, 8 * first);
    return {{Isa::funnel(low, high, 8), low, Isa::funnel(high, beyond, 8), high}};
  }

  MVFIELD_DEVICE void scan_tile(int first_column, int first_row) {
    Chunk block[kSide];
    MVFIELD_UNROLL
    for (int y = 0; y < kSide; ++y) block[y] = shifts_of(y);
    const int columns = search::least(limits_.columns() - first_column, int{kTileColumns});
    MVFIELD_KEEP_LOOP
    for (int x = 0; x < columns; x += kSide) {
      Chunk sums[kProducts] = {};
      const auto* rows =
          reinterpret_cast<const Wide*>(&shared_.tile[kProducts * g()][wave() + x / kChunkBytes]) +
          t();
      MVFIELD_UNROLL
      for (int r = 0; r < kProducts + kSide - 1; ++r) {
        const Wide samples = rows[r * kPitch * 2];
        MVFIELD_UNROLL
        for (int j = 0; j < kProducts; ++j) {
          if (r < j || r - j >= kSide) continue;
          Isa::multiply(sums[j], block[r - j], low_of(samples), high_of(samples));
        }
      }
      judge(sums, first_column + x + 2 * g(), first_row + kLaneRows * t());
    }
  }

  MVFIELD_DEVICE void judge(const Chunk (&sums)[kProducts], int x, int y) {
    const Word* energies =
        launch_.table.at(Isa::group_z(), column() * kSide + x, Isa::group_y() * kSide + y);
    const Word* addends = shared_.addends[wave()] + kLaneRows * t();
    Word keys[2] = {Keys::kNoRow, Keys::kNoRow};
    MVFIELD_UNROLL
    for (int i = 0; i < kLaneRows; ++i) {
      const Wide energy =
          Isa::load(reinterpret_cast<const Wide*>(energies + i * launch_.table.size.width));
      const Word* products = sums[i % kProducts].words + i / kProducts;
      keys[0] =
          search::least(keys[0], low_of(energy) - 2 * Keys::kScale * products[0] + addends[i]);
      keys[1] =
          search::least(keys[1], high_of(energy) - 2 * Keys::kScale * products[2] + addends[i]);
    }
    MVFIELD_UNROLL
    for (int i = 0; i < 2; ++i) {
      const auto choice = Keys::choice(rate_, keys[i], limits_.at(x + i, 0).x, first_rank(y));
      const bool counts = keys[i] < Keys::kNoRow && window_.contains(choice.vector);
      best_ = search::least(best_, counts ? key_of(choice) : ~Wide{0});
    }
  }

  MVFIELD_DEVICE void store_match() const {
    const Wide best = Wave<Isa>::least(best_);
    if (Isa::lane() != 0 || column() >= launch_.cells.width) return;
    view_.results[view_.index(cell())] = search::match_of(choice_of(best), rate_);
    Isa::atomic_add(&view_.job->tally->scored, window_.columns() * window_.rows());
  }

  const Launch& launch_;
  const search::StageView& view_;
  Shared& shared_;
  const search::Window& limits_;
  search::Rate<Word> rate_;
  search::Window window_;
  Word energy_ = 0;
  Wide best_ = ~Wide{0};
};

}  // namespace mvfield::kernels::gpu
