// Exhaustive 8-bit SAD for blocks of one size, near the rate of the SAD instruction itself.
#pragma once

#include "kernels/gpu/device/columns.hpp"
#include "kernels/gpu/device/predictions.hpp"
#include "kernels/gpu/device/stages.hpp"
#include "kernels/gpu/launches.hpp"

namespace mvfield::kernels::gpu {

/// The four columns of a PositionTable that a thread fills, from some row on. `word` is its place
/// among the kFillColumns threads that lie side by side.
template <class Isa>
class TableStrip {
 public:
  MVFIELD_DEVICE TableStrip(const ScanLaunch& launch, int word, int rows)
      : launch_(launch),
        view_(view_of(launch.search, Isa::group_z())),
        plane_(launch.search, view_),
        x_((Isa::group_x() * kFillColumns + word) * 4),
        y_((Isa::group_y() * kFillRows + Isa::thread() / kFillColumns) * rows) {}

  MVFIELD_DEVICE int x() const { return x_; }
  MVFIELD_DEVICE int y() const { return y_; }
  MVFIELD_DEVICE bool has(int row) const {
    return x_ < launch_.table.size.width && y_ + row < launch_.table.size.height;
  }
  MVFIELD_DEVICE WordReader<Isa, Byte> reference(int row) const {
    const Rect first = view_.area(launch_.search.first_patch);
    const Vector least = launch_.search.stage.limits.min;
    return plane_.at(first.x + (least.x >> 2) + x_, first.y + (least.y >> 2) + y_ + row);
  }
  MVFIELD_DEVICE void store(int row, const Chunk& entries) const {
    if (!has(row)) return;
    *reinterpret_cast<Chunk*>(launch_.table.at(Isa::group_z(), x_, y_ + row)) = entries;
  }

 private:
  const ScanLaunch& launch_;
  search::StageView view_;
  BorderedPlane<Isa, Byte> plane_;
  int x_;
  int y_;
};

/// An entry is the four samples that start there. Aligning them once spares the scan a shift for
/// every word, in the same unit that computes the SADs.
template <class Isa>
struct TabulateWords {
  using Launch = ScanLaunch;
  using Shared = Nothing;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    const TableStrip<Isa> strip(launch, Isa::thread() % kFillColumns, kWordRows);
    const auto reader = strip.reference(0);
    MVFIELD_UNROLL
    for (int row = 0; row < kWordRows; ++row) {
      const Word low = reader.word(0, row);
      const Word high = reader.word(1, row);
      strip.store(row, {{low, Isa::funnel(low, high, 8), Isa::funnel(low, high, 16),
                         Isa::funnel(low, high, 24)}});
    }
  }
};

