
#include "io/files/output_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "io/files/text.hpp"

namespace mvfield::io {
namespace {

std::string working_path_for(const std::string& path) {
  struct stat status{};
  if (path != "-" && stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
    fail("{} is a folder; name a file to write", path);
  }
  return is_written_in_place(path) ? path : partial_of(path);
}

[[noreturn]] void fail_to_create(const std::string& path) {
  const char* cure = "check that its folder exists and is writable";
  if (errno == ENAMETOOLONG) cure = "shorten the name, which with .partial may have 255 bytes";
  if (errno == EMFILE) cure = "write fewer files, or raise ulimit -n";
  if (errno == ENOSPC || errno == EDQUOT) cure = write_cure(errno);
  fail("cannot create {}: {}; {}", path, system_reason(), cure);
}

/// Two runs that wrote one file would both end with a mixture. One that was just killed may take a
/// moment to let go.
template <class Attempt>
void claim(const std::string& path, Attempt attempt) {
  constexpr int kTries = 40;
  constexpr std::chrono::milliseconds kPause{50};
  for (int tried = 1; !attempt(); ++tried) {
    if (tried == kTries) fail("another run is writing {}; stop it, or write elsewhere", path);
    std::this_thread::sleep_for(kPause);
  }
}

/// It changes when another file takes the name, or when the file is written.
OutputFile::Stamp stamp_of(const struct stat& status) {
  return {static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_mtim.tv_sec,
          status.st_mtim.tv_nsec};
}

OutputFile::Stamp stamp_of(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return stamp_of(status);
}

/// Leaves a new file alone, because ext4 makes close() flush a file that was cut to nothing.
bool cut_to(const Descriptor& file, off_t size) {
  if (lseek(file.get(), 0, SEEK_END) == size) return true;
  return ftruncate(file.get(), size) == 0 && lseek(file.get(), size, SEEK_SET) == size;
}

Descriptor open_partial(const std::string& path) {
  Descriptor file;
  claim(path, [&] {
    file = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT, 0666));
    if (!file) fail_to_create(path);
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
    // The run that held it may just have renamed it.
    struct stat status{};
    return fstat(file.get(), &status) != 0 || stamp_of(status) == stamp_of(path);
  });
  return file;
}

Descriptor open_in_place(const std::string& path) {
  Descriptor file(is_standard_output(path) ? dup(STDOUT_FILENO)
                                           : open(path.c_str(), O_WRONLY | O_CLOEXEC | O_APPEND));
  if (!file) fail_to_create(path);
  return file;
}

