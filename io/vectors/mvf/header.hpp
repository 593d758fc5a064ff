#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/vectors/field_writer.hpp"

namespace mvfield::io {

/// What an .mvf file says of itself: lines of `key=value`. It names no span of frames and no
/// machine, so all parts of a job have the same one.
class MvfHeader {
 public:
  using Entry = std::pair<std::string, std::string>;

  MvfHeader(const FieldLayout& layout, const Source& source);
  /// Throws if the text is not of a version that we read. `file` is the one to blame.
  MvfHeader(std::string_view lines, const std::string& file);

  /// The search options are among them, as set_option() reads them.
  const std::vector<Entry>& entries() const { return entries_; }
  /// "" if there is no such key.
  std::string_view value(std::string_view key) const;
  std::string lines() const;

  /// Of its settings, only those that shape the rows are filled in.
  const FieldLayout& layout() const { return layout_; }
  /// The columns that a later release added, which a reader passes over.
  std::string_view unknown_columns() const;

  /// Such as "range=16, not range=32", with this header's first. "" if they are the same.
  std::string difference(const MvfHeader& other) const;

 private:
  void read_layout();

  std::vector<Entry> entries_;
  FieldLayout layout_;
};

}  // namespace mvfield::io
