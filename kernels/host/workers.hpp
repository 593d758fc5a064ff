// The threads of a host back end.
#pragma once

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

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

  template <class Work>
  void enter(const Work& work) {
    if (arena_) return arena_->execute(work);
    work();
  }

  /// Calls work(first, end) on parts of 0..count, none much smaller than `grain`.
  template <class Work>
  void spread(int count, int grain, const Work& work) {
    if (!arena_ || count <= grain) return work(0, count);
    arena_->execute([&] {
      tbb::parallel_for(
          tbb::blocked_range<int>(0, count, grain),
          [&](const tbb::blocked_range<int>& part) { work(part.begin(), part.end()); });
    });
  }

 private:
  int count_;
  std::optional<tbb::global_control> allowance_;
  std::optional<tbb::task_arena> arena_;
};

}  // namespace mvfield::kernels
