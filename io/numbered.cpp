#include "io/numbered.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>

#include "io/text.hpp"

namespace mvfield::io {
namespace {

struct Placeholder {
  std::size_t first = 0;
  std::size_t length = 0;
  std::int64_t digits = 1;
};

/// Two digits must start with 0, so that the %20d of "my%20data" is just text.
std::optional<Placeholder> find_placeholder(std::string_view path) {
  constexpr std::size_t kNone = std::string_view::npos;
  for (std::size_t first = path.find('%'); first != kNone; first = path.find('%', first + 1)) {
    const std::size_t last = path.find_first_not_of("0123456789", first + 1);
    if (last == kNone || path[last] != 'd') continue;
    const std::string_view width = path.substr(first + 1, last - first - 1);
    if (width.size() > (width.starts_with('0') ? 3 : 1)) continue;
    return Placeholder{first, last + 1 - first,
                       std::max<std::int64_t>(parse_integer(width).value_or(1), 1)};
  }
  return std::nullopt;
}

}  // namespace

bool is_numbered(std::string_view path) { return find_placeholder(path).has_value(); }

std::string numbered_path(std::string pattern, std::span<const std::int64_t> numbers) {
  const auto placeholder = find_placeholder(pattern);
  if (!placeholder) return pattern;
  std::string label;
  for (const std::int64_t number : numbers) {
    label += text("{}{:0{}}", label.empty() ? "" : "_", number, placeholder->digits);
  }
  return pattern.replace(placeholder->first, placeholder->length, label);
}

std::string escaped_pattern(std::string_view pattern) {
  const auto placeholder = find_placeholder(pattern);
  std::string escaped;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool literal = pattern[at] == '%' && !(placeholder && at == placeholder->first);
    escaped.append(literal ? 2 : 1, pattern[at]);
  }
  return escaped;
}

std::vector<NumberedPath> matching_files(const std::string& pattern) {
  namespace fs = std::filesystem;
  const auto placeholder = find_placeholder(pattern);
  if (!placeholder) return {};
  // The number may be in the name of a folder too.
  const std::size_t name = pattern.find_last_of('/', placeholder->first) + 1;
  const std::size_t before = placeholder->first - name;
  const std::size_t after =
      std::min(pattern.find('/', name), pattern.size()) - placeholder->first - placeholder->length;
  std::vector<NumberedPath> files;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(pattern.substr(0, name) + '.', error)) {
    const std::string found = entry.path().filename();
    if (found.size() <= before + after) continue;
    const auto number = parse_integer(found.substr(before, found.size() - before - after));
    if (!number || *number < 0) continue;
    std::string path = numbered_path(pattern, std::span(&*number, 1));
    if (path.compare(name, found.size(), found) == 0 && fs::exists(path, error)) {
      files.push_back({*number, std::move(path)});
    }
  }
  std::ranges::sort(files, {}, &NumberedPath::number);
  return files;
}

}  // namespace mvfield::io
