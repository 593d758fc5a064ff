#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>

namespace mvfield::cli {

/// A bounded queue from one thread to another. Either may close it, with the reason why.
template <typename T>
class Channel {
 public:
  explicit Channel(std::size_t capacity) : capacity_(capacity) {}

  /// Waits for room. Once the channel is closed it gives false, or throws the reason.
  bool push(T item) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || items_.size() < capacity_; });
    if (closed_) {
      rethrow_reason();
      return false;
    }
    items_.push_back(std::move(item));
    lock.unlock();
    changed_.notify_one();
    return true;
  }

  /// Waits for an item. After the last of a closed channel it gives nothing, or throws the reason.
  std::optional<T> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || !items_.empty(); });
    if (items_.empty()) {
      rethrow_reason();
      return std::nullopt;
    }
    std::optional<T> item = std::move(items_.front());
    items_.pop_front();
    // Waking the producer for half a queue at a time saves most of the context switches.
    const bool wake = items_.size() <= capacity_ / 2;
    lock.unlock();
    if (wake) changed_.notify_one();
    return item;
  }

  void close(const std::exception_ptr& reason = nullptr) {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    if (reason) reason_ = reason;
    changed_.notify_all();
  }

  /// Call it on the closing thread, or after joining that.
  void rethrow_reason() const {
    if (reason_) std::rethrow_exception(reason_);
  }

 private:
  std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<T> items_;
  bool closed_ = false;
  std::exception_ptr reason_;
};

}  // namespace mvfield::cli
