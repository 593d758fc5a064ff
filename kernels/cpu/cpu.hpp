#pragma once

#include "kernels/host/host_kernels.hpp"

namespace mvfield::kernels {

/// Throws BackendError if the processor lacks a named instruction set.
const HostKernels& cpu_kernels(Simd simd);

}  // namespace mvfield::kernels
