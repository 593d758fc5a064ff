// How long a job might take, well enough to choose between a CPU and a GPU.
#pragma once

#include "kernels/backend.hpp"
#include "kernels/gpu/runtime.hpp"

namespace mvfield::detail {

/// Loading a driver, starting a context and allocating the first batches.
inline constexpr double kGpuStartSeconds = 0.4;

double seconds_per_pair_on_cpu(const kernels::Setup& setup, int threads);
double seconds_per_pair_on_gpu(const kernels::Setup& setup, const kernels::gpu::Gpu& gpu);

}  // namespace mvfield::detail
