// Which back ends there are, which one runs, and the fallback from a GPU to the CPU.
#pragma once

#include <span>

#include "kernels/backend.hpp"
#include "kernels/gpu/runtime.hpp"

namespace mvfield::detail {

struct ChosenBackend {
  std::unique_ptr<kernels::Executor> executor;
  std::string reason;  ///< Empty if the caller named it.
  std::string warning{};
};

ChosenBackend choose_backend(const kernels::Setup& setup);
/// As if these were all the makers of GPUs.
ChosenBackend choose_backend(const kernels::Setup& setup,
                             std::span<const kernels::gpu::Vendor> vendors);

/// Loading a driver, starting a context and allocating the first batches.
inline constexpr double kGpuStartSeconds = 0.4;

double seconds_per_pair_on_cpu(const kernels::Setup& setup, int threads);
double seconds_per_pair_on_gpu(const kernels::Setup& setup, const kernels::gpu::Gpu& gpu);

/// Uses `gpu` until it throws BackendError, and from then on `cpu`, which also redoes the work that
/// was lost. A caller who has used device memory gets the error instead, as a CPU cannot read that.
std::unique_ptr<kernels::Executor> with_fallback(std::unique_ptr<kernels::Executor> gpu,
                                                 std::unique_ptr<kernels::Executor> cpu,
                                                 Log log = {});

/// BackendInfo::warning, for a GPU of that name.
std::string fallback_warning(std::string_view gpu, const std::exception& error);

}  // namespace mvfield::detail
