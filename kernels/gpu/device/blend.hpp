// The temporal filter. A thread predicts a cell of 4x4 samples into shared memory, and then weighs
// the tile that starts there.
#pragma once

#include "kernels/gpu/device/pictures.hpp"

namespace mvfield::kernels::gpu {

inline constexpr int kCellReach = kTileStep + search::kTaps - 1;

struct PredictedCell {
  int values[kTileStep][kTileStep];
};

/// As search::separable_sample(). first_pass(row, sums) filters four samples of a row of the plane.
template <class FirstPass>
MVFIELD_DEVICE PredictedCell filter_cell(const Component& plane, const search::Taps& taps, int y,
                                         const FirstPass& first_pass) {
  int down[search::kTaps];
  MVFIELD_UNROLL
  for (int i = 0; i < search::kTaps; ++i) down[i] = +taps.down[i];
  PredictedCell cell{};
  MVFIELD_UNROLL
  for (int j = 0; j < kCellReach; ++j) {
    int sums[kTileStep] = {};
    first_pass(plane.row(search::clamp(y + j - search::kTapsBefore, 0, plane.size.height - 1)),
               sums);
    MVFIELD_UNROLL
    for (int i = 0; i < kTileStep * kTileStep; ++i) {
      const int line = i / kTileStep, column = i % kTileStep;
      if (j >= line && j - line < search::kTaps)
        cell.values[line][column] += down[j - line] * sums[column];
    }
  }
  MVFIELD_UNROLL
  for (auto& line : cell.values) {
    MVFIELD_UNROLL
    for (int& value : line) value = taps.second_pass(value);
  }
  return cell;
}

/// Anywhere, a sample at a time.
template <class Sample>
MVFIELD_DEVICE PredictedCell filter_samples(const Component& plane, const search::Taps& taps, int x,
                                            int y) {
  int across[search::kTaps], columns[kCellReach];
  MVFIELD_UNROLL
  for (int i = 0; i < search::kTaps; ++i) across[i] = +taps.across[i];
  MVFIELD_UNROLL
  for (int i = 0; i < kCellReach; ++i)
    columns[i] = search::clamp(x + i - search::kTapsBefore, 0, plane.size.width - 1);
  return filter_cell(plane, taps, y, [&](const Byte* row, int* sums) {
    MVFIELD_UNROLL
    for (int column = 0; column < kTileStep; ++column) {
      MVFIELD_UNROLL
      for (int i = 0; i < search::kTaps; ++i)
        sums[column] += across[i] * reinterpret_cast<const Sample*>(row)[columns[column + i]];
      sums[column] = taps.first_pass(sums[column]);
    }
  });
}

/// For bytes, four at a time. The words around them must lie within the plane's rows.
template <class Isa>
MVFIELD_DEVICE PredictedCell filter_words(const Component& plane, const search::Taps& taps, int x,
                                          int y) {
  Word across[2] = {};
  MVFIELD_UNROLL
  for (int i = 0; i < search::kTaps; ++i)
    across[i / 4] |= Word{static_cast<Byte>(taps.across[i])} << i % 4 * 8;
  return filter_cell(plane, taps, y, [&](const Byte* row, int* sums) {
    const Byte* first = row + x - search::kTapsBefore;
    const auto skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(first) % 4);
    const auto* aligned = reinterpret_cast<const Word*>(first - skew);
    Word words[3];
    MVFIELD_UNROLL
    for (int i = 0; i < 3; ++i) words[i] = Isa::funnel(aligned[i], aligned[i + 1], 8 * skew);
    MVFIELD_UNROLL
    for (int i = 0; i < 2 * kTileStep; ++i) {
      const int column = i / 2, half = i % 2;
      sums[column] = Isa::signed_dot(Isa::funnel(words[half], words[half + 1], 8 * column),
                                     across[half], sums[column]);
    }
  });
}

