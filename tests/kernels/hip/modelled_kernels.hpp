#pragma once

#include "tests/kernels/gpu/host_runtime.hpp"

namespace mvfield::test {

/// The HIP kernels on fibers, with models of AMD's instructions. `wave` is 32 or 64.
HostKernelTable modelled_kernels(int wave);

}  // namespace mvfield::test
