#include "engine/conclusions.hpp"

#include <algorithm>
#include <array>
#include <bit>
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

/// Costs decide first, and only the blocks that win are built: there are 169 to a tree.
class Splitter {
 public:
  explicit Splitter(FieldState& field) : field_(field) {
    for (int shape = 0; shape < search::kTreeShapes; ++shape) {
      matches_[shape] = Layer(field.layers[shape]).matches().data();
    }
  }

  void split(Rect tree) {
    const Square root{0, 0, tree.x, tree.y};
    choose(root);
    append(root);
  }

 private:
  static constexpr int kQuartered = -1;

  struct Square {
    int node;  ///< Its quarters are 4 * node + 1 and the next three.
    int shape;
    int x;
    int y;

    int side() const { return search::tree_shape(shape).width; }
    Square quarter(int i) const {
      return {4 * node + 1 + i, shape + 3, x + i % 2 * side() / 2, y + i / 2 * side() / 2};
    }
  };

  /// Notes the best shape for a square and for each below it, and returns the cost.
  std::uint64_t choose(const Square& square) {  // NOLINT(misc-no-recursion): four levels.
    int& choice = choices_[square.node];
    choice = square.shape;
    if (square.shape + 1 == search::kTreeShapes) return cost_of(square, square.shape);
    choice = kQuartered;
    std::uint64_t best = 0;
    for (int i = 0; i < 4; ++i) best += choose(square.quarter(i));
    for (const int shape : {square.shape + 2, square.shape + 1, square.shape}) {
      const std::uint64_t cost = cost_of(square, shape);
      if (cost > best) continue;
      best = cost;
      choice = shape;
    }
    return best;
  }

  std::uint64_t cost_of(const Square& square, int shape) const {
    std::uint64_t cost = 0;
    const int columns = field_.layers[shape].grid.columns;
    cover(square, shape,
          [&](int column, int row) { cost += matches_[shape][row * columns + column].cost; });
    return cost;
  }

  void append(const Square& square) {  // NOLINT(misc-no-recursion): four levels.
    const int shape = choices_[square.node];
    if (shape == kQuartered) {
      for (int i = 0; i < 4; ++i) append(square.quarter(i));
      return;
    }
    const LayerState& layer = field_.layers[shape];
    const bool bare = layer.output.intra_slot < 0 && layer.consistent.empty();
    cover(square, shape, [&](int column, int row) {
      const int index = row * layer.grid.columns + column;
      field_.split.push_back(bare ? Block{layer.grid.area(column, row), matches_[shape][index]}
                                  : Layer(layer).block(index));
    });
  }

  /// Visits the one or two blocks of a shape that cover a square, as far as it is in the picture.
  template <class Visit>
  void cover(const Square& square, int shape, Visit visit) const {
    const Grid& grid = field_.layers[shape].grid;
    const auto cell = [](int at, int side) { return at >> std::countr_zero(unsigned(side)); };
    const int column = cell(square.x, grid.block.width) - grid.first_column;
    const int row = cell(square.y, grid.block.height) - grid.first_row;
    if (column >= grid.columns || row >= grid.rows) return;
    visit(column, row);
    if (grid.block.width < grid.block.height && column + 1 < grid.columns) visit(column + 1, row);
    if (grid.block.height < grid.block.width && row + 1 < grid.rows) visit(column, row + 1);
  }

  FieldState& field_;
  std::array<const Match*, search::kTreeShapes> matches_{};
  std::array<int, 1 + 4 + 16 + 64> choices_{};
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
  field.split.reserve(static_cast<std::size_t>(field.layers.back().grid.count()));
  Splitter splitter(field);
  for (int i = 0; i < trees.count(); ++i) splitter.split(trees.area(i));
}

}  // namespace mvfield::detail
