// Exhaustive 8-bit SSD for blocks 16 wide and up to 16 high, on tensor cores. It is exact:
//
//   SSD = sum(block^2) + sum(reference^2) - 2 sum(block * reference)
//
// The second term comes from a table (energies.hpp), and the third is a product of matrices
// (bands.hpp).
#pragma once

#include "kernels/cuda/matrix_wave.hpp"

namespace mvfield::kernels::gpu {

/// A workgroup gathers one tile of the reference for a rectangle of blocks. Each wave then goes
/// down a column of those at its own pace, so that some multiply while others judge.
template <class Isa>
class MatrixScan {
  using Scanner = MatrixWave<Isa>;
  static constexpr int kSide = BlockColumns::kSide;
  static constexpr int kAcross = kMatrixBlocks.width;
  static constexpr int kBlocks = kAcross * kMatrixBlocks.height;
  /// A wave gathers so many rows of cells.
  static constexpr int kRunCells =
      search::divide_up(kMatrixReadRows + kSide * kMatrixBlocks.height, kAcross* kCellSide);

 public:
  using Launch = ScanLaunch;
  struct Shared {
    Chunk tile[kAcross * kRunCells * kCellSide][Scanner::kPitch];
    BlockColumns blocks[kBlocks];
    Wide best[kBlocks];
    typename Scanner::Addends addends[kAcross];
    StoredTask tasks[kBlocks];
    Word energies[kBlocks];
  };

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& shared) {
    const search::StageView view = view_of(launch.search, Isa::group_z());
    const search::Window& limits = launch.search.stage.limits;
    const MatrixScan scan(launch, view, shared);
    scan.load_blocks();
    scan.plan_blocks();
    for (int row = 0; row < limits.rows(); row += kMatrixTile.height) {
      for (int tile = 0; tile < matrix_tiles_across(limits.columns()); ++tile) {
        const int column = tile * kMatrixTile.width;
        scan.gather(limits.at(column, row));
        Isa::sync_group();
        scan.scan_tile(column, row);
        Isa::sync_group();
      }
    }
    scan.store_matches();
  }

 private:
  MVFIELD_DEVICE MatrixScan(const Launch& launch, const search::StageView& view, Shared& shared)
      : launch_(launch), view_(view), shared_(shared), limits_(launch.search.stage.limits) {}

  /// Among the launch's blocks.
  MVFIELD_DEVICE static search::BlockPos place_of(int block) {
    return {Isa::group_x() * kAcross + block % kAcross,
            Isa::group_y() * kMatrixBlocks.height + block / kAcross};
  }
  MVFIELD_DEVICE bool has(int block) const {
    const search::BlockPos place = place_of(block);
    return block < kBlocks && place.column < launch_.blocks.width &&
           place.row < launch_.blocks.height;
  }
  MVFIELD_DEVICE search::BlockPos pos_of(int block) const {
    return {place_of(block).column, launch_.search.first_patch.row + place_of(block).row};
  }

  MVFIELD_DEVICE void load_blocks() const {
    MVFIELD_UNROLL
    for (int first = 0; first < kBlocks; first += kMatrixThreads / kSide) {
      const int block = first + Isa::thread() / kSide;
      const int y = Isa::thread() % kSide;
      const Rect area = view_.area(pos_of(block));
      Chunk row{};
      if (has(block) && y < area.height) {
        load_words<Isa, 4>(row.words, view_.current().template at<Byte>(area.x, area.y + y));
      }
      shared_.blocks[block].set_row(y, row);
      Word energy = 0;
      MVFIELD_UNROLL
      for (const Word word : row.words) energy = Isa::dot(word, word, energy);
      energy = Wave<Isa>::sum(energy, kSide);
      if (y == 0) shared_.energies[block] = energy * EnergyKeys::kScale;
    }
  }

  MVFIELD_DEVICE void plan_blocks() const {
    const int block = Isa::thread();
    if (!has(block)) return;
    const search::Exhaustive<Word> task(view_, pos_of(block));
    shared_.tasks[block].set(task.rate, task.window);
    shared_.best[block] = ~Wide{0};
  }

  MVFIELD_DEVICE void gather(Vector first) const {
    static_assert(kAcross * kSide + kMatrixTile.width == 4 * 32, "a lane takes a word of each row");
    const BorderedPlane<Isa, Byte> reference(launch_.search, view_);
    const Rect area = view_.area(pos_of(0));
    const int word = Isa::lane();
    MVFIELD_UNROLL
    for (int i = 0; i < kRunCells; ++i) {
      const int y = (Isa::thread() / 32 * kRunCells + i) * kCellSide;
      const PackedCell<Byte> cell =
          reference.at(area.x + (first.x >> 2) + 4 * word, area.y + (first.y >> 2) + y).cell(0, 0);
      MVFIELD_UNROLL
      for (int k = 0; k < 4; ++k) shared_.tile[y + k][word / 4].words[word % 4] = cell.words[k];
    }
  }

  MVFIELD_DEVICE void scan_tile(int column, int row) const {
    const int wave = Isa::thread() / 32;
    Scanner scanner(launch_.table, shared_.addends[wave]);
    MVFIELD_KEEP_LOOP
    for (int block = wave; has(block); block += kAcross) {
      const search::BlockPos place = place_of(block);
      const typename Scanner::Tile tile{
          limits_.at(column, row),
          {limits_.columns() - column, limits_.rows() - row},
          &shared_.tile[0][0] + (block / kAcross * kSide * Scanner::kPitch + wave),
          place.column * kSide + column,
          place.row * kSide + row};
      const Wide best =
          scanner.scan(shared_.blocks[block], shared_.energies[block], shared_.tasks[block], tile);
      if (Isa::lane() == 0) shared_.best[block] = search::least(shared_.best[block], best);
    }
  }

  MVFIELD_DEVICE void store_matches() const {
    const int block = Isa::thread();
    if (!has(block)) return;
    const StoredTask& task = shared_.tasks[block];
    view_.results[view_.index(pos_of(block))] =
        search::match_of(choice_of(shared_.best[block]), task.rate());
    Isa::atomic_add(&view_.job->tally->scored, task.limits().columns() * task.limits().rows());
  }

  const Launch& launch_;
  const search::StageView& view_;
  Shared& shared_;
  const search::Window& limits_;
};

}  // namespace mvfield::kernels::gpu
