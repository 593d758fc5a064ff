#pragma once

#include "kernels/gpu/runtime.hpp"

namespace mvfield::kernels::hip {

/// AMD's GPUs. In a build without HIP, there are none.
gpu::Vendor vendor();

}  // namespace mvfield::kernels::hip
