// The entry points. This file becomes a fat binary, which the library embeds.
#include "kernels/cuda/isa.cuh"
#include "kernels/gpu/device/bodies.hpp"

using namespace mvfield::kernels::gpu;
using mvfield::kernels::cuda::Isa;

#define MVFIELD_KERNEL(name, threads, ...)                                         \
  extern "C" __global__ void __launch_bounds__(threads == kOneWave ? 32 : threads) \
      mvfield_##name(const __grid_constant__ __VA_ARGS__::Launch launch) {         \
    __shared__ __VA_ARGS__::Shared shared;                                         \
    __VA_ARGS__::run(launch, shared);                                              \
  }
#include "kernels/gpu/kernels.inc"
