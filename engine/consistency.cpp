// Checks a field against the search backwards.
#include <algorithm>
#include <cstdlib>

#include "engine/state.hpp"

namespace mvfield::detail {
namespace {

int length(int x, int y) { return std::abs(x) + std::abs(y); }

/// The block whose middle holds a pixel.
int block_at(const Grid& grid, int x, int y) {
  const int column = (x - (grid.block.width - grid.step.width) / 2) / grid.step.width;
  const int row = (y - (grid.block.height - grid.step.height) / 2) / grid.step.height;
  return std::min(row, grid.rows - 1) * grid.columns + std::min(column, grid.columns - 1);
}

/// The round trip may miss by a pixel, and by a sixteenth of its length.
bool leads_back(Rect area, Vector there, const Layer& backward) {
  const Grid& grid = backward.grid();
  const int x = area.x + area.width / 2 + ((there.x + 2) >> 2);
  const int y = area.y + area.height / 2 + ((there.y + 2) >> 2);
  if (x < 0 || y < 0 || x >= grid.picture.width || y >= grid.picture.height) return false;
  const Vector back = backward.matches()[block_at(grid, x, y)].vector;
  return length(there.x + back.x, there.y + back.y) <=
         4 + (length(there.x, there.y) + length(back.x, back.y)) / 16;
}

}  // namespace

void flag_consistent(FieldState& forward, const FieldState& backward) {
  const bool by_shape = forward.core->settings.partitions;
  for (std::size_t i = 0; i < forward.layers.size(); ++i) {
    LayerState& layer = forward.layers[i];
    const Layer reverse(backward.layers[by_shape ? i : 0]);
    layer.consistent.clear();
    for (int block = 0; const Match& match : Layer(layer).matches()) {
      const Rect area = layer.grid.area(block++);
      layer.consistent.push_back(
          match.cost != kNoCost && leads_back(area, match.vector, reverse) ? 1 : 0);
    }
  }
}

}  // namespace mvfield::detail
