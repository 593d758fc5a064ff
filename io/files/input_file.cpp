
#include "io/files/input_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "io/files/text.hpp"

namespace mvfield::io {
namespace {

constexpr std::size_t kChunkBytes = 1 << 16;
/// A pipe's usual 64 KiB costs a sleep and a wake-up fifty times in each 1080p frame.
constexpr int kPipeBytes = 1 << 20;
/// Below this, a copy is cheaper than a mapping.
constexpr std::size_t kLeastMappedBytes = 1 << 18;

Descriptor open_for_reading(const std::string& path) {
  if (path == "-" && isatty(STDIN_FILENO) != 0) {
    reject("standard input is a terminal; pipe a video in, or name a file");
  }
  Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail("cannot open {}: {}; check the path", path, system_reason());
  return file;
}

}  // namespace

InputFile::InputFile(const std::string& path) : path_(path), descriptor_(open_for_reading(path)) {
  struct stat status{};
  fstat(descriptor_.get(), &status);
  if (S_ISDIR(status.st_mode)) fail("{} is a folder; name a file", name());
  regular_ = S_ISREG(status.st_mode);
  if (regular_) fetched_ = static_cast<std::size_t>(lseek(descriptor_.get(), 0, SEEK_CUR));
  if (S_ISFIFO(status.st_mode)) fcntl(descriptor_.get(), F_SETPIPE_SZ, kPipeBytes);
}

std::optional<std::size_t> InputFile::remaining() const {
  struct stat status{};
  if (!regular_ || fstat(descriptor_.get(), &status) != 0) return std::nullopt;
  const auto size = static_cast<std::size_t>(status.st_size);
  return size - std::min(size, position());
}

void InputFile::seek(std::size_t offset) {
  peeked_.clear();
  fetched_ = offset;
}

std::size_t InputFile::fetch(std::span<std::byte> into) {
  std::size_t done = 0;
  while (done < into.size()) {
    const std::span rest = into.subspan(done);
    const ssize_t got =
        regular_ ? pread(descriptor_.get(), rest.data(), rest.size(), static_cast<off_t>(fetched_))
                 : ::read(descriptor_.get(), rest.data(), rest.size());
    if (got == 0) break;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) fail("cannot read {}: {}; check the file and its drive", name(), system_reason());
    done += static_cast<std::size_t>(got);
    fetched_ += static_cast<std::size_t>(got);
  }
  return done;
}

std::string_view InputFile::peek(std::size_t bytes) {
  // Growing by steps keeps the memory in proportion to what is really there.
  for (std::size_t had = peeked_.size(); had < bytes; had = peeked_.size()) {
    const std::size_t wanted = std::min(bytes, 2 * had + kChunkBytes);
    peeked_.resize(wanted);
    peeked_.resize(had + fetch(std::as_writable_bytes(std::span(peeked_)).subspan(had)));
    if (peeked_.size() < wanted) break;
  }
  return std::string_view(peeked_).substr(0, bytes);
}

bool InputFile::may_hold(std::size_t bytes) {
  if (const auto left = remaining()) return bytes <= *left;
  if (bytes > trusted_ && peek(bytes).size() == bytes) trusted_ = bytes;
  return bytes <= trusted_;
}

std::size_t InputFile::read(std::span<std::byte> into) {
  const std::size_t ready = std::min(into.size(), peeked_.size());
  std::memcpy(into.data(), peeked_.data(), ready);
  peeked_.erase(0, ready);
  if (ready > kChunkBytes) peeked_.shrink_to_fit();
  return ready + fetch(into.subspan(ready));
}

std::size_t InputFile::skip(std::size_t bytes) {
  std::size_t done = std::min(bytes, peeked_.size());
  peeked_.erase(0, done);
  if (done == bytes) return done;
  if (const auto left = remaining()) {
    const std::size_t step = std::min(bytes - done, *left);
    fetched_ += step;
    return done + step;
  }
  std::array<std::byte, kChunkBytes> bin;
  while (const std::size_t got = fetch(std::span(bin).first(std::min(bytes - done, bin.size())))) {
    done += got;
  }
  return done;
}

std::string InputFile::read_rest() {
  peek(SIZE_MAX);
  return std::exchange(peeked_, {});
}

std::shared_ptr<const std::byte> InputFile::map(std::size_t bytes) const {
  const std::size_t lead = position() % static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t length = lead + bytes;
  // Populating here spares the search a page fault for every few rows.
  void* const pages = mmap(nullptr, length, PROT_READ, MAP_SHARED | MAP_POPULATE, descriptor_.get(),
                           static_cast<off_t>(position() - lead));
  if (pages == MAP_FAILED) return nullptr;
  return {static_cast<const std::byte*>(pages) + lead,
          [pages, length](const std::byte* /*data*/) { munmap(pages, length); }};
}

std::shared_ptr<const std::byte> InputFile::take(std::size_t bytes, std::size_t alignment) {
  if (!may_hold(bytes)) return nullptr;
  if (regular_ && bytes >= kLeastMappedBytes && position() % alignment == 0) {
    if (auto mapped = map(bytes)) {
      skip(bytes);
      return mapped;
    }
  }
  auto copy = pool_.take(bytes);
  return read({copy.get(), bytes}) == bytes ? copy : nullptr;
}

}  // namespace mvfield::io
