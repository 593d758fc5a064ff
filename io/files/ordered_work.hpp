// Work that runs in parallel, and ends in order.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace mvfield::io {

/// `threads`, or for 0 the cores that this process may use.
int thread_count(int threads);

/// The last step of some work, such as writing what it has encoded.
using Ending = std::function<void()>;

/// One thread at a time may call it.
class OrderedWork {
 public:
  explicit OrderedWork(int threads) : most_threads_(thread_count(threads)) {}
  OrderedWork(const OrderedWork&) = delete;
  OrderedWork& operator=(const OrderedWork&) = delete;
  /// Still ends what it was given, so that a partial file holds every finished frame.
  ~OrderedWork() { join(); }

  /// Waits until a thread is free for the work. The endings run one at a time, in the order of
  /// these calls, up to the first failure. Both functions throw that.
  void add(std::function<Ending()> work);
  void finish();

 private:
  void serve();
  void run(const std::function<Ending()>& work, std::int64_t turn);
  void join();

  int most_threads_;
  std::mutex mutex_;
  std::condition_variable offered_;
  std::condition_variable taken_;
  std::condition_variable ended_one_;
  std::function<Ending()> waiting_;
  std::int64_t added_ = 0;
  std::int64_t ended_ = 0;
  bool closed_ = false;
  std::exception_ptr failure_;
  std::vector<std::thread> threads_;
};

}  // namespace mvfield::io
