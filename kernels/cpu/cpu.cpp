#include "kernels/cpu/cpu.hpp"

#include "kernels/reference/reference.hpp"

namespace mvfield::kernels {

const HostKernels& cpu_kernels(Simd /*simd*/) {
  static const HostKernels portable = [] {
    HostKernels kernels = reference_kernels();
    kernels.backend = Backend::cpu;
    return kernels;
  }();
  return portable;
}

}  // namespace mvfield::kernels
