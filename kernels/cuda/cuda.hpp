#pragma once

#include "kernels/gpu/runtime.hpp"

namespace mvfield::kernels::cuda {

/// NVIDIA's GPUs. In a build without CUDA, there are none.
gpu::Vendor vendor();

}  // namespace mvfield::kernels::cuda