/// A workgroup lays the columns of several blocks end to end and deals them out, because a window
/// is always one column wider than a round number.
template <class Isa, int kWidth, int kHeight>
class ColumnScan {
 public:
  using Launch = ScanLaunch;
  struct Shared {
    Word addends[kColumnRows];
    Wide best[kColumnBlocks];
    StoredTask tasks[kColumnBlocks];
    int positions[kColumnBlocks][2];
  };

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& shared) {
    const search::StageView view = view_of(launch.search, Isa::group_z());
    const ColumnScan scan(launch, view, shared);
    scan.plan_blocks();
    Isa::sync_group();
    scan.price_rows();
    Isa::sync_group();
    scan.scan_columns();
    Isa::sync_group();
    scan.store_matches();
  }

 private:
  using Keys = ColumnKeys<10>;
  using Scanner = Column<Isa, kWidth, kHeight, 1>;

  MVFIELD_DEVICE ColumnScan(const Launch& launch, const search::StageView& view, Shared& shared)
      : launch_(launch),
        view_(view),
        shared_(shared),
        limits_(launch.search.stage.limits),
        first_(Isa::group_x() * launch.group_blocks),
        blocks_(search::least(launch.group_blocks,
                              launch.blocks.width * launch.blocks.height - first_)),
        turns_(column_turns(limits_.rows(), kHeight)) {}

  MVFIELD_DEVICE int first_row() const { return launch_.search.first_patch.row; }
  MVFIELD_DEVICE int rows() const { return turns_ * kHeight + 1; }
  MVFIELD_DEVICE search::BlockPos pos_of(int block) const {
    return {shared_.positions[block][0], shared_.positions[block][1]};
  }

  MVFIELD_DEVICE void plan_blocks() const {
    const int block = Isa::thread();
    if (block >= blocks_) return;
    shared_.positions[block][0] = (first_ + block) % launch_.blocks.width;
    shared_.positions[block][1] = (first_ + block) / launch_.blocks.width + first_row();
    const search::Exhaustive<Word> task(view_, pos_of(block));
    shared_.tasks[block].set(task.rate, task.window);
    shared_.best[block] = ~Wide{0};
  }

  MVFIELD_DEVICE void price_rows() const {
    constexpr int kThreads = kGroupThreads / kColumnBlocks;
    const int block = Isa::thread() / kThreads;
    if (block >= blocks_) return;
    const StoredTask task = shared_.tasks[block];
    for (int row = Isa::thread() % kThreads; row < rows(); row += kThreads) {
      shared_.addends[block * rows() + row] =
          Keys::addend(task.rate(), task.limits(), (limits_.min.y >> 2) + row);
    }
  }

  MVFIELD_DEVICE void scan_columns() const {
    const auto columns = static_cast<Word>(limits_.columns());
    const Word count = blocks_ * columns;
    MVFIELD_KEEP_LOOP
    for (Word first = Isa::thread() - Isa::lane(); first < count; first += kGroupThreads) {
      // Spare lanes repeat the last column, which changes no minimum.
      const Word item = search::least(first + Isa::lane(), count - 1);
      const auto block = static_cast<int>(item / columns);
      report(block, scan_column(block, static_cast<int>(item % columns)));
    }
  }

  MVFIELD_DEVICE Wide scan_column(int block, int column) const {
    const search::BlockPos pos = pos_of(block);
    const Rect area = view_.area(pos);
    Scanner scanner;
    const Byte* first = view_.current().template at<Byte>(area.x, area.y);
    const auto stride = static_cast<int>(view_.current().stride);
    MVFIELD_UNROLL
    for (int y = 0; y < kHeight; ++y) {
      load_words<Isa, Scanner::kWords>(scanner.block[y].words, Isa::row_at(first, stride, y));
    }
    const Word* next = launch_.table.at(Isa::group_z(), pos.column * kWidth + column,
                                        (pos.row - first_row()) * kHeight);
    const auto read = [&](int /*turn*/, int /*row*/) {
      typename Scanner::Row row;
      MVFIELD_UNROLL
      for (int i = 0; i < Scanner::kWords; ++i) row.words[i] = Isa::load(next + 4 * i);
      next = launch_.table.template below<Isa>(next, 1);
      return row;
    };
    const Word* addends = shared_.addends + block * rows();
    Word best = Keys::kNoRow;
    scanner.scan(turns_, read, [&](int row, const typename Scanner::Sums& sums) {
      best = search::least(best, sums.parts[0] * Keys::kScale + addends[row]);
    });
    const StoredTask& task = shared_.tasks[block];
    const auto choice = Keys::choice(task.rate(), best, limits_.at(column, 0).x);
    return task.limits().contains(choice.vector) ? key_of(choice) : ~Wide{0};
  }

  MVFIELD_DEVICE void report(int own_block, Wide key) const {
    const auto last = static_cast<int>(Isa::shuffle(own_block, Isa::kWave - 1));
    for (auto block = static_cast<int>(Isa::shuffle(own_block, 0)); block <= last; ++block) {
      const Wide least = Wave<Isa>::least(block == own_block ? key : ~Wide{0});
      if (Isa::lane() == 0) Isa::atomic_min(&shared_.best[block], least);
    }
  }

  MVFIELD_DEVICE void store_matches() const {
    const int block = Isa::thread();
    if (block >= blocks_) return;
    view_.results[view_.index(pos_of(block))] =
        search::match_of(choice_of(shared_.best[block]), shared_.tasks[block].rate());
    if (block != 0) return;
    Isa::atomic_add(&view_.job->tally->scored, blocks_ * limits_.columns() * limits_.rows());
  }

  const Launch& launch_;
  const search::StageView& view_;
  Shared& shared_;
  const search::Window& limits_;
  int first_;
  int blocks_;
  int turns_;
};

}  // namespace mvfield::kernels::gpu
