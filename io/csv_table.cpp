#include "io/csv_table.hpp"

#include <algorithm>
#include <charconv>
#include <climits>
#include <cmath>

#include "io/text.hpp"

namespace mvfield::io {
namespace {

constexpr std::string_view kSeparators = ",;\t| ";

/// Keeps ASCII and the two signs that `as_ascii` knows. Nothing else can be part of a number.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::string ascii;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const unsigned high = static_cast<unsigned char>(bytes[big_endian ? at : at + 1]);
    const unsigned unit = high << 8 | static_cast<unsigned char>(bytes[big_endian ? at + 1 : at]);
    if (unit == u'\u2212') {
      ascii += '-';
    } else if (unit == u'\u00a0' || unit == u'\ufeff') {
      ascii += ' ';
    } else {
      ascii += unit < 0x80 ? static_cast<char>(unit) : '?';
    }
  }
  return ascii;
}

/// Keeps the text's length, so that it takes one pass: `sign` ends up after blanks.
void blank_out(std::string& text, std::string_view sequence, char sign) {
  for (std::size_t at = text.find(sequence); at != std::string::npos;
       at = text.find(sequence, at)) {
    text.replace(at, sequence.size(), sequence.size(), ' ');
    text[at + sequence.size() - 1] = sign;
  }
}

/// Rewrites byte-order marks, no-break spaces and typographic minus signs.
std::string as_ascii(std::string bytes) {
  if (bytes.starts_with("\xfe\xff") || bytes.starts_with('\0')) return from_utf16(bytes, true);
  if (bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[1] == '\0')) {
    return from_utf16(bytes, false);
  }
  blank_out(bytes, "\ufeff", ' ');
  blank_out(bytes, "\u00a0", ' ');
  blank_out(bytes, "\u2212", '-');
  blank_out(bytes, "\x1a", ' ');  // DOS's end of file.
  return bytes;
}

std::string_view unquoted(std::string_view cell) {
  cell = trimmed(cell);
  const bool quoted =
      cell.size() > 1 && (cell[0] == '"' || cell[0] == '\'') && cell.back() == cell[0];
  return quoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

/// NumPy puts "# " before a header.
std::string heading(std::string_view cell) {
  return lower_case(cell.starts_with('#') ? trimmed(cell.substr(1)) : cell);
}

std::optional<double> parse_number(std::string_view cell) {
  std::string word(cell.substr(cell.starts_with('+') ? 1 : 0));
  std::ranges::replace(word, ',', '.');
  double value = 0;
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// Such as 1,024 or 1.000: a whole number with its thousands grouped, or a fraction?
bool may_group_thousands(std::string_view cell, char sign) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const std::size_t mark = cell.find(sign);
  return mark != std::string_view::npos && mark >= 1 && mark <= 3 && cell.size() == mark + 4 &&
         cell[0] != '0';
}

}  // namespace

CsvTable::CsvTable(InputFile file, std::string_view key)
    : name_(file.name()), text_(as_ascii(file.read_rest())), unread_(text_) {
  std::string_view body;
  std::size_t lines_above_body = 0;
  bool comment_will_do = true;
  while (next_line() && !line_is_in_body(key)) {
    if ((line_is_comment() && !comment_will_do) || !take_as_header(key)) continue;
    comment_will_do = line_is_comment();
    body = unread_;
    lines_above_body = lines_read_;
  }
  if (header_.empty()) {
    fail("{} has no header line with a column '{}'; give a CSV file like those that me-cli writes",
         name_, key);
  }
  unread_ = body;
  lines_read_ = lines_above_body;
}

bool CsvTable::take_as_header(std::string_view key) {
  for (const char separator : kSeparators) {
    split_line(separator);
    if (separator == ' ' && !cells_.empty() && cells_[0] == "#") cells_.erase(cells_.begin());
    if (std::ranges::find(cells_, key, heading) == cells_.end()) continue;
    separator_ = separator;
    header_.resize(cells_.size());
    std::ranges::transform(cells_, header_.begin(), heading);
    return true;
  }
  return false;
}

