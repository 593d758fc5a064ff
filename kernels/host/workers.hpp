// The threads of a host back end.
#pragma once

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <thread>
#include <tuple>
#include <vector>

#include "mvfield/error.hpp"

namespace mvfield::kernels {

/// Threads that run an arena's tasks until this goes. oneTBB starts each thread of its own from
/// another, where a failure would abort the program. These start here, where it can be thrown.
class Crew {
 public:
  Crew(tbb::task_arena& arena, int threads) {
    threads_.reserve(threads);
    try {
      while (std::ssize(threads_) < threads) threads_.emplace_back([&] { serve(arena); });
    } catch (const std::system_error& error) {
      dismiss();
      throw Error("cannot start thread " + std::to_string(threads_.size() + 2) + " of " +
                  std::to_string(threads + 1) + " (" + error.code().message() +
                  "); use fewer threads, or raise ulimit -u and -v");
    } catch (...) {
      dismiss();
      throw;
    }
  }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() { dismiss(); }

 private:
  /// A thread that waits for a group runs other tasks meanwhile, and sleeps when there are none.
  void serve(tbb::task_arena& arena) noexcept {
    try {
      arena.execute([&] { shift_.wait(); });
    } catch (...) {  // It has no memory to join with, and the others do its share.
    }
  }

  void dismiss() {
    end_of_shift_ = {};
    for (std::thread& thread : threads_) thread.join();
  }

  tbb::task_group shift_;
  tbb::task_handle end_of_shift_ = shift_.defer([] {});  ///< Never run, so the group never ends.
  std::vector<std::thread> threads_;
};

/// With one thread, oneTBB is never entered, so it starts none.
class Workers {
 public:
  explicit Workers(int threads) : count_(threads > 0 ? threads : tbb::info::default_concurrency()) {
    if (count_ == 1) return;
    arena_.emplace(count_, count_);  // Every place is kept from oneTBB's own threads.
    arena_->initialize();
    crew_ = std::make_unique<Crew>(*arena_, count_ - 1);
  }
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  /// A child of fork() has none of the threads, and must not wait for them.
  ~Workers() {
    if (getpid() != process_) std::ignore = crew_.release();
  }

  int count() const { return count_; }

  /// Counts the pairs that are queued or running.
  void add_pairs(int count) { pairs_ += count; }
  /// Threads that take a pair each need no barriers, so a pair is split only while some are spare.
  int threads_for_a_pair() const {
    const int pairs = std::max(pairs_.load(), 1);
    return (count_ + pairs - 1) / pairs;
  }

  template <class Work>
  void enter(const Work& work) {
    if (arena_) return arena_->execute(work);
    work();
  }

  /// Calls work(first, end) on parts of 0..count, none much smaller than `grain`.
  template <class Work>
  void spread(int count, int grain, const Work& work) {
    if (!arena_ || count <= grain) return work(0, count);
    const auto loop = [&] {
      tbb::parallel_for(
          tbb::blocked_range<int>(0, count, grain),
          [&](const tbb::blocked_range<int>& part) { work(part.begin(), part.end()); });
    };
    // A caller that finds the arena full hands its wait() to a thread inside. Without isolation,
    // that may be a thread in the middle of the very pair that is awaited, and it never returns.
    arena_->execute([&] { tbb::this_task_arena::isolate(loop); });
  }

 private:
  int count_;
  std::atomic<int> pairs_ = 0;
  pid_t process_ = getpid();
  std::optional<tbb::task_arena> arena_;
  std::unique_ptr<Crew> crew_;
};

}  // namespace mvfield::kernels
