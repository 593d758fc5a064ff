// The one definition of the rows and columns that .csv, .npy and .mvf files share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/vectors/field_writer.hpp"

namespace mvfield::io {

struct Row {
  std::int32_t frame = 0;
  std::int32_t reference = 0;
  Block block{};
  std::int64_t margin = -1;  ///< -1 if the block has no runner-up.
  Weight weight{};
  std::int8_t rank = 0;
  bool joint = false;
  bool chosen = true;
  friend bool operator==(const Row&, const Row&) = default;
};

struct FrameRows {
  std::int64_t frame = 0;
  Origin origin{};
  std::vector<Row> rows{};
};

/// A vector's component, which files give in pixels.
struct QuarterPixels {
  int count = 0;
};

/// Calls `visit(name, value)` for each column in order. A value has the type that .npy stores.
template <typename Visit>
void visit_columns(const Row& row, const FieldLayout& layout, Visit&& visit) {
  const auto& [area, match, intra_cost, consistent] = row.block;
  visit("frame", row.frame);
  visit("ref", row.reference);
  visit("x", static_cast<std::int16_t>(area.x));
  visit("y", static_cast<std::int16_t>(area.y));
  visit("w", static_cast<std::int16_t>(area.width));
  visit("h", static_cast<std::int16_t>(area.height));
  visit("mvx", QuarterPixels{match.vector.x});
  visit("mvy", QuarterPixels{match.vector.y});
  visit("distortion", static_cast<std::int64_t>(match.distortion));
  visit("cost", static_cast<std::int64_t>(match.cost));
  visit("pmvx", QuarterPixels{match.predictor.x});
  visit("pmvy", QuarterPixels{match.predictor.y});
  if (layout.settings.candidates > 1) {
    visit("rank", row.rank);
    visit("margin", row.margin);
  }
  if (layout.joint) visit("bi", static_cast<std::int8_t>(row.joint));
  if (layout.settings.intra) visit("intra", static_cast<std::int64_t>(intra_cost));
  if (layout.settings.consistency) visit("consistent", static_cast<std::int8_t>(consistent));
  if (layout.settings.fades) {
    visit("weight", std::int32_t{row.weight.scale});
    visit("offset", std::int32_t{row.weight.offset});
  }
  if (layout.all_partitions) visit("chosen", static_cast<std::int8_t>(row.chosen));
}

/// With commas between them.
inline std::string column_names(const FieldLayout& layout) {
  std::string names;
  visit_columns({}, layout, [&](const char* name, auto) { names.append(name).append(","); });
  names.pop_back();
  return names;
}

class RowSink {
 public:
  virtual ~RowSink() = default;

  virtual void add(const Row& row) = 0;
  /// A row for each block, which differs from `common` only in its area and match. This is the
  /// usual case, and one call for it is several times as fast as a call for each row.
  virtual void add_grid(const Row& common, const Layer& layer) = 0;
};

/// Lists a frame's rows in the order of the files.
void list_rows(const FrameFields& fields, const FieldLayout& layout, RowSink& sink);
/// Replaces the contents of `frame`.
void collect_rows(const FrameFields& fields, const FieldLayout& layout, FrameRows& frame);

}  // namespace mvfield::io
