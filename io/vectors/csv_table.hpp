// Reads a table of numbers as programs, spreadsheets and people save it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/files/input_file.hpp"

namespace mvfield::io {

/// Accepts UTF-8 and UTF-16, any line ends, commas, semicolons, tabs, bars or spaces between
/// entries, quotes, decimal commas, lines above the header, blank lines, and comments that start
/// with #.
class CsvTable {
 public:
  /// The header is the last line above the numbers that has an entry named `key`, in any case,
  /// since a title may name it too. A comment counts only if no other line does.
  CsvTable(InputFile file, std::string_view key);
  CsvTable(const CsvTable&) = delete;
  CsvTable& operator=(const CsvTable&) = delete;

  /// `name` is in lower case.
  std::optional<std::size_t> column(std::string_view name) const;

  /// Moves to the next row of data. False at the end.
  bool next_row();
  double number(std::size_t column) const;
  int integer(std::size_t column, int least) const;

 private:
  bool next_line();
  void split_line(char separator);
  bool take_as_header(std::string_view key);
  bool line_is_in_body(std::string_view key);
  bool line_is_comment() const;
  bool line_is_header() const;
  [[noreturn]] void fail_at(std::size_t column, std::string_view wanted) const;

  std::string name_;
  std::string text_;
  std::string_view unread_;
  std::string_view line_;
  std::size_t line_number_ = 0;  ///< Where `line_` starts. A quoted entry may span lines.
  std::size_t lines_read_ = 0;
  char separator_ = ',';
  std::vector<std::string> header_;
  std::vector<std::string_view> entries_;
};

}  // namespace mvfield::io
