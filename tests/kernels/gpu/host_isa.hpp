// The kernels' instruction set, on fibers.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>

#include "kernels/gpu/device/bodies.hpp"
#include "tests/kernels/gpu/host_runtime.hpp"

namespace mvfield::test {

/// `Isa` derives from this, and may hide some of it with models of a vendor's instructions.
template <class Isa, int kLanes>
struct FiberIsa : kernels::gpu::Portable<Isa> {
  using Word = kernels::gpu::Word;
  using Wide = kernels::gpu::Wide;
  static constexpr int kWave = kLanes;

  static int thread() { return fiber::thread(); }
  static int group_x() { return fiber::workgroup().x; }
  static int group_y() { return fiber::workgroup().y; }
  static int group_z() { return fiber::workgroup().z; }
  static void sync_wave() { fiber::exchange(0); }
  static void sync_group() { fiber::sync_group(); }

  template <class T>
  static T load(const T* from) {
    return *from;
  }
  static void atomic_add(Wide* to, Wide value) { *to += value; }
  static void atomic_min(Wide* to, Wide value) { *to = std::min(*to, value); }

  static Word shuffle(Word word, int lane) {
    return static_cast<Word>(fiber::exchange(word)[lane]);
  }
  static Wide ballot(bool condition) {
    const Wide* all = fiber::exchange(condition ? 1 : 0);
    Wide bits = 0;
    for (int lane = 0; lane < kWave; ++lane) bits |= all[lane] << lane;
    return bits;
  }
  static Word wave_min(Word word) {
    const Wide* all = fiber::exchange(word);
    return static_cast<Word>(*std::min_element(all, all + kWave));
  }

  static Word funnel(Word low, Word high, int bits) {
    return static_cast<Word>(kernels::gpu::wide_of(high, low) >> (bits & 31));
  }
  static Word sad(Word a, Word b, Word sum) {
    for (int bit = 0; bit < 32; bit += 8) {
      sum += std::abs(static_cast<int>(a >> bit & 0xff) - static_cast<int>(b >> bit & 0xff));
    }
    return sum;
  }
};

/// Shared memory starts as rubbish, as it does on a device.
template <class Isa, class Body, int kThreads>
void run_on_fibers(kernels::gpu::Groups groups, const void* argument, Order order) {
  const auto& launch = *static_cast<const typename Body::Launch*>(argument);
  const auto shared = std::make_unique<typename Body::Shared>();
  const std::function<void()> body = [&] { Body::run(launch, *shared); };
  const int threads = kThreads == kernels::gpu::kOneWave ? Isa::kWave : kThreads;
  int wave = Isa::kWave;
  if constexpr (requires { typename Body::Isa; }) wave = Body::Isa::kWave;
  const int count = groups.x * groups.y * groups.z;
  for (int turn = 0; turn < count; ++turn) {
    const int i = order == Order::ascending ? turn : count - 1 - turn;
    std::memset(static_cast<void*>(shared.get()), 0xa5, sizeof(*shared));
    run_workgroup(
        {threads, wave, order, i % groups.x, i / groups.x % groups.y, i / groups.x / groups.y},
        body);
  }
}

template <class Isa, class Body, int kThreads>
constexpr HostKernel host_kernel() {
  return {run_on_fibers<Isa, Body, kThreads>, sizeof(typename Body::Launch)};
}

/// The kernels of kernels.inc.
template <class Isa>
HostKernelTable compile_for_host() {
  using namespace kernels::gpu;  // NOLINT(google-build-using-namespace): kernels.inc needs it.
  static constexpr HostKernel kTable[] = {
#define MVFIELD_KERNEL(name, threads, ...) host_kernel<Isa, __VA_ARGS__, threads>(),
#include "kernels/gpu/kernels.inc"
#undef MVFIELD_KERNEL
  };
  return kTable;
}

}  // namespace mvfield::test
