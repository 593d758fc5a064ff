// Sorts a pair's hints and seeds by block.
#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/state.hpp"

namespace mvfield::detail {
namespace {

/// Counts the blocks along one side of a grid whose centres lie before a position. It is a table
/// because a hint for each block would otherwise take longer to place than to score.
class Axis {
 public:
  template <class CentreOf>
  Axis(std::vector<int>& table, int blocks, CentreOf centre_of) : first_(centre_of(0)) {
    table.resize(centre_of(blocks - 1) - first_ + 2);
    table[0] = 0;
    for (int block = 0; block < blocks; ++block) {
      const auto end = block + 1 < blocks ? centre_of(block + 1) - first_ + 1 : std::ssize(table);
      std::fill(table.begin() + (centre_of(block) - first_ + 1), table.begin() + end, block + 1);
    }
    table_ = table;
  }

  int before(std::int64_t position) const {
    return table_[std::clamp<std::int64_t>(position - first_, 0, std::ssize(table_) - 1)];
  }

 private:
  int first_;
  std::span<const int> table_;
};

int centre(int start, int length) { return start + length / 2; }

/// Lists the blocks of one output that take each hint.
class Placer {
 public:
  Placer(const search::Plan& plan, const search::Output& output, Rect region, HintTable& table)
      : plan_(plan),
        grid_(search::grid_of(plan.rules.picture, output.shape, region)),
        first_(output.hint_table),
        entries_(table.entries),
        across_(table.centres_before[0], grid_.columns,
                [&](int i) { return centre(grid_.area(i, 0).x, grid_.area(i, 0).width); }),
        down_(table.centres_before[1], grid_.rows,
              [&](int i) { return centre(grid_.area(0, i).y, grid_.area(0, i).height); }) {}

  /// Returns false if a block had to refuse it.
  bool place(const Hint& hint) {
    const int left = across_.before(hint.area.x);
    const int right = across_.before(std::int64_t{hint.area.x} + hint.area.width);
    const int bottom = down_.before(std::int64_t{hint.area.y} + hint.area.height);
    bool taken = true;
    for (int row = down_.before(hint.area.y); row < bottom; ++row) {
      for (int column = left; column < right; ++column) {
        const bool allowed = limits_at(column, row).contains(hint.vector);
        if (allowed) entries_.push_back({first_ + row * grid_.columns + column, hint.vector});
        taken &= allowed;
      }
    }
    return taken;
  }

 private:
  search::Window limits_at(int column, int row) const {
    if (plan_.rules.edge != Edge::inside) return plan_.scoring.limits;
    return search::limits_of(plan_.scoring.limits, Edge::inside, grid_.picture,
                             grid_.area(column, row));
  }

  const search::Plan& plan_;
  Grid grid_;
  int first_;
  std::vector<HintTable::Entry>& entries_;
  Axis across_;
  Axis down_;
};

/// Rounded to the nearest, and away from zero at a half.
int scaled(int component, const Seeds& seeds) {
  const std::int64_t twice = std::int64_t{2} * component * seeds.distance / seeds.field_distance;
  return static_cast<int>(
      std::clamp<std::int64_t>((twice + (twice < 0 ? -1 : 1)) / 2, INT16_MIN, INT16_MAX));
}

/// Blocks that overlap each speak for the middle of their area, so no block is seeded twice.
void append_seeds(const Seeds& seeds, const search::Window& limits, Rect region,
                  std::vector<Hint>& hints) {
  const Layer layer = uniform_layer(seeds.field);
  const Grid& grid = layer.grid();
  const Size margin{(grid.block.width - grid.step.width) / 2,
                    (grid.block.height - grid.step.height) / 2};
  const Match* matches = layer.matches().data();
  for (int row = 0; row < grid.rows; ++row, matches += grid.columns) {
    const Rect first = grid.area(0, row);
    if (first.bottom() <= region.y || first.y >= region.bottom() + kMaxBlockSide) continue;
    for (int column = 0; column < grid.columns; ++column) {
      const Rect area{first.x + column * grid.step.width + margin.width, first.y + margin.height,
                      grid.step.width, grid.step.height};
      const Vector v = matches[column].vector;
      hints.push_back({area, seeds.distance == seeds.field_distance
                                 ? limits.nearest(v)
                                 : limits.nearest(scaled(v.x, seeds), scaled(v.y, seeds))});
    }
  }
}

/// A counting sort. Filling each block's list from its end keeps the caller's order.
void sort_entries(const search::Plan& plan, HintTable& table) {
  table.starts.assign(plan.hint_starts, 0);
  for (const HintTable::Entry& entry : table.entries) ++table.starts[entry.block];
  std::partial_sum(table.starts.begin(), table.starts.end(), table.starts.begin());
  table.vectors.resize(table.entries.size());
  std::for_each(table.entries.rbegin(), table.entries.rend(), [&](const HintTable::Entry& entry) {
    table.vectors[--table.starts[entry.block]] = entry.vector;
  });
}

}  // namespace

void sort_hints(const search::Plan& plan, Rect region, const Pair& pair, HintTable& table) {
  table.skipped = 0;
  table.starts.clear();
  table.vectors.clear();
  if (pair.hints.empty() && pair.seeds.empty()) return;

  table.seeds.clear();
  for (const Seeds& seeds : pair.seeds)
    append_seeds(seeds, plan.scoring.limits, region, table.seeds);
  table.entries.clear();
  table.refused.assign(pair.hints.size(), 0);
  for (int done = -1; const search::Output& output : plan.outputs) {
    if (std::exchange(done, output.hint_table) == output.hint_table) continue;
    Placer placer(plan, output, region, table);
    for (std::size_t i = 0; i < pair.hints.size(); ++i) {
      if (!placer.place(pair.hints[i])) table.refused[i] = 1;
    }
    for (const Hint& seed : table.seeds) placer.place(seed);
  }
  table.skipped = std::accumulate(table.refused.begin(), table.refused.end(), 0);
  sort_entries(plan, table);
}

}  // namespace mvfield::detail
