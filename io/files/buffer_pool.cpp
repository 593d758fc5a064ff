
#include "io/files/buffer_pool.hpp"

#include <mutex>
#include <new>
#include <vector>

namespace mvfield::io {

/// Holds idle buffers of the size that was last asked for.
struct BufferPool::Shelf {
  static constexpr std::align_val_t kCacheLine{64};
  struct Release {
    void operator()(std::byte* buffer) const { ::operator delete(buffer, kCacheLine); }
  };
  using Storage = std::unique_ptr<std::byte, Release>;

  std::mutex mutex;
  std::size_t bytes = 0;
  std::size_t lent = 0;
  std::vector<Storage> idle;

  Storage take(std::size_t wanted) {
    const std::scoped_lock lock(mutex);
    if (wanted != bytes) idle.clear();
    bytes = wanted;
    idle.reserve(++lent + idle.size());  // A buffer comes back in a destructor, which cannot fail.
    if (idle.empty()) return Storage(static_cast<std::byte*>(::operator new(bytes, kCacheLine)));
    Storage buffer = std::move(idle.back());
    idle.pop_back();
    return buffer;
  }

  void put(Storage buffer, std::size_t size) {
    const std::scoped_lock lock(mutex);
    --lent;
    if (size == bytes) idle.push_back(std::move(buffer));
  }
};

BufferPool::BufferPool() : shelf_(std::make_shared<Shelf>()) {}

std::shared_ptr<std::byte> BufferPool::take(std::size_t bytes) {
  return {shelf_->take(bytes).release(), [shelf = shelf_, bytes](std::byte* buffer) {
            shelf->put(Shelf::Storage(buffer), bytes);
          }};
}

}  // namespace mvfield::io
