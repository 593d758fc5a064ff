#pragma once

#include "kernels/host/kernels.hpp"

namespace mvfield::kernels {

/// Plain scalar code. With the rules in search/, it is the specification of every other back end.
std::unique_ptr<const HostKernels> reference_kernels();

}  // namespace mvfield::kernels
