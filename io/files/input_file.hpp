#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/files/buffer_pool.hpp"
#include "io/files/descriptor.hpp"

namespace mvfield::io {

/// A file or a pipe, read from front to back. Each call gives fewer bytes than asked only at the
/// end.
class InputFile {
 public:
  /// "-" is standard input.
  explicit InputFile(const std::string& path);

  const std::string& path() const { return path_; }
  /// What to call it in a message.
  std::string name() const { return path_ == "-" ? "standard input" : path_; }
  /// The bytes left, or nothing for a pipe.
  std::optional<std::size_t> remaining() const;
  /// The offset of the next byte.
  std::size_t position() const { return fetched_ - peeked_.size(); }
  /// Not for a pipe.
  void seek(std::size_t offset);

  /// The next bytes, which stay unread. The view lasts until the next call.
  std::string_view peek(std::size_t bytes);
  /// Whether it is safe to allocate for the next bytes: there are that many, or they are few.
  bool may_hold(std::size_t bytes);
  std::size_t read(std::span<std::byte> into);
  std::size_t skip(std::size_t bytes);
  std::string read_rest();

  /// The next bytes at a multiple of `alignment`, or null if there are too few. A file's are mapped
  /// and not copied, and leave the process's memory when the pointer is dropped.
  std::shared_ptr<const std::byte> take(std::size_t bytes, std::size_t alignment);

 private:
  std::size_t fetch(std::span<std::byte> into);
  std::shared_ptr<const std::byte> map(std::size_t bytes) const;

  std::string path_;
  Descriptor descriptor_;
  bool regular_ = false;
  std::size_t fetched_ = 0;        ///< The offset in the file of the byte after `peeked_`.
  std::size_t trusted_ = 1 << 24;  ///< A size that a pipe need not prove.
  std::string peeked_;
  BufferPool pool_;
};

}  // namespace mvfield::io
