// Exhaustive 8-bit SAD for all shapes of a tree at once, from the SADs of its 8x8 blocks.
#pragma once

#include "kernels/gpu/device/columns.hpp"
#include "kernels/gpu/device/predictions.hpp"
#include "kernels/gpu/device/stages.hpp"
#include "kernels/gpu/launches.hpp"

namespace mvfield::kernels::gpu {

/// The blocks of a tree are numbered by shape, and in raster order within a shape.
struct TreeBlocks {
  MVFIELD_SHARED static Size counts(int shape) {
    const Size block = search::tree_shape(shape);
    return {search::kTreeSide / block.width, search::kTreeSide / block.height};
  }
  MVFIELD_SHARED static int first(int shape) {
    const int squares = 1 << (shape / 3 * 2);
    return (squares - 1) / 3 * 5 + (shape % 3 == 0 ? 0 : (2 * (shape % 3) - 1) * squares);
  }
};

inline constexpr int kTreeBlocks = TreeBlocks::first(search::kTreeShapes - 1) + 64;

/// What one of 16 lanes knows about a column. It has a 16x16 square of the tree, sums the smaller
/// shapes from that square's quarters, and the larger ones with the other lanes.
template <class Isa>
class TreeLane {
 public:
  using Keys = ColumnKeys<10>;

  /// `room` is how far the picture reaches from the square's corner.
  MVFIELD_DEVICE explicit TreeLane(Size room) {
    MVFIELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      scales_[i] = i % 2 * 8 < room.width && i / 2 * 8 < room.height ? Keys::kScale : 0;
    }
    MVFIELD_UNROLL
    for (Word& key : best_) key = Keys::kNoRow;
  }

  MVFIELD_DEVICE void take(const Word (&quarters)[4], Word addend) {
    const Word a = quarters[0] * scales_[0];
    const Word b = quarters[1] * scales_[1];
    const Word c = quarters[2] * scales_[2];
    const Word d = quarters[3] * scales_[3];
    const Word square16 = (a + b) + (c + d);
    const Word wide32 = square16 + Isa::shuffle_xor(square16, 1);
    const Word tall32 = square16 + Isa::shuffle_xor(square16, 4);
    const Word square32 = wide32 + Isa::shuffle_xor(wide32, 4);
    const Word wide64 = square32 + Isa::shuffle_xor(square32, 2);
    const Word tall64 = square32 + Isa::shuffle_xor(square32, 8);
    const Word square64 = wide64 + Isa::shuffle_xor(wide64, 8);
    const Word sums[kKeys] = {square64, wide64, tall64, square32, wide32, tall32, square16, a + b,
                              c + d,    a + c,  b + d,  a,        b,      c,      d};
    MVFIELD_UNROLL
    for (int i = 0; i < kKeys; ++i) best_[i] = search::least(best_[i], sums[i] + addend);
  }

  /// Calls visit(block, key) for each block of the tree whose corner is in the square at (x, y).
  template <class Visit>
  MVFIELD_DEVICE void report(int x, int y, const Visit& visit) const {
    MVFIELD_UNROLL
    for (int i = 0; i < kKeys; ++i) {
      const int shape = i < 7 ? i : search::least((i + 7) / 2, 9);
      const int part = shape < 7 ? 0 : i - (2 * shape - 7);
      const Size size = search::tree_shape(shape);
      const int across = search::greatest(16 / size.width, 1);
      if (x % size.width != 0 || y % size.height != 0) continue;
      const int column = x / size.width + part % across;
      const int row = y / size.height + part / across;
      visit(TreeBlocks::first(shape) + row * TreeBlocks::counts(shape).width + column, best_[i]);
    }
  }

 private:
  static constexpr int kKeys = 15;

  Word scales_[4];  ///< 0 for a quarter that is outside the picture.
  Word best_[kKeys];
};

/// The threads of a tree gather a tile of the reference into shared memory, and scan six of its
/// columns at a time.
template <class Isa>
class TreeScan {
  static constexpr int kThreads = kTreeThreads / kTreesInGroup;
  static constexpr int kColumnsAtOnce = kThreads / 16;
  static constexpr int kTileColumns = 66;
  static constexpr int kTileRows = 65;
  static constexpr int kPitch = 34;
  /// A spare word after 16 rows puts the four rows of squares in different banks.
  static constexpr int kBand = 16 * kPitch + 1;

  struct Tree {
    Wide best[kTreeBlocks];
    Word tile[8 * kBand];
    Word addends[kTileRows];
  };