bool CsvTable::line_is_in_body(std::string_view key) {
  if (header_.empty() || line_is_comment()) return false;
  split_line(separator_);
  const auto at = static_cast<std::size_t>(std::ranges::find(header_, key) - header_.begin());
  return line_is_header() || (at < cells_.size() && parse_number(cells_[at]));
}

std::optional<std::size_t> CsvTable::column(std::string_view name) const {
  const auto found = std::ranges::find(header_, name);
  if (found == header_.end()) return std::nullopt;
  if (std::ranges::count(header_, name) > 1) {
    fail("{} has two columns named '{}'; remove or rename one", name_, name);
  }
  return found - header_.begin();
}

bool CsvTable::next_line() {
  if (unread_.empty()) return false;
  bool quoted = false;  // A spreadsheet quotes a cell that holds a line break.
  const auto* end = std::ranges::find_if(unread_, [&](char byte) {
    quoted = quoted != (byte == '"');
    return !quoted && (byte == '\n' || byte == '\r');
  });
  const std::size_t length = quoted ? std::min(unread_.find_first_of("\r\n"), unread_.size())
                                    : static_cast<std::size_t>(end - unread_.begin());
  line_ = unread_.substr(0, length);
  unread_.remove_prefix(length);
  unread_.remove_prefix(unread_.starts_with("\r\n") ? 2 : std::min<std::size_t>(unread_.size(), 1));
  line_number_ = lines_read_ + 1;
  lines_read_ = line_number_ + static_cast<std::size_t>(std::max(std::ranges::count(line_, '\n'),
                                                                 std::ranges::count(line_, '\r')));
  return true;
}

void CsvTable::split_line(char separator) {
  cells_.clear();
  bool quoted = false;
  std::size_t first = 0;
  for (std::size_t at = 0; at <= line_.size(); ++at) {
    if (at < line_.size()) {
      quoted = quoted != (line_[at] == '"');
      if (quoted || line_[at] != separator) continue;
    }
    if (separator != ' ' || at > first) cells_.push_back(unquoted(line_.substr(first, at - first)));
    first = at + 1;
  }
}

bool CsvTable::line_is_comment() const { return trimmed(line_).starts_with('#'); }

/// Files that were joined end to end repeat it.
bool CsvTable::line_is_header() const { return std::ranges::equal(cells_, header_, {}, heading); }

bool CsvTable::next_row() {
  while (next_line()) {
    if (line_is_comment()) continue;
    split_line(separator_);
    while (cells_.size() > header_.size() && cells_.back().empty()) cells_.pop_back();
    if (std::ranges::all_of(cells_, &std::string_view::empty) || line_is_header()) continue;
    if (cells_.size() > header_.size()) {
      fail("line {} of {} has {} cells, but the header has {}; write decimals with a point",
           line_number_, name_, cells_.size(), header_.size());
    }
    cells_.resize(header_.size());
    return true;
  }
  return false;
}

void CsvTable::fail_at(std::size_t column, std::string_view wanted) const {
  fail("line {} of {} has '{}' for {}; write {}, or remove the line", line_number_, name_,
       printable(cells_[column]), header_[column], wanted);
}

double CsvTable::number(std::size_t column) const {
  const auto value = parse_number(cells_[column]);
  if (!value) fail_at(column, "a number");
  // Only semicolons show that commas are decimal.
  if (separator_ != ';' && may_group_thousands(cells_[column], ',')) {
    fail_at(column, "it with a decimal point, and without a thousands separator");
  }
  return *value;
}

int CsvTable::integer(std::size_t column, int least) const {
  const double value = number(column);
  if (value != std::floor(value) || value < least || value > INT_MAX) {
    fail_at(column, text("a whole number from {}", least));
  }
  if (separator_ != ',' && may_group_thousands(cells_[column], '.')) {
    fail_at(column, "it without a thousands separator");
  }
  return static_cast<int>(value);
}

}  // namespace mvfield::io
