#include "engine/state.hpp"

#include <algorithm>
#include <numeric>

#include "search/rules/stage.hpp"

namespace mvfield::detail {
namespace {

bool covers_centre(Rect hint, Rect block) {
  const std::int64_t x = block.x + block.width / 2;
  const std::int64_t y = block.y + block.height / 2;
  return x >= hint.x && x - hint.x < hint.width && y >= hint.y && y - hint.y < hint.height;
}

/// The columns or rows whose centres a hint may cover, from `first` up to `end`.
struct Span {
  int first;
  int end;
};

Span span_of(std::int64_t start, std::int64_t length, int block, int step, int origin, int count) {
  const auto cut = [&](std::int64_t index) {
    return static_cast<int>(std::clamp<std::int64_t>(index - origin, 0, count));
  };
  return {cut((start - block / 2) / step), cut((start + length) / step + 1)};
}

/// Calls take(table index) for each block that takes the hint. Returns whether any had to refuse
/// it.
template <class Take>
bool offer(const search::Plan& plan, const Grid& grid, int table, const Hint& hint, Take take) {
  const Span columns = span_of(hint.area.x, hint.area.width, grid.block.width, grid.step.width,
                               grid.first_column, grid.columns);
  const Span rows = span_of(hint.area.y, hint.area.height, grid.block.height, grid.step.height,
                            grid.first_row, grid.rows);
  bool refused = false;
  for (int row = rows.first; row < rows.end; ++row) {
    for (int column = columns.first; column < columns.end; ++column) {
      const Rect block = grid.area(column, row);
      if (!covers_centre(hint.area, block)) continue;
      const bool allowed =
          search::limits_of(plan.scoring.limits, plan.rules.edge, grid.picture, block)
              .contains(hint.vector);
      if (allowed) take(table + row * grid.columns + column);
      refused |= !allowed;
    }
  }
  return refused;
}

template <class Take>
bool offer_to_all(const search::Plan& plan, Rect region, const Hint& hint, Take take) {
  bool refused = false;
  int done = -1;
  for (const search::Output& output : plan.outputs) {
    if (output.hint_table == done) continue;
    done = output.hint_table;
    refused |=
        offer(plan, search::grid_of(plan.rules.picture, output.shape, region), done, hint, take);
  }
  return refused;
}

}  // namespace

void sort_hints(const search::Plan& plan, Rect region, std::span<const Hint> hints,
                HintTable& table) {
  table.skipped = 0;
  table.starts.assign(hints.empty() ? 0 : plan.hint_starts, 0);
  table.vectors.clear();
  if (hints.empty()) return;

  // A counting sort. Filling each block's list from its end keeps the caller's order.
  for (const Hint& hint : hints) {
    table.skipped += offer_to_all(plan, region, hint, [&](int i) { ++table.starts[i]; }) ? 1 : 0;
  }
  std::partial_sum(table.starts.begin(), table.starts.end(), table.starts.begin());
  table.vectors.resize(table.starts.back());
  for (std::size_t left = hints.size(); left > 0; --left) {
    const Hint& hint = hints[left - 1];
    offer_to_all(plan, region, hint,
                 [&](int i) { table.vectors[--table.starts[i]] = hint.vector; });
  }
}

}  // namespace mvfield::detail
