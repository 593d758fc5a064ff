#include "io/files/text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <system_error>

namespace mvfield::io {
namespace {

/// The bytes of the UTF-8 character that starts `words`, or 0 if it is broken or a control code.
std::size_t visible_length(std::string_view words) {
  constexpr std::array<char32_t, 5> kLeast{0, 0, 0xa0, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(words[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return lead >= ' ' && lead <= '~' ? 1 : 0;
  if (length == 1 || length > 4 || length > words.size()) return 0;
  char32_t code = lead & 0x7fU >> length;
  for (const char byte : words.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3fU);
  }
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= kLeast[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

}  // namespace

std::string system_reason() { return std::generic_category().message(errno); }

std::string printable(std::string_view bytes) {
  constexpr std::size_t kLongest = 40;
  std::string shown(bytes.substr(0, kLongest));
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
  return bytes.size() > kLongest ? shown + "..." : shown;
}

std::string one_line(std::string_view words) {
  std::string shown;
  while (!words.empty()) {
    const std::size_t length = visible_length(words);
    shown += length > 0 ? std::string(words.substr(0, length))
                        : text("\\x{:02x}", static_cast<unsigned char>(words[0]));
    words.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

std::string describe_frames(std::int64_t first, std::int64_t end) {
  if (end <= first) return "no frame";
  return end == first + 1 ? text("frame {}", first) : text("frames {} to {}", first, end - 1);
}

std::string listed(const std::vector<std::string>& words) {
  std::string list;
  for (const std::string& word : words) list += (list.empty() ? "" : ", ") + word;
  return list;
}

std::optional<double> parse_number(std::string_view entry) {
  std::string word(entry.substr(entry.starts_with('+') ? 1 : 0));
  std::ranges::replace(word, ',', '.');
  double value = 0;
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& letter : lower) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return lower;
}

std::string extension_of(std::string_view path) {
  const std::size_t dot = path.find_last_of("./");
  return dot == std::string_view::npos || path[dot] == '/' ? "" : lower_case(path.substr(dot));
}

std::string_view trimmed(std::string_view word) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const std::size_t first = word.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return word.substr(first, word.find_last_not_of(kBlanks) + 1 - first);
}

std::vector<std::string_view> split(std::string_view line, char separator) {
  std::vector<std::string_view> words;
  for (;;) {
    const std::size_t end = line.find(separator);
    words.push_back(line.substr(0, end));
    if (end == std::string_view::npos) return words;
    line.remove_prefix(end + 1);
  }
}

std::optional<std::int64_t> parse_integer(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  std::int64_t value = 0;
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

int parse_choice(std::string_view option, std::string_view choices, std::string_view word) {
  const std::vector all = split(choices, '|');
  const auto found = std::ranges::find(all, word);
  if (found != all.end()) return static_cast<int>(found - all.begin());
  reject("{} cannot be '{}'; give {}", option, printable(word), choices);
}

}  // namespace mvfield::io
