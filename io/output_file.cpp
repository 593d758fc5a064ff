#include "io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <optional>

#include "io/text.hpp"

namespace mvfield::io {
namespace {

std::string working_path_for(const std::string& path) {
  if (path == "-") return path;
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode)) return path + ".partial";
  if (S_ISDIR(status.st_mode)) fail("{} is a folder; name a file to write", path);
  return path;
}

Descriptor create(const std::string& path) {
  constexpr int kFlags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
  Descriptor file(path == "-" ? dup(STDOUT_FILENO) : open(path.c_str(), kFlags, 0666));
  if (!file) {
    fail("cannot create {}: {}; check that its folder exists and is writable", path,
         system_reason());
  }
  return file;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

struct Placeholder {
  std::size_t first = 0;
  std::size_t length = 0;
  std::int64_t digits = 1;
};

std::optional<Placeholder> find_placeholder(std::string_view path) {
  constexpr std::size_t kNone = std::string_view::npos;
  for (std::size_t first = path.find('%'); first != kNone; first = path.find('%', first + 1)) {
    const std::size_t last = path.find_first_not_of("0123456789", first + 1);
    if (last == kNone || path[last] != 'd' || last - first > 3) continue;
    const auto digits = parse_integer(path.substr(first + 1, last - first - 1));
    return Placeholder{first, last + 1 - first, std::max<std::int64_t>(digits.value_or(1), 1)};
  }
  return std::nullopt;
}

std::string numbered_path(std::string pattern, std::span<const std::int64_t> numbers) {
  const auto placeholder = find_placeholder(pattern);
  if (!placeholder) return pattern;
  std::string label;
  for (const std::int64_t number : numbers) {
    label += text("{}{:0{}}", label.empty() ? "" : "_", number, placeholder->digits);
  }
  return pattern.replace(placeholder->first, placeholder->length, label);
}

}  // namespace

OutputFile::OutputFile(const std::string& path)
    : path_(path), working_path_(working_path_for(path)), descriptor_(create(working_path_)) {}

void OutputFile::fail_to_write() const {
  fail("cannot write {}: {}; free some space, or write elsewhere",
       path_ == "-" ? "standard output" : working_path_, system_reason());
}

void OutputFile::append(std::initializer_list<std::string_view> pieces) {
  std::size_t added = 0;
  for (const std::string_view piece : pieces) {
    added += piece.size();
    if (write_all(descriptor_.get(), piece)) continue;
    const int cause = errno;
    if (seekable() && ftruncate(descriptor_.get(), static_cast<off_t>(size_)) == 0) errno = cause;
    fail_to_write();
  }
  size_ += added;
}

void OutputFile::rewrite_start(std::string_view bytes) {
  if (pwrite(descriptor_.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    fail_to_write();
  }
}

void OutputFile::close() {
  if (!descriptor_.close()) fail_to_write();
}

void OutputFile::commit() {
  close();
  if (seekable() && std::rename(working_path_.c_str(), path_.c_str()) != 0) {
    fail("cannot replace {}: {}; the result is in {}", path_, system_reason(), working_path_);
  }
}

NumberedFiles::NumberedFiles(std::string pattern, std::string item)
    : pattern_(std::move(pattern)), item_(std::move(item)) {}

void NumberedFiles::add(std::span<const std::int64_t> numbers,
                        std::initializer_list<std::string_view> pieces) {
  if (!files_.empty() && !is_numbered(pattern_)) {
    reject("{0} can hold one {1}, but there are more; put %d in the name for a file for each {1}",
           pattern_, item_);
  }
  OutputFile& file = files_.emplace_back(numbered_path(pattern_, numbers));
  file.append(pieces);
  file.close();
}

void NumberedFiles::finish() const {
  if (files_.empty() && !is_numbered(pattern_)) {
    fail("there is no {} to write to {}; check the input, --start and --refs", item_, pattern_);
  }
}

void NumberedFiles::commit() {
  for (OutputFile& file : files_) file.commit();
}

bool is_numbered(std::string_view path) { return find_placeholder(path).has_value(); }

}  // namespace mvfield::io
