#include "io/files/ordered_work.hpp"

#include <sched.h>

#include <utility>

namespace mvfield::io {

int thread_count(int threads) {
  if (threads > 0) return threads;
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void OrderedWork::add(std::function<Ending()> work) {
  std::unique_lock lock(mutex_);
  taken_.wait(lock, [&] { return !waiting_; });
  if (failure_) std::rethrow_exception(failure_);
  const bool all_busy = added_ - ended_ >= std::ssize(threads_);
  if (all_busy && std::ssize(threads_) < most_threads_) threads_.emplace_back([this] { serve(); });
  waiting_ = std::move(work);
  ++added_;
  offered_.notify_one();
}

void OrderedWork::finish() {
  join();
  if (failure_) std::rethrow_exception(failure_);
}

void OrderedWork::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    offered_.wait(lock, [&] { return waiting_ || closed_; });
    if (!waiting_) return;
    const std::function<Ending()> work = std::exchange(waiting_, nullptr);
    const std::int64_t turn = added_ - 1;
    lock.unlock();
    taken_.notify_one();
    run(work, turn);
  }
}

void OrderedWork::run(const std::function<Ending()>& work, std::int64_t turn) {
  std::exception_ptr failure;
  const auto attempt = [&](const auto& step) {
    try {
      if (!failure) step();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  Ending ending;
  attempt([&] { ending = work(); });
  std::unique_lock lock(mutex_);
  ended_one_.wait(lock, [&] { return ended_ == turn; });
  if (failure_) failure = failure_;
  lock.unlock();
  attempt(ending);
  lock.lock();
  failure_ = failure;
  ++ended_;
  ended_one_.notify_all();
}

void OrderedWork::join() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  lock.unlock();
  offered_.notify_all();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

}  // namespace mvfield::io
