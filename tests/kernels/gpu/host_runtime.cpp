#include "tests/kernels/gpu/host_runtime.hpp"

#include <algorithm>
#include <cstring>
#include <new>
#include <stdexcept>

#include "kernels/gpu/executor.hpp"
#include "mvfield/error.hpp"

namespace mvfield::test {
namespace {

constexpr std::align_val_t kAlignment{256};

}  // namespace

HostRuntime::HostRuntime(HostKernelTable kernels, Order order, HostLog* log)
    : kernels_(kernels), order_(order), log_(log != nullptr ? *log : own_log_) {}

void HostRuntime::Line::run_to(std::size_t end) {
  while (done < end) {
    const std::function<void()> work = std::move(waiting.front());
    waiting.pop_front();
    ++done;
    work();
  }
}

std::unique_lock<std::mutex> HostRuntime::enter() {
  std::unique_lock lock(mutex_);
  const int call = log_.calls++;
  if (call == log_.failing_call || (log_.stays_failed && call > log_.failing_call)) {
    throw BackendError("the device failed, as it was told to; use the cpu back end");
  }
  return lock;
}

HostRuntime::Line& HostRuntime::line_of(Stream stream) { return lines_[stream]; }

void* HostRuntime::allocate(std::size_t bytes, Memory /*memory*/) {
  const auto lock = enter();
  ++log_.allocations;
  ++log_.live;
  return std::memset(::operator new(bytes, kAlignment), 0x5a, bytes);
}

void HostRuntime::release(void* data, Memory /*memory*/) noexcept {
  const std::lock_guard lock(mutex_);
  for (auto& [stream, line] : lines_) line.run_to(line.end());
  --log_.live;
  ::operator delete(data, kAlignment);
}

HostRuntime::Stream HostRuntime::make_stream(bool /*urgent*/) {
  return reinterpret_cast<Stream>(make_event());
}

HostRuntime::Event HostRuntime::make_event() {
  const auto lock = enter();
  ++log_.live;
  return reinterpret_cast<Event>(&handles_.emplace_back());
}

void HostRuntime::destroy(Stream stream) noexcept { destroy(reinterpret_cast<Event>(stream)); }

void HostRuntime::destroy(Event /*event*/) noexcept {
  const std::lock_guard lock(mutex_);
  --log_.live;
}

void HostRuntime::record(Event event, Stream stream) {
  const auto lock = enter();
  *reinterpret_cast<Mark*>(event) = {&line_of(stream), line_of(stream).end()};
}

void HostRuntime::follow(Stream stream, Event event) {
  const auto lock = enter();
  const Mark mark = *reinterpret_cast<Mark*>(event);
  if (mark.line == nullptr) return;
  line_of(stream).waiting.emplace_back([mark] { mark.line->run_to(mark.end); });
}

// A device reports a failure when the work is over, so these two run it first.
void HostRuntime::wait(Event event) {
  {
    const std::lock_guard lock(mutex_);
    const Mark mark = *reinterpret_cast<Mark*>(event);
    if (mark.line != nullptr) mark.line->run_to(mark.end);
  }
  enter();
}

void HostRuntime::wait(Stream stream) {
  {
    const std::lock_guard lock(mutex_);
    line_of(stream).run_to(line_of(stream).end());
  }
  enter();
}

void HostRuntime::copy(void* to, const kernels::gpu::Rows& from, Stream stream) {
  const auto lock = enter();
  log_.copied_bytes += from.bytes * from.count;
  line_of(stream).waiting.emplace_back([to, from] {
    for (std::size_t row = 0; row < from.count; ++row) {
      std::memcpy(static_cast<std::byte*>(to) + row * from.bytes,
                  static_cast<const std::byte*>(from.data) + row * from.stride, from.bytes);
    }
  });
}

void HostRuntime::launch(kernels::gpu::Kernel kernel, kernels::gpu::Groups groups,
                         const void* argument, std::size_t bytes, Stream stream) {
  const auto lock = enter();
  const HostKernel& entry = kernels_[static_cast<std::size_t>(kernel)];
  if (bytes != entry.argument_bytes) throw std::logic_error("a kernel got another's argument");
  ++log_.launches[kernel];
  const auto* first = static_cast<const std::byte*>(argument);
  line_of(stream).waiting.emplace_back(
      [entry, groups, order = order_, copy = std::vector(first, first + bytes)] {
        entry.run(groups, copy.data(), order);
      });
}

bool HostRuntime::idle() const {
  return std::ranges::all_of(lines_, [](const auto& line) { return line.second.waiting.empty(); });
}

EstimatorMaker on_fibers(HostKernelTable kernels, Order order, HostLog* log,
                         const Execution& execution) {
  const auto make = [=](const kernels::Setup& setup) {
    return kernels::gpu::make_executor(setup, std::make_unique<HostRuntime>(kernels, order, log));
  };
  return over(make, execution);
}

}  // namespace mvfield::test
