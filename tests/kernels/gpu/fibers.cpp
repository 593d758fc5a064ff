#include "tests/kernels/gpu/fibers.hpp"

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <stdexcept>
#include <vector>

namespace mvfield::test {
namespace {

namespace context = boost::context;

constexpr int kMostThreads = 256;
constexpr std::size_t kStackBytes = 256 << 10;

enum class Stop : std::uint8_t { wave, group, end };

/// Its fibers live on from one workgroup to the next, because making one costs system calls.
class Scheduler {
 public:
  Scheduler() = default;
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() {
    body_ = nullptr;
    for (context::fiber& fiber : fibers_) fiber = std::move(fiber).resume();
  }

  void run(const Workgroup& next, const std::function<void()>& body) {
    while (static_cast<int>(fibers_.size()) < next.threads) add_fiber();
    workgroup = next;
    body_ = &body;
    const auto run_wave = [&](int wave) { return this->run_wave(wave); };
    try {
      while (all_stop_alike(workgroup.threads / workgroup.wave, run_wave) != Stop::end) {
      }
    } catch (...) {
      fibers_.clear();
      throw;
    }
  }

  void stop(Stop why) {
    stop_ = why;
    context::fiber& back = backs_[thread];
    back = std::move(back).resume();
  }

  /// Two sets take turns, as one lane may be an exchange ahead of the next.
  const std::uint64_t* exchange(std::uint64_t value) {
    std::array<std::uint64_t, kMostThreads>& values = values_[turn_];
    values[thread] = value;
    stop(Stop::wave);
    return &values[thread & -workgroup.wave];
  }

  Workgroup workgroup;
  int thread = 0;

 private:
  void add_fiber() {
    fibers_.emplace_back(std::allocator_arg, context::protected_fixedsize_stack(kStackBytes),
                         [this, index = fibers_.size()](context::fiber&& back) {
                           backs_[index] = std::move(back);
                           while (body_ != nullptr) {
                             (*body_)();
                             stop(Stop::end);
                           }
                           return std::move(backs_[index]);
                         });
  }

  template <class Run>
  Stop all_stop_alike(int count, const Run& run) const {
    const bool ascending = workgroup.order == Order::ascending;
    const Stop first = run(ascending ? 0 : count - 1);
    for (int i = 1; i < count; ++i) {
      if (run(ascending ? i : count - 1 - i) == first) continue;
      throw std::logic_error("some threads wait at a barrier that the others do not reach");
    }
    return first;
  }

  Stop run_wave(int wave) {
    const auto run_lane = [&](int lane) {
      thread = wave * workgroup.wave + lane;
      context::fiber& fiber = fibers_[thread];
      fiber = std::move(fiber).resume();
      return stop_;
    };
    for (;; turn_ ^= 1) {
      const Stop why = all_stop_alike(workgroup.wave, run_lane);
      if (why != Stop::wave) return why;
    }
  }

  const std::function<void()>* body_ = nullptr;
  Stop stop_ = Stop::end;
  int turn_ = 0;
  std::array<std::array<std::uint64_t, kMostThreads>, 2> values_{};
  std::array<context::fiber, kMostThreads> backs_;
  std::vector<context::fiber> fibers_;
};

thread_local Scheduler* running = nullptr;

}  // namespace

void run_workgroup(const Workgroup& workgroup, const std::function<void()>& body) {
  thread_local Scheduler scheduler;
  running = &scheduler;
  scheduler.run(workgroup, body);
}

const Workgroup& fiber::workgroup() { return running->workgroup; }

int fiber::thread() { return running->thread; }

void fiber::sync_group() { running->stop(Stop::group); }

const std::uint64_t* fiber::exchange(std::uint64_t value) { return running->exchange(value); }

}  // namespace mvfield::test
