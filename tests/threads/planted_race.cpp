// Two of oneTBB's tasks write one variable. ThreadSanitizer must report it, or its silence about
// the library would mean nothing.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <thread>

int main() {
  const tbb::global_control allowance(tbb::global_control::max_allowed_parallelism, 2);
  int unguarded = 0;
  // Relaxed, it puts the writes in order and on two threads, yet synchronises nothing.
  std::atomic<int> turn = 0;
  const auto await = [&](int wanted) {
    while (turn.load(std::memory_order_relaxed) != wanted) std::this_thread::yield();
  };
  tbb::task_arena(2).execute([&] {
    tbb::parallel_for(0, 2, [&](int task) {
      await(task);
      ++unguarded;
      turn.store(task + 1, std::memory_order_relaxed);
      await(2);
    });
  });
  return unguarded == 2 ? 0 : 1;
}