/// Gives `partial` the owner and the mode of the file that it will replace, if there is one. Only
/// some users and file systems can, and a result is not given up for that.
void inherit(const std::string& old, const std::string& partial, mode_t extra) {
  struct stat status{};
  if (stat(old.c_str(), &status) != 0) return;
  if (chown(partial.c_str(), status.st_uid, status.st_gid) != 0) {
    std::ignore = chown(partial.c_str(), static_cast<uid_t>(-1), status.st_gid);
  }
  chmod(partial.c_str(), (status.st_mode & ACCESSPERMS) | extra);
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

const char* write_cure(int error) {
  if (error == EPIPE) return "the program that reads it stopped early";
  if (error == EFBIG) return "raise ulimit -f, or write to a file system that takes larger files";
  if (error == ENOSPC || error == EDQUOT) return "free some space, or write elsewhere";
  return "check the drive, or write elsewhere";
}

std::string link_target(const std::string& path) {
  constexpr int kMostLinks = 40;
  std::filesystem::path target = path;
  for (int links = 0; links < kMostLinks; ++links) {
    std::error_code no_link;
    const auto next = std::filesystem::read_symlink(target, no_link);
    if (no_link) return target;
    target = target.parent_path() / next;
  }
  fail("{} is a link that leads in a circle; remove it", path);
}

std::string partial_of(const std::string& path) {
  return text("{}{}", link_target(path), kPartialSuffix);
}

bool is_standard_output(const std::string& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1" || path == "/proc/self/fd/1";
}

bool is_written_in_place(const std::string& path) {
  // Such a name may lead to a regular file, but a rename would replace the system's link.
  const bool descriptor = is_standard_output(path) || path == "/dev/stderr" ||
                          path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
  struct stat status{};
  return descriptor ||
         (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

bool is_plain_stream(const std::string& path) {
  return extension_of(path).empty() && is_written_in_place(path);
}

OutputFile::OutputFile(const std::string& path, std::size_t kept)
    : path_(path),
      working_path_(working_path_for(path)),
      descriptor_(seekable() ? open_partial(working_path_) : open_in_place(path)),
      size_(kept) {
  if (!seekable()) return;
  lock_ = Descriptor(fcntl(descriptor_.get(), F_DUPFD_CLOEXEC, 0));
  inherit(path_, working_path_, S_IRUSR | S_IWUSR);
  if (lseek(descriptor_.get(), 0, SEEK_END) > 0) held_.emplace();
}

void OutputFile::fail_to_write() const {
  const char* const cure = write_cure(errno);
  fail("cannot write {}: {}; {}", path_ == "-" ? "standard output" : working_path_, system_reason(),
       cure);
}

void OutputFile::append_later(std::string_view bytes) {
  if (!held_) return append({bytes});
  *held_ += bytes;
}

void OutputFile::begin() {
  if (!held_) return;
  if (!cut_to(descriptor_, static_cast<off_t>(size_))) fail_to_write();
  put({*std::exchange(held_, std::nullopt)});
}

void OutputFile::append(std::initializer_list<std::string_view> pieces) {
  begin();
  put(pieces);
}

void OutputFile::put(std::initializer_list<std::string_view> pieces) {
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
  begin();
  if (!descriptor_.close()) fail_to_write();
}

void OutputFile::set_aside() {
  close();
  if (seekable()) stamp_ = stamp_of(working_path_);
  lock_.close();
}

void OutputFile::check_untouched() const {
  if (!stamp_ || stamp_ == stamp_of(working_path_)) return;
  fail("another run has written {}; let it end, and run this one again", working_path_);
}

void OutputFile::commit() {
  close();
  if (!seekable()) return;
  inherit(path_, working_path_, 0);
  if (std::rename(working_path_.c_str(), link_target(path_).c_str()) != 0) {
    fail("cannot replace {}: {}; the result is in {}", path_, system_reason(), working_path_);
  }
  lock_.close();
}

NumberedFiles::NumberedFiles(std::string pattern, std::string item)
    : pattern_(std::move(pattern)), item_(std::move(item)) {}

void NumberedFiles::add(std::span<const std::int64_t> numbers,
                        std::initializer_list<std::string_view> pieces) {
  if (!files_.empty() && !is_numbered(pattern_)) {
    reject("{0} can hold one {1}, but there are more; put %d in the name for a file for each {1}",
           pattern_, item_);
  }
  const std::string path = numbered_path(pattern_, numbers);
  if (is_numbered(pattern_)) claim_number(path, numbers[0]);
  OutputFile& file = files_.emplace_back(path);
  file.append(pieces);
  if (is_numbered(pattern_)) return file.set_aside();
  file.close();
}

/// There can be more files than descriptors, so a run locks a byte of their folder for each number.
/// Runs that share a video out by its frames can so still write to one pattern. A folder takes only
/// shared locks, so the run then looks whether it is alone.
void NumberedFiles::claim_number(const std::string& path, std::int64_t number) {
  const std::string bare = numbered_path(pattern_, {});
  const std::string before(bare.begin(), std::ranges::mismatch(bare, path).in1);
  const std::size_t name = before.find_last_of('/') + 1;
  if (!folder_) {
    folder_ = Descriptor(open((before.substr(0, name) + '.').c_str(), O_RDONLY | O_CLOEXEC));
  }
  const auto family = static_cast<off_t>(std::hash<std::string>()(bare.substr(name)) >> 34);
  const auto locked = [&](int command, short type) {
    struct flock byte{
        .l_type = type, .l_whence = SEEK_SET, .l_start = (family << 32) + number, .l_len = 1};
    return fcntl(folder_.get(), command, &byte) == 0 && byte.l_type != F_UNLCK;
  };
  claim(path, [&] {
    if (!locked(F_OFD_SETLK, F_RDLCK) || !locked(F_OFD_GETLK, F_WRLCK)) return true;
    return locked(F_OFD_SETLK, F_UNLCK);
  });
}

void NumberedFiles::finish() const {
  if (files_.empty() && !is_numbered(pattern_)) {
    fail("there is no {} to write to {}; check the input, --start and --refs", item_, pattern_);
  }
  for (const OutputFile& file : files_) file.check_untouched();
}

void NumberedFiles::commit() {
  for (OutputFile& file : files_) file.commit();
}

}  // namespace mvfield::io
