// Tells the build whether nvcc works with a host compiler and that compiler's standard library.
#include <cuda.h>

#include "kernels/cuda/isa.cuh"
#include "kernels/cuda/matrix_scan.hpp"
#include "kernels/gpu/device/bodies.hpp"

static_assert(CUDA_VERSION >= 12000);

__global__ void mvfield_trial(int* out) { *out = mvfield::kernels::cuda::Isa::thread(); }
