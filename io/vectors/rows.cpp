
#include "io/vectors/rows.hpp"

#include <algorithm>
#include <span>

namespace mvfield::io {
namespace {

/// Field::layer() has a square, its two wide halves and its two tall halves for each size.
constexpr int kShapesPerSize = 3;

/// Lists the rows of one pair.
class RowLister {
 public:
  RowLister(const FieldLayout& layout, const Row& common, RowSink& sink)
      : layout_(layout), row_(common), sink_(sink) {}

  void list(const Field& field) {
    if (layout_.all_partitions) {
      list_all_partitions(field);
    } else if (layout_.settings.partitions) {
      for (const Block& block : field.split()) add(block);
    } else if (layout_.settings.candidates > 1) {
      list_ranks(field);
    } else if (layout_.settings.intra || layout_.settings.consistency) {
      for (int index = 0; index < field.grid().count(); ++index) add(field.best().block(index));
    } else {
      sink_.add_grid(row_, field.best());
    }
  }

 private:
  void add(const Block& block) {
    row_.block = block;
    sink_.add(row_);
  }

  void list_ranks(const Field& field) {
    for (int index = 0; index < field.grid().count(); ++index) {
      const std::uint64_t margin = field.margin(index);
      row_.margin = margin == kNoCost ? -1 : static_cast<std::int64_t>(margin);
      for (int rank = 0; rank < field.layer_count(); ++rank) {
        const Block block = field.layer(rank).block(index);
        if (block.match.cost == kNoCost) break;
        row_.rank = static_cast<std::int8_t>(rank);
        add(block);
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
  void list_tree(const Field& field, int layer, int column, int row) {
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
    const Block block = layer.block(row * grid.columns + column);
    row_.chosen = !unlisted_split_.empty() && unlisted_split_[0].area == block.area &&
                  unlisted_split_[0].match == block.match;
    if (row_.chosen) unlisted_split_ = unlisted_split_.subspan(1);
    add(block);
  }

  const FieldLayout& layout_;
  Row row_;
  RowSink& sink_;
  std::span<const Block> unlisted_split_;
};

class RowCollector final : public RowSink {
 public:
  explicit RowCollector(std::vector<Row>& rows) : rows_(rows) {}

  void add(const Row& row) override { rows_.push_back(row); }

  void add_grid(const Row& common, const Layer& layer) override {
    const Grid& grid = layer.grid();
    const Match* match = layer.matches().data();
    for (int y = 0; y < grid.rows; ++y) {
      for (int x = 0; x < grid.columns; ++x) {
        rows_.emplace_back(common).block = {grid.area(x, y), *match++};
      }
    }
  }

 private:
  std::vector<Row>& rows_;
};

}  // namespace

Grid FieldLayout::grid(Size picture) const {
  const Settings full = resolved(settings);
  const Size block = *full.block;
  const Size step{block.width - *full.overlap, block.height - *full.overlap};
  const auto along = [](int length, int side, int stride) {
    return (std::max(length - side, 0) + stride - 1) / stride + 1;
  };
  return {.picture = picture,
          .block = block,
          .step = step,
          .columns = along(picture.width, block.width, step.width),
          .rows = along(picture.height, block.height, step.height)};
}

void list_rows(const FrameFields& fields, const FieldLayout& layout, RowSink& sink) {
  const auto common = [&](const PairField& pair, bool joint) {
    return Row{.frame = static_cast<std::int32_t>(fields.frame),
               .reference = static_cast<std::int32_t>(pair.reference),
               .weight = pair.field.weight(),
               .joint = joint};
  };
  for (const PairField& pair : fields.pairs) {
    RowLister(layout, common(pair, false), sink).list(pair.field);
  }
  if (!fields.joint) return;
  sink.add_grid(common(fields.pairs[0], true), fields.joint.layer(0));
  sink.add_grid(common(fields.pairs[1], true), fields.joint.layer(1));
}

void collect_rows(const FrameFields& fields, const FieldLayout& layout, FrameRows& frame) {
  frame.frame = fields.frame;
  frame.origin = fields.origin;
  if (!fields.pairs.empty()) frame.origin.size = fields.pairs[0].field.grid().picture;
  frame.origin.links.resize(std::max(frame.origin.links.size(), fields.pairs.size()));
  frame.rows.clear();
  RowCollector collector(frame.rows);
  list_rows(fields, layout, collector);
}

}  // namespace mvfield::io
