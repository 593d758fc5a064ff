// Picks the cheapest split of each tree.
#include <algorithm>
#include <array>

#include "engine/state.hpp"

namespace mvfield::detail {
namespace {

/// The items of a grid. Those beyond it, which are outside the picture, cost nothing.
template <class Item>
struct Costs {
  const Item* items;
  int columns;
  int rows;

  bool has(int column, int row) const { return column < columns && row < rows; }
  const Item& at(int column, int row) const { return items[row * columns + column]; }

  /// Of those that cover a square of the level above.
  template <int kAcross, int kDown>
  std::uint64_t under(int column, int row) const {
    std::uint64_t cost = 0;
    for (int y = row * kDown; y < (row + 1) * kDown; ++y) {
      for (int x = column * kAcross; x < (column + 1) * kAcross; ++x) {
        cost += has(x, y) ? at(x, y).cost : 0;
      }
    }
    return cost;
  }
};

/// Costs decide first, a level at a time, so that the layers are read in order. Only the blocks
/// that win are built. A square of shape s has halves of shapes s + 1 and s + 2, and quarters of s
/// + 3.
class Splitter {
 public:
  explicit Splitter(FieldState& field)
      : field_(field), root_(search::kTreeShapes - static_cast<int>(field.layers.size())) {
    for (int shape = root_; shape < search::kTreeShapes; ++shape) {
      const Layer layer(field.layers[shape - root_]);
      matches_[shape] = {layer.matches().data(), layer.grid().columns, layer.grid().rows};
    }
  }

  void split() {
    choose(6, matches_[kSmallest]);
    for (int shape = 3; shape >= root_; shape -= 3) choose(shape, choices(shape + 3));
    const auto append_tree = root_ == 0
                                 ? &Splitter::append<0>
                                 : (root_ == 3 ? &Splitter::append<3> : &Splitter::append<6>);
    for (int row = 0; row < matches_[root_].rows; ++row) {
      for (int column = 0; column < matches_[root_].columns; ++column)
        (this->*append_tree)(column, row);
    }
  }

 private:
  static constexpr int kSmallest = search::kTreeShapes - 1;

  Costs<SquareChoice> choices(int shape) const {
    return {field_.choices[shape / 3].data(), matches_[shape].columns, matches_[shape].rows};
  }

  template <class Item>
  void choose(int shape, const Costs<Item> quarters) {
    const Costs<Match> whole = matches_[shape];
    const Costs<Match> wide = matches_[shape + 1];
    const Costs<Match> tall = matches_[shape + 2];
    std::vector<SquareChoice>& chosen = field_.choices[shape / 3];
    chosen.resize(static_cast<std::size_t>(whole.columns) * whole.rows);
    for (int row = 0; row < whole.rows; ++row) {
      for (int column = 0; column < whole.columns; ++column) {
        const std::uint64_t costs[] = {whole.at(column, row).cost, wide.under<1, 2>(column, row),
                                       tall.under<2, 1>(column, row),
                                       quarters.template under<2, 2>(column, row)};
        const std::uint64_t least = std::min({costs[0], costs[1], costs[2], costs[3]});
        // The first that costs least, without a branch to mispredict.
        int skipped = 0;
        for (int i = 2; i >= 0; --i) skipped = (skipped + 1) * static_cast<int>(costs[i] != least);
        chosen[row * whole.columns + column] = {least, shape + skipped};
      }
    }
  }

  template <int kShape>
  void append(int column, int row) {
    if constexpr (kShape == kSmallest) {
      add(kShape, column, row);
    } else if (matches_[kShape].has(column, row)) {
      const int shape = choices(kShape).at(column, row).shape;
      if (shape == kShape) return add(shape, column, row);
      for (int i = 0; i < (shape == kShape + 3 ? 4 : 2); ++i) {
        if (shape == kShape + 1) add(shape, column, 2 * row + i);
        if (shape == kShape + 2) add(shape, 2 * column + i, row);
        if (shape == kShape + 3) append<kShape + 3>(2 * column + i % 2, 2 * row + i / 2);
      }
    }
  }

  void add(int shape, int column, int row) {
    if (!matches_[shape].has(column, row)) return;
    const LayerState& layer = field_.layers[shape - root_];
    if (layer.output.intra_slot >= 0 || !layer.consistent.empty()) {
      return field_.split.push_back(Layer(layer).block(row * layer.grid.columns + column));
    }
    // In place: a copy would read wide what was just written narrow, and stall.
    Block& block = field_.split.emplace_back();
    block.area = layer.grid.area(column, row);
    block.match = matches_[shape].at(column, row);
  }

  FieldState& field_;
  int root_;
  std::array<Costs<Match>, search::kTreeShapes> matches_{};
};

}  // namespace

void choose_split(FieldState& field) {
  field.split.clear();
  field.split.reserve(static_cast<std::size_t>(field.layers.back().grid.count()));
  Splitter(field).split();
}

}  // namespace mvfield::detail
