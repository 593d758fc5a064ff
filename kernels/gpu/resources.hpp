// Owners of what a Runtime makes. The runtime outlives them.
#pragma once

#include <exception>
#include <utility>

#include "kernels/gpu/runtime.hpp"

namespace mvfield::kernels::gpu {

template <class Handle>
class Owned {
 public:
  Owned(Runtime& runtime, Handle handle) : runtime_(runtime), handle_(handle) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { runtime_.destroy(handle_); }

  operator Handle() const { return handle_; }  // NOLINT(google-explicit-constructor)

 private:
  Runtime& runtime_;
  Handle handle_;
};

struct OwnedStream : Owned<Stream> {
  explicit OwnedStream(Runtime& runtime, bool urgent = false)
      : Owned(runtime, runtime.make_stream(urgent)) {}
};

struct OwnedEvent : Owned<Event> {
  explicit OwnedEvent(Runtime& runtime) : Owned(runtime, runtime.make_event()) {}
};

/// Memory that is allocated when it is first needed.
class Storage {
 public:
  Storage(Runtime& runtime, Memory memory) : runtime_(runtime), memory_(memory) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() { release(); }

  std::byte* data() const { return data_; }

  /// What it held is lost if it has to grow.
  std::byte* reserve(std::size_t bytes) {
    if (bytes <= capacity_) return data_;
    release();
    data_ = static_cast<std::byte*>(runtime_.allocate(bytes, memory_));
    capacity_ = bytes;
    return data_;
  }

 private:
  void release() noexcept {
    if (data_ != nullptr) runtime_.release(std::exchange(data_, nullptr), memory_);
    capacity_ = 0;
  }

  Runtime& runtime_;
  Memory memory_;
  std::byte* data_ = nullptr;
  std::size_t capacity_ = 0;
};

/// Launches kernels on a stream.
struct Queue {
  Runtime& runtime;
  Stream stream;

  template <class Launch>
  void launch(Kernel kernel, Groups groups, const Launch& argument) const {
    static_assert(sizeof(Launch) <= 4096, "not every driver takes more");
    if (groups.x <= 0 || groups.y <= 0 || groups.z <= 0) return;
    runtime.launch(kernel, groups, &argument, sizeof(Launch), stream);
  }

  /// Work that is queued here from now on starts after all that is on `other`.
  void follow(Stream other, Event spare) const {
    runtime.record(spare, other);
    runtime.follow(stream, spare);
  }
};

/// For cleaning up, where an error has been reported already or has no one to hear it.
template <class Handle>
void wait_quietly(Runtime& runtime, Handle handle) noexcept {
  try {
    runtime.wait(handle);
  } catch (const std::exception&) {
  }
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace mvfield::kernels::gpu
