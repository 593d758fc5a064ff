// Numbers every block that a search can return, in the order of the rows. A file then stores how
// far a block's number is from the expected one, which on a plain grid is always 0.
#pragma once

#include <array>

#include "io/vectors/rows.hpp"

namespace mvfield::io::mvf {

struct TreePlace {
  Rect area;
  int after = 0;  ///< The first place that can follow this one in a split.
};

/// A square, its wide halves, its tall halves, then its quarters' trees.
inline constexpr auto kTree = [] {
  std::array<TreePlace, 169> tree{};
  std::size_t next = 0;
  // NOLINTNEXTLINE(misc-no-recursion): four levels.
  const auto add = [&](auto self, int x, int y, int side, int places) -> void {
    const int first = static_cast<int>(next);
    const int end = first + places;
    const int half = side / 2;
    tree[next++] = {{x, y, side, side}, end};
    if (places == 1) return;
    tree[next++] = {{x, y, side, half}, first + 2};
    tree[next++] = {{x, y + half, side, half}, end};
    tree[next++] = {{x, y, half, side}, first + 4};
    tree[next++] = {{x + half, y, half, side}, end};
    for (int i = 0; i < 4; ++i) {
      self(self, x + i % 2 * half, y + i / 2 * half, half, (places - 5) / 4);
    }
  };
  add(add, 0, 0, 64, static_cast<int>(tree.size()));
  return tree;
}();

class Places {
 public:
  Places(const FieldLayout& layout, Size picture)
      : grid_(layout.grid(picture)),
        trees_(layout.settings.partitions),
        split_(trees_ && !layout.all_partitions) {
    // A smaller tree is the first of its size within the largest.
    while (trees_ && kTree[root_].area.width > grid_.block.width) root_ += 5;
    per_tree_ = kTree[root_].after - root_;
  }

  int count() const { return grid_.count() * (trees_ ? per_tree_ : 1); }
  int columns() const { return grid_.columns; }

  /// Empty for a part of a tree that lies outside the picture.
  Rect area(int place) const {
    if (!trees_) return grid_.area(place);
    const Rect tree = grid_.area(place / per_tree_);
    const Rect part = in_tree(place).area;
    return {tree.x + part.x, tree.y + part.y, std::min(part.width, tree.width - part.x),
            std::min(part.height, tree.height - part.y)};
  }

  int after(int place) const {
    return split_ ? place - place % per_tree_ + in_tree(place).after - root_ : place + 1;
  }

 private:
  const TreePlace& in_tree(int place) const { return kTree[root_ + place % per_tree_]; }

  Grid grid_;
  bool trees_;
  bool split_;
  int root_ = 0;
  int per_tree_ = 0;
};

}  // namespace mvfield::io::mvf