 public:
  using Launch = TreeLaunch;
  struct Shared {
    Tree trees[kTreesInGroup];
  };

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& shared) {
    const search::StageView view = view_of(launch.search, Isa::group_z());
    const search::Window& limits = launch.search.stage.limits;
    TreeScan scan(launch, view, shared.trees[Isa::thread() / kThreads]);
    for (int row = 0; row < limits.rows(); row += kTileRows) {
      for (int column = 0; column < limits.columns(); column += kTileColumns) {
        const Vector first = limits.at(column, row);
        const search::Window tile{
            first, limits.nearest(first.x + 4 * (kTileColumns - 1), first.y + 4 * (kTileRows - 1))};
        scan.gather(tile);
        Isa::sync_group();
        scan.scan_tile(tile);
        Isa::sync_group();
      }
    }
    scan.store_matches();
  }

 private:
  using Keys = typename TreeLane<Isa>::Keys;
  /// The lower half of a square lies beside the upper one. That halves the unrolled loop, which
  /// otherwise overflows the cache of instructions.
  using Scanner = Column<Isa, 32, 8, 4>;

  MVFIELD_DEVICE static int member() { return Isa::thread() % kThreads; }
  MVFIELD_DEVICE static int square_x() { return Isa::thread() % 4 * 16; }
  MVFIELD_DEVICE static int square_y() { return Isa::thread() / 4 % 4 * 16; }
  MVFIELD_DEVICE static int index() {
    return Isa::group_x() * kTreesInGroup + Isa::thread() / kThreads;
  }
  MVFIELD_DEVICE int count() const { return launch_.blocks.width * launch_.blocks.height; }

  /// A spare tree repeats the last, and stores nothing.
  MVFIELD_DEVICE search::BlockPos pos() const {
    const int tree = search::least(index(), count() - 1);
    return {tree % launch_.blocks.width, tree / launch_.blocks.width};
  }

  MVFIELD_DEVICE TreeScan(const Launch& launch, const search::StageView& view, Tree& tree)
      : launch_(launch), view_(view), tree_(tree), area_(view.area(pos())) {
    const search::Rate<Word> rate = search::Exhaustive<Word>(view, pos()).rate;
    rate_ = {rate.predictor, rate.lambda};
    for (int i = member(); i < kTreeBlocks; i += kThreads) tree_.best[i] = ~Wide{0};
  }

  MVFIELD_DEVICE void gather(const search::Window& tile) const {
    const BorderedPlane<Isa, Byte> reference(launch_.search, view_);
    const int left = area_.x + (tile.min.x >> 2);
    const int top = area_.y + (tile.min.y >> 2);
    const int rows = column_turns(tile.rows(), 8) * 8 + search::kTreeSide;
    for (int i = member(); i < rows / 4 * kPitch; i += kThreads) {
      const int word = i % kPitch;
      const int y = i / kPitch * 4;
      const PackedCell<Byte> cell = reference.at(left + 4 * word, top + y).cell(0, 0);
      MVFIELD_UNROLL
      for (int k = 0; k < 4; ++k) tree_.tile[(y + k) * kPitch + y / 16 + word] = cell.words[k];
    }
    if (member() < kTileRows) {
      tree_.addends[member()] = Keys::addend(rate_, tile, (tile.min.y >> 2) + member());
    }
  }

  MVFIELD_DEVICE void scan_tile(const search::Window& tile) const {
    Scanner scanner;
    const Byte* square =
        view_.current().template at<Byte>(area_.x + square_x(), area_.y + square_y());
    const auto stride = static_cast<int>(view_.current().stride);
    MVFIELD_UNROLL
    for (int y = 0; y < 16; ++y) {
      load_words<Isa, 4>(scanner.block[y % 8].words + y / 8 * 4, Isa::row_at(square, stride, y));
    }
    MVFIELD_KEEP_LOOP
    for (int first = 0; first < tile.columns(); first += kColumnsAtOnce) {
      scan_column(scanner, tile, search::least(first + member() / 16, tile.columns() - 1));
    }
  }

  MVFIELD_DEVICE void scan_column(Scanner& scanner, const search::Window& tile, int column) const {
    const Word* first = tree_.tile + square_y() / 16 * kBand + (square_x() + column) / 4;
    const auto read = [&](int turn, int r) {
      typename Scanner::Row row;
      MVFIELD_UNROLL
      for (int i = 0; i < Scanner::kWords; ++i) {
        const int half = turn + i / 4;
        const Word* words = first + (half >> 1) * kBand + ((half & 1) * 8 + r) * kPitch + i % 4;
        row.words[i] = Isa::funnel(words[0], words[1], 8 * column);
      }
      return row;
    };
    TreeLane<Isa> lane({area_.width - square_x(), area_.height - square_y()});
    scanner.scan(column_turns(tile.rows(), 8), read,
                 [&](int row, const auto& sums) { lane.take(sums.parts, tree_.addends[row]); });
    lane.report(square_x(), square_y(), [&](int block, Word key) {
      Isa::atomic_min(&tree_.best[block], key_of(Keys::choice(rate_, key, tile.at(column, 0).x)));
    });
  }

  MVFIELD_DEVICE void store_matches() const {
    if (index() >= count()) return;
    const search::BlockPos root = pos();
    MVFIELD_KEEP_LOOP
    for (int shape = 0; shape < search::kTreeShapes; ++shape) {
      const Size counts = TreeBlocks::counts(shape);
      const TreeLaunch::Layer& layer = launch_.layers[shape];
      const int column = root.column * counts.width + member() % counts.width;
      const int row = root.row * counts.height + member() / counts.width;
      if (member() >= counts.width * counts.height || column >= layer.columns ||
          row >= layer.rows) {
        continue;
      }
      view_.job->matches[layer.slot + row * layer.columns + column] =
          search::match_of(choice_of(tree_.best[TreeBlocks::first(shape) + member()]), rate_);
    }
    const search::Window& limits = launch_.search.stage.limits;
    const Wide scored = Wide{kTreeBlocks} * limits.columns() * limits.rows();
    if (member() == 0) Isa::atomic_add(&view_.job->tally->scored, scored);
  }

  const Launch& launch_;
  const search::StageView& view_;
  Tree& tree_;
  Rect area_;
  search::Rate<Word> rate_;
};

}  // namespace mvfield::kernels::gpu
