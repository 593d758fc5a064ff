#pragma once

#include <cstddef>
#include <memory>

namespace mvfield::io {

/// Recycles large buffers, because fresh pages cost more than filling them does.
/// A buffer may be dropped on any thread, and may outlive its pool.
class BufferPool {
 public:
  BufferPool();

  /// The contents are unspecified.
  std::shared_ptr<std::byte> take(std::size_t bytes);

 private:
  struct Shelf;
  std::shared_ptr<Shelf> shelf_;
};

}  // namespace mvfield::io
