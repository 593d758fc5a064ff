
#include "io/files/output_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <thread>

#include "io/files/text.hpp"

namespace mvfield::io {
namespace {

std::string working_path_for(const std::string& path) {
  struct stat status {};
  if (path != "-" && stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
    fail("{} is a folder; name a file to write", path);
  }
  return is_written_in_place(path) ? path : partial_of(path);
}

/// Two runs that wrote one partial file would both end with a mixture. One that was just killed may
/// take a moment to let go.
void claim(const Descriptor& file, const std::string& path) {
  constexpr int kTries = 40;
  constexpr std::chrono::milliseconds kPause{50};
  for (int tried = 1; flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++tried) {
    if (tried == kTries) fail("another run is writing {}; stop it, or write elsewhere", path);
    std::this_thread::sleep_for(kPause);
  }
}

/// Leaves a new file alone, because ext4 makes close() flush a file that was cut to nothing.
bool cut_to(const Descriptor& file, off_t size) {
  if (lseek(file.get(), 0, SEEK_END) == size) return true;
  return ftruncate(file.get(), size) == 0 && lseek(file.get(), size, SEEK_SET) == size;
}

Descriptor create(const std::string& path, bool partial, std::size_t kept) {
  const int flags = O_WRONLY | O_CLOEXEC | (partial ? O_CREAT : O_APPEND);
  Descriptor file(is_standard_output(path) ? dup(STDOUT_FILENO) : open(path.c_str(), flags, 0666));
  if (file && partial) claim(file, path);
  if (!file || (partial && !cut_to(file, static_cast<off_t>(kept)))) {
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

}  // namespace

std::string partial_of(const std::string& path) { return text("{}{}", path, kPartialSuffix); }

bool is_standard_output(const std::string& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1" || path == "/proc/self/fd/1";
}

bool is_written_in_place(const std::string& path) {
  // Such a name may lead to a regular file, but a rename would replace the system's link.
  const bool descriptor = is_standard_output(path) || path == "/dev/stderr" ||
                          path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
  struct stat status {};
  return descriptor ||
         (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

bool is_plain_stream(const std::string& path) {
  return extension_of(path).empty() && is_written_in_place(path);
}

OutputFile::OutputFile(const std::string& path, std::size_t kept)
    : path_(path),
      working_path_(working_path_for(path)),
      descriptor_(create(working_path_, seekable(), kept)),
      size_(kept) {}

void OutputFile::fail_to_write() const {
  const char* const cure = errno == EPIPE ? "the program that reads it stopped early"
                                          : "free some space, or write elsewhere";
  fail("cannot write {}: {}; {}", path_ == "-" ? "standard output" : working_path_, system_reason(),
       cure);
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

}  // namespace mvfield::io
