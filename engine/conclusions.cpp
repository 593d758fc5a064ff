#include "engine/conclusions.hpp"

#include <algorithm>
#include <cstdlib>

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

class Splitter {
 public:
  explicit Splitter(FieldState& field) : field_(field), split_(field.split) {}

  /// Appends the best split of a square, whose layer is `square`, and returns its cost.
  std::uint64_t choose(int square, int x, int y) {  // NOLINT(misc-no-recursion): four levels.
    if (square + 1 == search::kTreeShapes) return cover(square, square, x, y);
    const std::size_t start = split_.size();
    const int half = search::tree_shape(square).width / 2;
    std::uint64_t best = 0;
    for (int i = 0; i < 4; ++i) best += choose(square + 3, x + i % 2 * half, y + i / 2 * half);
    for (const int shape : {square + 2, square + 1, square}) {
      const std::size_t end = split_.size();
      const std::uint64_t cost = cover(square, shape, x, y);
      if (cost <= best) {
        split_.erase(at(start), at(end));
        best = cost;
      } else {
        split_.resize(end);
      }
    }
    return best;
  }

 private:
  std::vector<Block>::iterator at(std::size_t index) {
    return split_.begin() + static_cast<std::ptrdiff_t>(index);
  }

  /// Appends the blocks of one shape that cover a square, as far as it is in the picture.
  std::uint64_t cover(int square, int shape, int x, int y) {
    const Layer layer(field_.layers[shape]);
    const Grid& grid = layer.grid();
    const int side = search::tree_shape(square).width;
    std::uint64_t cost = 0;
    for (int top = y; top < std::min(y + side, grid.picture.height); top += grid.block.height) {
      for (int left = x; left < std::min(x + side, grid.picture.width); left += grid.block.width) {
        split_.push_back(layer.block((top / grid.block.height - grid.first_row) * grid.columns +
                                     left / grid.block.width - grid.first_column));
        cost += split_.back().match.cost;
      }
    }
    return cost;
  }

  const FieldState& field_;
  std::vector<Block>& split_;
};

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

void choose_split(FieldState& field) {
  const Grid& trees = field.layers.front().grid;
  field.split.clear();
  // The smallest blocks throughout, and the two halves that are being tried against them.
  field.split.reserve(static_cast<std::size_t>(field.layers.back().grid.count()) + 2);
  Splitter splitter(field);
  for (int i = 0; i < trees.count(); ++i) splitter.choose(0, trees.area(i).x, trees.area(i).y);
}

}  // namespace mvfield::detail
