// Exhaustive 8-bit SSD for blocks 16 wide and up to 16 high, on tensor cores. It is exact:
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

/// An entry is the sum of squares of the block that starts there, times EnergyKeys::kScale.
template <class Isa, int kHeight>
struct TabulateEnergies {
  using Launch = ScanLaunch;
  using Shared = Nothing;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    constexpr int kLag = kHeight - 1;
    const TableStrip<Isa> strip(launch, energy_rows(kHeight));
    Chunk last_rows[kHeight] = {};
    Chunk sums{};
    MVFIELD_KEEP_LOOP
    for (int first = 0; first < energy_rows(kHeight) + kLag && strip.has(first - kLag);
         first += kHeight) {
      const auto reader = strip.reference(first);
      MVFIELD_UNROLL
      for (int r = 0; r < kHeight; ++r) {
        const Chunk row = energies_of(reader, r);
        MVFIELD_UNROLL
        for (int i = 0; i < 4; ++i) {
          sums.words[i] += (row.words[i] - last_rows[r].words[i]) * EnergyKeys::kScale;
        }
        last_rows[r] = row;
        if (first > 0 || r == kLag) strip.store(first + r - kLag, sums);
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
        if (row + column > 0) {
          Isa::sync_group();
          scan.gather(column, row);
        }
        scan.price_rows(row);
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
    return {search::least(column(), launch_.cells.width - 1),
            launch_.search.first_patch.row + Isa::group_y()};
  }

  MVFIELD_DEVICE MatrixScan(const Launch& launch, const search::StageView& view, Shared& shared)
      : launch_(launch), view_(view), shared_(shared), limits_(launch.search.stage.limits) {
    const Chunk row = block_row(view.area(cell()));
    gather(0, 0);
    const search::Exhaustive<Word> task(view, cell());
    rate_ = {task.rate.predictor, task.rate.lambda};
    window_ = task.window;
    pad_block(row);
  }

  MVFIELD_DEVICE Chunk block_row(Rect area) const {
    if (Isa::lane() >= area.height) return {};
    const Byte* first = view_.current().template at<Byte>(area.x, area.y + Isa::lane());
    return Isa::load(reinterpret_cast<const Chunk*>(first));
  }

  MVFIELD_DEVICE void pad_block(const Chunk& row) {
    if (Isa::lane() < kSide) {
      Chunk* padded = shared_.padded[wave()][Isa::lane()];
      padded[0] = padded[2] = {};
      padded[1] = row;
    }
    Word energy = 0;
    MVFIELD_UNROLL
    for (const Word word : row.words) energy = Isa::dot(word, word, energy);
    energy_ = Wave<Isa>::template sum<32>(energy) * Keys::kScale;
  }

  /// A key has room only for ranks that are counted from the least among a lane's rows.
  MVFIELD_DEVICE int first_rank(int first_row) const {
    const int top = (limits_.min.y >> 2) + first_row;
    return Keys::rank_of(search::clamp(0, top, top + kLaneRows - 1));
  }

  /// A thread takes a column of the tile's words, over a third of its rows, with all loads in
  /// flight.
  MVFIELD_DEVICE void gather(int first_column, int first_row) const {
    constexpr int kWords = 4 * kChunks;
    constexpr int kRun = kTileRows / 3;
    static_assert(3 * kRun == kTileRows && 3 * kWords <= kMatrixThreads);
    if (Isa::thread() >= 3 * kWords) return;
    const BorderedPlane<Isa, Byte> reference(launch_.search, view_);
    const Rect area = view_.area({Isa::group_x() * kMatrixBlocks, cell().row});
    const Vector v = limits_.at(first_column, first_row);
    const int word = Isa::thread() % kWords;
    const int top = Isa::thread() / kWords * kRun;
    // The border has room for 16 rows, so the run is read in two parts.
    const int x = area.x + (v.x >> 2) + 4 * word;
    const auto upper = reference.at(x, area.y + (v.y >> 2) + top);
    const auto lower = reference.at(x, area.y + (v.y >> 2) + top + kSide);
    Word words[kRun];
    MVFIELD_UNROLL
    for (int y = 0; y < kRun; ++y) words[y] = (y < kSide ? upper : lower).word(0, y % kSide);
    MVFIELD_UNROLL
    for (int y = 0; y < kRun; ++y) shared_.tile[top + y][word / 4].words[word % 4] = words[y];
  }

  MVFIELD_DEVICE void price_rows(int first_row) const {
    const int top = (limits_.min.y >> 2) + first_row;
    for (int i = Isa::lane(); i < kMatrixRows; i += 32) {
      const int rank = first_rank(first_row + i / kLaneRows * kLaneRows);
      shared_.addends[wave()][i] = energy_ + Keys::addend(rate_, window_, top + i, rank);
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
    int columns = search::least(limits_.columns() - first_column, int{kTileColumns});
    if (columns % kSide == 1) scan_lone_column(--columns, first_column, first_row);
    Chunk block[kSide];
    MVFIELD_UNROLL
    for (int y = 0; y < kSide; ++y) block[y] = shifts_of(y);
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

  /// A round range leaves one column over. For that, the block stands for nine vertical shifts and
  /// meets two reference rows at a time: 12 products instead of 144.
  MVFIELD_DEVICE void scan_lone_column(int x, int first_column, int first_row) {
    const auto block = [&](int y) {
      return y >= 0 && y < kSide ? shared_.padded[wave()][y][1].words[t()] : 0;
    };
    const auto reference = [&](int r) {
      return shared_.tile[kProducts * g() + r][wave() + x / kChunkBytes].words[t()];
    };
    const Word* energies = energies_at(first_column + x, first_row + kLaneRows * t());
    // Shifts 8 and above are one and the same, so that every lane has four candidates.
    const int rows[4] = {g(), kProducts + g(), 8, kProducts + 8};
    Word energy[4];
    MVFIELD_UNROLL
    for (int i = 0; i < 4; ++i)
      energy[i] = Isa::load(launch_.table.template below<Isa>(energies, rows[i]));
    Chunk sums{};
    MVFIELD_UNROLL
    for (int r = 0; r < kProducts + kSide - 1; r += 2) {
      const Chunk shifts{{block(r - g()), block(r - 8), block(r + 1 - g()), block(r - 7)}};
      Isa::multiply(sums, shifts, reference(r), reference(r + 1));
    }
    Word key = Keys::kNoRow;
    MVFIELD_UNROLL
    for (int i = 0; i < 4; ++i)
      key = search::least(key, key_for(energy[i], sums.words[i], rows[i]));
    admit(key, first_column + x, first_row + kLaneRows * t());
  }

  MVFIELD_DEVICE const Word* energies_at(int x, int y) const {
    return launch_.table.at(Isa::group_z(), column() * kSide + x, Isa::group_y() * kSide + y);
  }

  /// `row` is one of this lane's.
  MVFIELD_DEVICE Word key_for(Word energy, Word product, int row) const {
    return energy - 2 * Keys::kScale * product + shared_.addends[wave()][kLaneRows * t() + row];
  }

  MVFIELD_DEVICE void admit(Word key, int x, int first_row) {
    const auto choice = Keys::choice(rate_, key, limits_.at(x, 0).x, first_rank(first_row));
    const bool counts = key < Keys::kNoRow && window_.contains(choice.vector);
    best_ = search::least(best_, counts ? key_of(choice) : ~Wide{0});
  }

  MVFIELD_DEVICE void judge(const Chunk (&sums)[kProducts], int x, int y) {
    const Word* energies = energies_at(x, y);
    Word keys[2] = {Keys::kNoRow, Keys::kNoRow};
    MVFIELD_UNROLL
    for (int i = 0; i < kLaneRows; ++i) {
      const Wide pair =
          Isa::load(reinterpret_cast<const Wide*>(launch_.table.template below<Isa>(energies, i)));
      const Word* products = sums[i % kProducts].words + i / kProducts;
      keys[0] = search::least(keys[0], key_for(low_of(pair), products[0], i));
      keys[1] = search::least(keys[1], key_for(high_of(pair), products[2], i));
    }
    admit(keys[0], x, y);
    admit(keys[1], x + 1, y);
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
