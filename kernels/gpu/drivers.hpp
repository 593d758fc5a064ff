// What the vendors' Runtimes have in common, each over a driver of its own.
#pragma once

#include <array>
#include <atomic>

#include "kernels/gpu/runtime.hpp"
#include "mvfield/error.hpp"
#include "mvfield/options.hpp"

namespace mvfield::kernels::gpu {

/// A driver loads a kernel when it is first asked for, and most plans use few of them.
template <class Function>
class EntryPoints {
 public:
  /// `load` takes the kernel's symbol.
  template <class Load>
  Function find(Kernel kernel, const Load& load) {
    const auto index = static_cast<std::size_t>(kernel);
    const Function found = functions_[index];
    return found != nullptr ? found : functions_[index] = load(kKernels[index].symbol);
  }

 private:
  std::array<std::atomic<Function>, std::size(kKernels)> functions_{};
};

inline int threads_of(Kernel kernel, int wave) {
  const int listed = kKernels[static_cast<std::size_t>(kernel)].threads;
  return listed == kOneWave ? wave : listed;
}

/// `what` follows "could not", and `cause` is in the driver's words.
inline BackendError driver_error(Backend backend, const char* what, const std::string& cause,
                                 bool out_of_memory) {
  const char* cure = out_of_memory ? "keep fewer frames and pairs in flight"
                                   : "check the device and any device pointers";
  return BackendError{std::string(name_of(backend)) + " could not " + what + ": " + cause + "; " +
                      cure + ", or use the cpu back end"};
}

/// The two forms of Vendor::gpus().
inline std::vector<Gpu> no_gpus(Backend backend, std::string problem) {
  return {{{.backend = backend, .problem = std::move(problem)}}};
}
inline std::vector<Gpu> describe_gpus(int count, Gpu (*describe)(int index)) {
  std::vector<Gpu> gpus(count);
  for (int index = 0; index < count; ++index) gpus[index] = describe(index);
  return gpus;
}

/// Vendor::open().
template <class VendorsRuntime>
std::unique_ptr<Runtime> open_as(const Gpu& gpu) {
  return std::make_unique<VendorsRuntime>(gpu);
}

}  // namespace mvfield::kernels::gpu
