#include "io/vectors/csv_table.hpp"

#include <iconv.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <memory>

#include "io/files/text.hpp"

namespace mvfield::io {
namespace {

constexpr std::string_view kSeparators = ",;\t| ";

std::string to_utf8(std::string bytes, const char* encoding, const std::string& name) {
  std::string utf8(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = utf8.data();
  std::size_t unread = bytes.size();
  std::size_t room = utf8.size();
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", encoding),
                                                          iconv_close);
  iconv(converter.get(), &from, &unread, &to, &room);
  // An editor may have added a line break of one byte.
  if (unread > 1) fail("{} is not valid {}; save it again, as UTF-8", name, encoding);
  utf8.resize(utf8.size() - room);
  return utf8;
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
std::string as_ascii(std::string bytes, const std::string& name) {
  if (bytes.starts_with("\xfe\xff") || bytes.starts_with('\0')) {
    bytes = to_utf8(std::move(bytes), "UTF-16BE", name);
  } else if (bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[1] == '\0')) {
    bytes = to_utf8(std::move(bytes), "UTF-16LE", name);
  }
  blank_out(bytes, "\ufeff", ' ');
  blank_out(bytes, "\u00a0", ' ');
  blank_out(bytes, "\u2212", '-');
  blank_out(bytes, "\x1a", ' ');  // DOS's end of file.
  return bytes;
}

std::string_view unquoted(std::string_view entry) {
  entry = trimmed(entry);
  const bool quoted =
      entry.size() > 1 && (entry[0] == '"' || entry[0] == '\'') && entry.back() == entry[0];
  return quoted ? trimmed(entry.substr(1, entry.size() - 2)) : entry;
}

/// NumPy puts "# " before a header.
std::string heading(std::string_view entry) {
  return lower_case(entry.starts_with('#') ? trimmed(entry.substr(1)) : entry);
}

/// Such as 1,024 or 1.000: a whole number with its thousands grouped, or a fraction?
bool may_group_thousands(std::string_view entry, char sign) {
  if (entry.starts_with('-') || entry.starts_with('+')) entry.remove_prefix(1);
  const std::size_t mark = entry.find(sign);
  return mark != std::string_view::npos && mark >= 1 && mark <= 3 && entry.size() == mark + 4 &&
         entry[0] != '0';
}

}  // namespace

CsvTable::CsvTable(InputFile file, std::string_view key)
    : name_(file.name()), text_(as_ascii(file.read_rest(), name_)), unread_(text_) {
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
    if (separator == ' ' && !entries_.empty() && entries_[0] == "#")
      entries_.erase(entries_.begin());
    if (std::ranges::find(entries_, key, heading) == entries_.end()) continue;
    separator_ = separator;
    header_.resize(entries_.size());
    std::ranges::transform(entries_, header_.begin(), heading);
    return true;
  }
  return false;
}

bool CsvTable::line_is_in_body(std::string_view key) {
  if (header_.empty() || line_is_comment()) return false;
  split_line(separator_);
  const auto at = static_cast<std::size_t>(std::ranges::find(header_, key) - header_.begin());
  return line_is_header() || (at < entries_.size() && parse_number(entries_[at]));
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
  bool quoted = false;  // A spreadsheet quotes an entry that holds a line break.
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
  entries_.clear();
  bool quoted = false;
  std::size_t first = 0;
  for (std::size_t at = 0; at <= line_.size(); ++at) {
    if (at < line_.size()) {
      quoted = quoted != (line_[at] == '"');
      if (quoted || line_[at] != separator) continue;
    }
    if (separator != ' ' || at > first)
      entries_.push_back(unquoted(line_.substr(first, at - first)));
    first = at + 1;
  }
}

bool CsvTable::line_is_comment() const { return trimmed(line_).starts_with('#'); }

/// Files that were joined end to end repeat it.
bool CsvTable::line_is_header() const { return std::ranges::equal(entries_, header_, {}, heading); }

bool CsvTable::next_row() {
  while (next_line()) {
    if (line_is_comment()) continue;
    split_line(separator_);
    while (entries_.size() > header_.size() && entries_.back().empty()) entries_.pop_back();
    if (std::ranges::all_of(entries_, &std::string_view::empty) || line_is_header()) continue;
    if (entries_.size() > header_.size()) {
      fail("line {} of {} has {} cells, but the header has {}; write decimals with a point",
           line_number_, name_, entries_.size(), header_.size());
    }
    entries_.resize(header_.size());
    return true;
  }
  return false;
}

void CsvTable::fail_at(std::size_t column, std::string_view wanted) const {
  fail("line {} of {} has '{}' for {}; write {}, or remove the line", line_number_, name_,
       printable(entries_[column]), header_[column], wanted);
}

double CsvTable::number(std::size_t column) const {
  const auto value = parse_number(entries_[column]);
  if (!value) fail_at(column, "a number");
  // Only semicolons show that commas are decimal.
  if (separator_ != ';' && may_group_thousands(entries_[column], ',')) {
    fail_at(column, "it with a decimal point, and without a thousands separator");
  }
  return *value;
}

int CsvTable::integer(std::size_t column, int least) const {
  const double value = number(column);
  if (value != std::floor(value) || value < least || value > INT_MAX) {
    fail_at(column, text("a whole number from {}", least));
  }
  if (separator_ != ',' && may_group_thousands(entries_[column], '.')) {
    fail_at(column, "it without a thousands separator");
  }
  return static_cast<int>(value);
}

}  // namespace mvfield::io