/// The cell from (x, y).
template <class Isa>
MVFIELD_DEVICE PredictedCell predict_cell(const Neighbourhood& around, int neighbour, int x, int y,
                                          Vector v) {
  const search::Taps taps = search::taps_for(around.rules, {kBlendBlock, kBlendBlock}, v);
  const Component& plane = around.neighbours[neighbour];
  x += v.x >> 2, y += v.y >> 2;
  if (plane.bytes > 1) return filter_samples<Deep>(plane, taps, x, y);
  const int first = x - search::kTapsBefore;
  return first >= 3 && first + 16 <= plane.size.width ? filter_words<Isa>(plane, taps, x, y)
                                                      : filter_samples<Byte>(plane, taps, x, y);
}

/// Calls visit(x, y) for each sample of a square.
template <int Side, class Visit>
MVFIELD_DEVICE void for_each_sample(const Visit& visit) {
  MVFIELD_UNROLL
  for (int i = 0; i < Side * Side; ++i) visit(i % Side, i / Side);
}

template <class Isa>
class BlendPlane {
 public:
  using Launch = Blend;

  /// The samples of a workgroup's cells. The padding spreads the rows over the memory's banks.
  struct Square {
    static constexpr int kSide = kBlendCells * kTileStep;
    alignas(8) std::int16_t samples[kSide][kSide + kTileStep];
  };
  struct Shared {
    Square frame;
    Square differences[2];  ///< Used in turn, which saves a barrier.
  };

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& shared) {
    const BlendPlane thread(launch);
    TileBlend mean(launch.rule, launch.tuning_at(thread.x_, thread.y_));
    thread.stage_frame(shared.frame);
    MVFIELD_KEEP_LOOP
    for (int neighbour = 0; neighbour < launch.around.count; ++neighbour) {
      Square& differences = shared.differences[neighbour % 2];
      thread.stage_difference(neighbour, shared.frame, differences);
      Isa::sync_group();
      Tile tile = thread.tile_in(differences);
      mean.add(tile, launch.shares[neighbour]);
    }
    Isa::sync_group();
    Tile tile = thread.tile_in(shared.frame);
    mean.finish(tile);
    thread.add_up(tile, shared.differences[0]);
    thread.write(shared.differences[0]);
  }

 private:
  MVFIELD_DEVICE explicit BlendPlane(const Launch& launch)
      : blend_(launch),
        left_(Isa::thread() % kBlendCells * kTileStep),
        top_(Isa::thread() / kBlendCells * kTileStep),
        x_(Isa::group_x() * kBlendedSide - kTileStep + left_),
        y_(Isa::group_y() * kBlendedSide - kTileStep + top_),
        scale_(1 << (kBlendDepth - launch.around.rules.depth)) {}

  MVFIELD_DEVICE std::int16_t& at(Square& square, int x, int y) const {
    return square.samples[top_ + y][left_ + x];
  }

  MVFIELD_DEVICE bool is_inside(int x, int y) const {
    return x_ >= 0 && y_ >= 0 && x_ + x < blend_.to.size.width && y_ + y < blend_.to.size.height;
  }

  MVFIELD_DEVICE void stage_frame(Square& frame) const {
    for_each_sample<kTileStep>([&](int x, int y) {
      at(frame, x, y) = static_cast<std::int16_t>(blend_.around.sample(x_ + x, y_ + y) * scale_);
    });
  }

  MVFIELD_DEVICE void stage_difference(int neighbour, Square& frame, Square& differences) const {
    const Neighbourhood& around = blend_.around;
    const PredictedCell cell =
        predict_cell<Isa>(around, neighbour, x_, y_, around.vector_at(neighbour, x_, y_));
    for_each_sample<kTileStep>([&](int x, int y) {
      const int difference = cell.values[y][x] * scale_ - at(frame, x, y);
      at(differences, x, y) = static_cast<std::int16_t>(is_inside(x, y) ? difference : 0);
    });
  }

  /// The last row and column start no tile. They repeat those before, for cells that are not kept.
  MVFIELD_DEVICE Tile tile_in(Square& square) const {
    constexpr int kLast = (kBlendCells - 2) * kTileStep;
    const int left = search::least(left_, +kLast), top = search::least(top_, +kLast);
    Tile tile{};
    for_each_sample<kTileSide>(
        [&](int x, int y) { tile.values[y * kTileSide + x] = square.samples[top + y][left + x]; });
    return tile;
  }

  /// A quarter of each tile at a time, so that no two threads add to one sample.
  MVFIELD_DEVICE void add_up(const Tile& tile, Square& changes) const {
    MVFIELD_UNROLL
    for (int quarter = 0; quarter < 4; ++quarter) {
      const int left = quarter % 2 * kTileStep, top = quarter / 2 * kTileStep;
      const bool lands = search::greatest(left_ + left, top_ + top) < kBlendCells * kTileStep;
      for_each_sample<kTileStep>([&](int x, int y) {
        if (!lands) return;
        std::int16_t& change = at(changes, left + x, top + y);
        change = static_cast<std::int16_t>((quarter == 0 ? 0 : change) +
                                           tile.values[(top + y) * kTileSide + left + x]);
      });
      Isa::sync_group();
    }
  }

  /// Neighbouring threads write neighbouring samples.
  MVFIELD_DEVICE void write(const Square& changes) const {
    MVFIELD_KEEP_LOOP
    for (int i = Isa::thread(); i < kBlendedSide * kBlendedSide; i += kGroupThreads) {
      const int column = i % kBlendedSide, row = i / kBlendedSide;
      const int x = Isa::group_x() * kBlendedSide + column, y = Isa::group_y() * kBlendedSide + row;
      if (x >= blend_.to.size.width || y >= blend_.to.size.height) continue;
      const int change = changes.samples[kTileStep + row][kTileStep + column];
      store_sample(blend_.to, x, y, changed_sample(blend_.source(x, y), change, blend_.depth));
    }
  }

  const Blend& blend_;
  int left_;  ///< Of the cell, in the workgroup's square.
  int top_;
  int x_;  ///< The same in the plane.
  int y_;
  int scale_;
};

