
#include "io/vectors/hints.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/files/text.hpp"
#include "io/vectors/csv_table.hpp"
#include "io/vectors/mvf/file.hpp"

namespace mvfield::io {
namespace {

using Column = std::optional<std::size_t>;

/// A vector too long to hold stays beyond every range, so the search skips and counts it.
std::int16_t to_quarter_pixels(double pixels) {
  return static_cast<std::int16_t>(
      std::clamp<double>(std::round(4 * pixels), -INT16_MAX, INT16_MAX));
}

class AreaColumns {
 public:
  AreaColumns(const CsvTable& table, const std::string& path)
      : x_(table.column("x")),
        y_(table.column("y")),
        width_(table.column("w") ? table.column("w") : table.column("width")),
        height_(table.column("h") ? table.column("h") : table.column("height")) {
    if ((x_ || y_ || width_ || height_) && !(x_ && y_ && width_ && height_)) {
      fail("{} has only some of the columns x, y, w and h; give all four, or none", path);
    }
  }

  Rect read(const CsvTable& table) const {
    if (!x_) return {0, 0, kMaxPictureSide, kMaxPictureSide};
    // No picture reaches further, and it keeps sums from overflowing.
    const auto side = [&](Column column, int least) {
      return std::min(table.integer(*column, least), kMaxPictureSide);
    };
    return {side(x_, 0), side(y_, 0), side(width_, 1), side(height_, 1)};
  }

 private:
  Column x_;
  Column y_;
  Column width_;
  Column height_;
};

std::vector<Hint> stored_hints(MvfReader& file, std::int64_t frame, std::int64_t reference) {
  if (!file.holds(frame)) return {};
  std::vector<Hint> hints;
  for (const Row& row : file.read(frame).rows) {
    if (row.reference == reference) hints.push_back({row.block.area, row.block.match.vector});
  }
  return hints;
}

}  // namespace

HintFile::HintFile(const std::string& path) {
  InputFile file(path);
  if (starts_as_mvf(file) || extension_of(path) == ".mvf") {
    by_frame_ = by_reference_ = true;
    stored_ = std::make_shared<MvfReader>(std::move(file));
  } else {
    load_csv(std::move(file));
  }
}

void HintFile::load_csv(InputFile file) {
  const std::string path = file.name();
  CsvTable table(std::move(file), "mvx");
  const Column mvx = table.column("mvx");
  const Column mvy = table.column("mvy");
  if (!mvx || !mvy) fail("{} has no column 'mvy'; hints need both mvx and mvy", path);
  const Column frame = table.column("frame");
  const Column reference = table.column("ref");
  const AreaColumns area(table, path);
  by_frame_ = frame.has_value();
  by_reference_ = reference.has_value();
  while (table.next_row()) {
    const auto number = [&](Column column) { return column ? table.integer(*column, 0) : 0; };
    hints_[{number(frame), number(reference)}].push_back(
        {area.read(table),
         {to_quarter_pixels(table.number(*mvx)), to_quarter_pixels(table.number(*mvy))}});
  }
}

std::vector<Hint> HintFile::find(std::int64_t frame, std::int64_t reference) const {
  if (stored_ && !hints_.contains({frame, reference})) {
    return stored_hints(*stored_, frame, reference);
  }
  const auto found = hints_.find({by_frame_ ? frame : 0, by_reference_ ? reference : 0});
  if (found == hints_.end()) return {};
  return found->second;
}

void HintFile::hold(std::int64_t frame, std::int64_t reference) {
  if (stored_) hints_[{frame, reference}] = stored_hints(*stored_, frame, reference);
}

}  // namespace mvfield::io
