// A GPU made of host memory and fibers, under the real pipeline.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <span>

#include "kernels/gpu/runtime.hpp"
#include "tests/kernels/gpu/fibers.hpp"
#include "tests/support/parity.hpp"

namespace mvfield::test {

struct HostKernel {
  void (*run)(kernels::gpu::Groups groups, const void* argument, Order order);
  std::size_t argument_bytes;
};

/// By kernels::gpu::Kernel.
using HostKernelTable = std::span<const HostKernel>;

/// With all the shortcuts, and a model of NVIDIA's tensor cores.
HostKernelTable wave32_kernels();
/// The same, with no sparse products.
HostKernelTable turing_kernels();
/// With no shortcuts.
HostKernelTable wave64_kernels();

/// What the runtimes of one test have done, and when they are to fail.
struct HostLog {
  std::map<kernels::gpu::Kernel, int> launches;
  std::size_t copied_bytes = 0;
  int allocations = 0;
  int live = 0;               ///< Allocations, streams and events.
  int calls = 0;              ///< Those that can fail.
  int failing_call = -1;      ///< Counted from 0.
  bool stays_failed = false;  ///< Every later call fails too.
};

/// Work runs as late as it may: only when the host waits for it, or for something that follows it.
/// So a dependency that the pipeline forgets gives a wrong field.
class HostRuntime final : public kernels::gpu::Runtime {
 public:
  using Stream = kernels::gpu::Stream;
  using Event = kernels::gpu::Event;

  HostRuntime(HostKernelTable kernels, Order order, HostLog* log = nullptr);

  const kernels::gpu::Gpu& gpu() const override { return gpu_; }
  bool has(kernels::gpu::Kernel shortcut) const override {
    return static_cast<std::size_t>(shortcut) < kernels_.size();
  }
  void* allocate(std::size_t bytes, Memory memory) override;
  void release(void* data, Memory memory) noexcept override;
  Stream make_stream(bool urgent) override;
  Event make_event() override;
  void destroy(Stream stream) noexcept override;
  void destroy(Event event) noexcept override;
  void record(Event event, Stream stream) override;
  void follow(Stream stream, Event event) override;
  void wait(Event event) override;
  void wait(Stream stream) override;
  void copy(void* to, const kernels::gpu::Rows& from, Stream stream) override;
  void launch(kernels::gpu::Kernel kernel, kernels::gpu::Groups groups, const void* argument,
              std::size_t bytes, Stream stream) override;

  /// No work is waiting.
  bool idle() const;

 private:
  struct Line {
    std::deque<std::function<void()>> waiting;
    std::size_t done = 0;

    std::size_t end() const { return done + waiting.size(); }
    void run_to(std::size_t end);
  };
  /// A place in a line.
  struct Mark {
    Line* line = nullptr;
    std::size_t end = 0;
  };

  std::unique_lock<std::mutex> enter();
  Line& line_of(Stream stream);

  HostKernelTable kernels_;
  Order order_;
  HostLog own_log_;
  HostLog& log_;
  kernels::gpu::Gpu gpu_{{Backend::cuda, 0, true, "fibers", "host", {}}, 1, 1};
  std::mutex mutex_;
  std::map<Stream, Line> lines_;  ///< Any address names a stream.
  std::deque<Mark> handles_;
};

EstimatorMaker on_fibers(HostKernelTable kernels, Order order, HostLog* log = nullptr,
                         const Execution& execution = {.threads = 1});

}  // namespace mvfield::test