/// Four threads predict a tile, and one of them measures it.
template <class Isa>
struct ProbeNoise {
  using Launch = ProbeLaunch;
  struct Shared {
    std::int16_t samples[kProbesInAGroup][kTileSide][kTileSide];
    std::int16_t predictions[kProbesInAGroup][kTileSide][kTileSide];
  };

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& shared) {
    const Probing& what = launch.what;
    const int probe = Isa::group_x() * kProbesInAGroup + Isa::thread() / 4;
    const bool predicts = probe < what.count() && what.around.count > 0;
    const Rect tile = what.tile(probe);
    auto& prediction = shared.predictions[Isa::thread() / 4];
    const int left = Isa::thread() % 2 * kTileStep, top = Isa::thread() / 2 % 2 * kTileStep;
    for_each_sample<kTileStep>([&](int x, int y) {
      shared.samples[Isa::thread() / 4][top + y][left + x] =
          static_cast<std::int16_t>(what.around.sample(tile.x + left + x, tile.y + top + y));
    });
    if (predicts) {
      const int neighbour = probe / what.place_count();
      const PredictedCell cell =
          predict_cell<Isa>(what.around, neighbour, tile.x + left, tile.y + top,
                            what.around.vector_at(neighbour, tile.x, tile.y));
      for_each_sample<kTileStep>([&](int x, int y) {
        prediction[top + y][left + x] = static_cast<std::int16_t>(cell.values[y][x]);
      });
    }
    Isa::sync_group();
    if (probe >= what.count() || Isa::thread() % 4 != 0) return;
    const auto& own = shared.samples[Isa::thread() / 4];
    const auto& other = predicts ? prediction : own;
    launch.probes[probe] = probe_tile([&](int x, int y) -> int { return own[y][x]; },
                                      [&](int x, int y) -> int { return other[y][x]; });
  }
};

}  // namespace mvfield::kernels::gpu
