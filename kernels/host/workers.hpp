// The threads of a host back end.
#pragma once

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <optional>

namespace mvfield::kernels {

/// With one thread, oneTBB is never entered, so it starts none.
class Workers {
 public:
  explicit Workers(int threads) : count_(threads > 0 ? threads : tbb::info::default_concurrency()) {
    if (count_ == 1) return;
    // oneTBB would quietly give no more threads than there are cores.
    if (count_ > tbb::info::default_concurrency()) {
      allowance_.emplace(tbb::global_control::max_allowed_parallelism, count_);
    }
    arena_.emplace(count_);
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
  std::optional<tbb::global_control> allowance_;
  std::optional<tbb::task_arena> arena_;
};

}  // namespace mvfield::kernels
