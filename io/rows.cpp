#include "io/rows.hpp"

#include <array>

namespace mvfield::io {
namespace {

/// Field::layer() has a square, its two wide halves and its two tall halves for each size.
constexpr int kShapesPerSize = 3;

class RowLister {
 public:
  RowLister(const FieldLayout& layout, RowSink& sink) : layout_(layout), sink_(sink) {}

  /// `common` holds what the pair's rows share.
  void list_pair(const Field& field, const Row& common) {
    rows_.fill(common);
    if (layout_.all_partitions) {
      list_all_partitions(field);
    } else if (layout_.settings.partitions) {
      for (const Block& block : field.split()) next_row().block = block;
    } else if (layout_.settings.candidates > 1) {
      list_ranks(field);
    } else {
      list_grid(field.best());
    }
    flush();
  }

  void list_layer(const Layer& layer, const Row& common) {
    rows_.fill(common);
    list_grid(layer);
    flush();
  }

 private:
  Row& next_row() {
    if (count_ == rows_.size()) flush();
    return rows_[count_++];
  }

  void flush() {
    sink_.add(std::span(rows_).first(count_));
    count_ = 0;
  }

  void list_grid(const Layer& layer) {
    const Grid grid = layer.grid();
    if (layout_.settings.intra || layout_.settings.consistency) {
      for (int index = 0; index < grid.count(); ++index) next_row().block = layer.block(index);
      return;
    }
    // The usual case goes without Layer::block(), which costs as much as writing the row.
    const Match* match = layer.matches().data();
    for (int row = 0; row < grid.rows; ++row) {
      for (int column = 0; column < grid.columns; ++column) {
        Block& block = next_row().block;
        block.area = grid.area(column, row);
        block.match = *match++;
      }
    }
  }

  void list_ranks(const Field& field) {
    for (int index = 0; index < field.grid().count(); ++index) {
      const std::uint64_t margin = field.margin(index);
      for (int rank = 0; rank < field.layer_count(); ++rank) {
        const Block block = field.layer(rank).block(index);
        if (block.match.cost == kNoCost) break;
        Row& row = next_row();
        row.block = block;
        row.rank = static_cast<std::int8_t>(rank);
        row.margin = margin == kNoCost ? -1 : static_cast<std::int64_t>(margin);
      }
    }
  }

  void list_all_partitions(const Field& field) {
    unlisted_split_ = field.split();
    const Grid& grid = field.grid();
    for (int index = 0; index < grid.count(); ++index) {
      list_tree(field, 0, index % grid.columns, index / grid.columns);
    }
  }

  /// A square, its halves, then its quarters' trees. That meets the split's blocks in their order.
  void list_tree(const Field& field, int layer, int column, int row) {  // NOLINT(*-no-recursion)
    list_shape(field.layer(layer), column, row);
    if (layer + kShapesPerSize >= field.layer_count()) return;
    for (const int half : {0, 1}) list_shape(field.layer(layer + 1), column, 2 * row + half);
    for (const int half : {0, 1}) list_shape(field.layer(layer + 2), 2 * column + half, row);
    for (const int quarter : {0, 1, 2, 3}) {
      list_tree(field, layer + kShapesPerSize, 2 * column + quarter % 2, 2 * row + quarter / 2);
    }
  }

  void list_shape(const Layer& layer, int column, int row) {
    const Grid& grid = layer.grid();
    if (column >= grid.columns || row >= grid.rows) return;
    Row& listed = next_row();
    listed.block = layer.block(row * grid.columns + column);
    listed.chosen = !unlisted_split_.empty() && unlisted_split_[0].area == listed.block.area &&
                    unlisted_split_[0].match == listed.block.match;
    if (listed.chosen) unlisted_split_ = unlisted_split_.subspan(1);
  }

  const FieldLayout& layout_;
  RowSink& sink_;
  std::array<Row, 64> rows_;
  std::size_t count_ = 0;
  std::span<const Block> unlisted_split_;
};

}  // namespace

void list_rows(const FrameFields& fields, const FieldLayout& layout, RowSink& sink) {
  const auto common = [&](const PairField& pair, Weight weight, bool joint) {
    return Row{.frame = static_cast<std::int32_t>(fields.frame),
               .reference = static_cast<std::int32_t>(pair.reference),
               .weight = weight,
               .joint = joint};
  };
  RowLister lister(layout, sink);
  for (const PairField& pair : fields.pairs) {
    lister.list_pair(pair.field, common(pair, pair.field.weight(), false));
  }
  if (!fields.joint) return;
  lister.list_layer(fields.joint.layer(0), common(fields.pairs[0], fields.joint.weight(0), true));
  lister.list_layer(fields.joint.layer(1), common(fields.pairs[1], fields.joint.weight(1), true));
}

}  // namespace mvfield::io
