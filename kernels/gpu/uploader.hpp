// Takes rows from host memory to the device, on a stream of its own.
#pragma once

#include <deque>
#include <mutex>

#include "kernels/gpu/resources.hpp"
#include "kernels/host/workers.hpp"

namespace mvfield::kernels::gpu {

/// A driver stages pageable memory with one thread, at a sixth of what the bus can carry. Here
/// several threads fill a ring of pinned buffers while the device drains it.
class Uploader {
 public:
  Uploader(Runtime& runtime, Workers& workers);

  Stream stream() const { return stream_; }

  /// Packs `rows` rows of `row_bytes` at `to`. Returns whether the device will read `from` later.
  bool upload(std::byte* to, PlaneView from, std::size_t row_bytes, int rows, Memory memory);

 private:
  struct Slot {
    explicit Slot(Runtime& runtime) : memory(runtime, Memory::pinned), drained(runtime) {}

    Storage memory;
    OwnedEvent drained;
  };

  void stage(std::byte* to, PlaneView from, std::size_t row_bytes, int rows);

  Runtime& runtime_;
  OwnedStream stream_;
  Workers& workers_;
  std::mutex mutex_;
  std::deque<Slot> ring_;
  std::size_t next_ = 0;
};

}  // namespace mvfield::kernels::gpu
