#include "io/files/paths.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <optional>
#include <set>

#include "io/files/output_file.hpp"
#include "io/files/text.hpp"

namespace mvfield::io {
namespace {

/// A numbered name, with the text on each side of the number as it is on the disk.
struct NumberedName {
  std::string before;
  std::int64_t digits = 1;
  std::string after;

  std::string path(std::span<const std::int64_t> numbers) const {
    std::string label;
    for (const std::int64_t number : numbers) {
      label += text("{}{:0{}}", label.empty() ? "" : "_", number, digits);
    }
    return before + label + after;
  }

  /// The numbers that give `name`. Empty if none do.
  std::vector<std::int64_t> numbers_in(std::string_view name) const {
    const std::size_t fixed = before.size() + after.size();
    if (name.size() <= fixed) return {};
    std::vector<std::int64_t> numbers;
    for (const auto word : split(name.substr(before.size(), name.size() - fixed), '_')) {
      numbers.push_back(std::max<std::int64_t>(parse_integer(word).value_or(0), 0));
    }
    if (path(numbers) != name) numbers.clear();
    return numbers;
  }
};

std::string replaced(std::string_view words, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = words.find(from)) != std::string_view::npos;) {
    result.append(words.substr(0, at)).append(to);
    words.remove_prefix(at + from.size());
  }
  return result.append(words);
}

/// Without a leading 0 there is at most one digit, and no letter follows, so that the percent signs
/// of "my%20data" and "50%dark" are just text.
bool is_placeholder(std::string_view width, std::string_view rest) {
  if (!rest.starts_with('d')) return false;
  if (width.starts_with('0')) return width.size() <= 3;
  const bool in_word = rest.size() > 1 && std::isalpha(static_cast<unsigned char>(rest[1])) != 0;
  return width.size() <= 1 && !in_word;
}

std::optional<NumberedName> parse_numbered(std::string_view path) {
  for (std::size_t at = 0; (at = path.find('%', at)) != std::string_view::npos;) {
    const std::string_view before = path.substr(0, at++);
    const std::string_view width = path.substr(at, path.find_first_not_of("0123456789", at) - at);
    const std::string_view rest = path.substr(at + width.size());
    if (is_placeholder(width, rest)) {
      return NumberedName{replaced(before, "%%", "%"),
                          std::max<std::int64_t>(parse_integer(width).value_or(1), 1),
                          replaced(rest.substr(1), "%%", "%")};
    }
    if (path.substr(at).starts_with('%')) ++at;
  }
  return std::nullopt;
}

bool can_give(const std::string& pattern, const std::string& other) {
  constexpr std::int64_t kUnpadded = 1'000'000'000;
  const auto name = parse_numbered(pattern);
  return name && !name->numbers_in(numbered_path(other, {&kUnpadded, 1})).empty();
}

}  // namespace

bool is_numbered(std::string_view path) { return parse_numbered(path).has_value(); }

std::string numbered_path(const std::string& pattern, std::span<const std::int64_t> numbers) {
  const auto name = parse_numbered(pattern);
  return name ? name->path(numbers) : pattern;
}

std::string escaped_pattern(std::string_view pattern) {
  const auto name = parse_numbered(pattern);
  if (!name) return replaced(pattern, "%", "%%");
  return text("{}%0{}d{}", replaced(name->before, "%", "%%"), name->digits,
              replaced(name->after, "%", "%%"));
}

bool share_a_name(const std::string& first, const std::string& second) {
  return first == second || can_give(first, second) || can_give(second, first);
}

std::vector<NumberedPath> matching_files(const std::string& pattern) {
  namespace fs = std::filesystem;
  const auto name = parse_numbered(pattern);
  if (!name) return {};
  // The number may be in the name of a folder too.
  const std::string folder = name->before.substr(0, name->before.find_last_of('/') + 1);
  const std::string below = name->after.substr(std::min(name->after.find('/'), name->after.size()));
  std::vector<NumberedPath> files;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder + '.', error)) {
    std::string path = text("{}{}{}", folder, entry.path().filename().string(), below);
    const std::vector numbers = name->numbers_in(path);
    if (numbers.size() == 1 && fs::exists(path, error)) {
      files.push_back({numbers[0], std::move(path)});
    }
  }
  std::ranges::sort(files, {}, &NumberedPath::number);
  return files;
}

namespace {

/// Regular files by device and inode, which sees through every kind of link.
using FileSet = std::set<std::pair<dev_t, ino_t>>;

/// `stream` is the descriptor that "-" stands for.
FileSet files_of(std::span<const std::string> names, int stream) {
  FileSet files;
  const auto add = [&](const std::string& path) {
    struct stat status{};
    const bool exists = (path == "-" ? fstat(stream, &status) : stat(path.c_str(), &status)) == 0;
    if (exists && S_ISREG(status.st_mode)) files.emplace(status.st_dev, status.st_ino);
  };
  for (const std::string& name : names) {
    add(name);
    for (const NumberedPath& match : matching_files(name)) add(match.path);
  }
  return files;
}

bool touches(const std::string& output, const FileSet& inputs) {
  return std::ranges::any_of(files_of({&output, 1}, STDOUT_FILENO),
                             [&](const auto& file) { return inputs.contains(file); });
}

std::string full_name(const std::string& path) {
  namespace fs = std::filesystem;
  if (is_standard_output(path)) return "-";
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(
      fs::absolute(is_written_in_place(path) ? path : link_target(path), error), error);
  return error ? path : resolved.string();
}

void check_named_once(const std::string& output, std::span<const std::string> outputs) {
  if (output.empty()) reject("an output has an empty name; name a file, or - for standard output");
  const std::string name = full_name(output);
  const auto clashes = [&](const std::string& other) {
    const std::string other_name = full_name(other);
    return share_a_name(name, other_name) || share_a_name(partial_of(name), other_name);
  };
  if (name != kNullDevice && std::ranges::count_if(outputs, clashes) > 1) {
    reject("{} is named for two outputs; give each its own file", output);
  }
}

}  // namespace

void check_clashes(std::span<const std::string> inputs, std::span<const std::string> outputs,
                   std::span<const std::string> replaceable) {
  const FileSet kept = files_of(inputs, STDIN_FILENO);
  const FileSet kept_for_now = files_of(replaceable, STDIN_FILENO);
  for (const std::string& output : outputs) {
    check_named_once(output, outputs);
    for (const std::string& path : {output, partial_of(output)}) {
      const bool by_renaming = path == output && !is_written_in_place(path);
      if (touches(path, kept) || (!by_renaming && touches(path, kept_for_now))) {
        reject("{} is both an input and an output; write to another file",
               path == "-" ? "standard output" : path);
      }
    }
  }
}

void check_playlist_clashes(const std::string& playlist, std::span<const std::string> outputs) {
  constexpr std::array kNeverVideo{".csv", ".flo", ".json", ".jsonl", ".mvf", ".npy"};
  for (const std::string& output : outputs) {
    if (is_written_in_place(output) || std::ranges::count(kNeverVideo, extension_of(output)) > 0) {
      continue;
    }
    for (const std::string& path : {output, partial_of(output)}) {
      if (files_of({&path, 1}, STDOUT_FILENO).empty()) continue;
      reject("{} exists, and the playlist {} may name it; write to a new file, or remove it first",
             path, playlist);
    }
  }
}

}  // namespace mvfield::io
