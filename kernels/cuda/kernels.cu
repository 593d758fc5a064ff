// The entry points. This file becomes a fat binary, which the library embeds.
#include "kernels/cuda/isa.cuh"
#include "kernels/cuda/matrix_scan.hpp"
#include "kernels/gpu/device/bodies.hpp"

using namespace mvfield::kernels::gpu;
using mvfield::kernels::cuda::Isa;

// These hold no more than 16 workgroups in a multiprocessor.
#if __CUDA_ARCH__ == 750 || __CUDA_ARCH__ == 860 || __CUDA_ARCH__ == 870
constexpr int kManyResident = 16;
#else
constexpr int kManyResident = 24;
#endif

/// How many workgroups should fit a multiprocessor, which caps their registers.
template <class Body>
constexpr int kResident = 0;
template <class Scorer, bool kWindows>
constexpr int kResident<Steps<Scorer, false, kWindows>> = 16;
template <class Scorer>
constexpr int kResident<Steps<Scorer, true>> = Scorer::Isa::kAbreast == 1 ? kManyResident : 16;
template <>
constexpr int kResident<Steps<PackedScorer<Isa, Byte, 16, Metrics::sad, Terms::all>, true>> =
    mvfield::search::least(kManyResident, 20);
template <class Scorer>
constexpr int kResident<Scan<Scorer>> = 16;
template <class Scorer>
constexpr int kResident<Join<Scorer>> = 16;
template <int kWidth, int kHeight>
constexpr int kResident<ColumnScan<Isa, kWidth, kHeight>> = kWidth == 8 ? 4 : 2;
template <>
constexpr int kResident<TreeScan<Isa>> = 2;
template <int kHeight>
constexpr int kResident<TabulateEnergies<Isa, kHeight>> = 1;
template <>
constexpr int kResident<MatrixScan<Isa>> = 4;

#define MVFIELD_KERNEL(name, threads, ...)                                                 \
  extern "C" __global__ void __launch_bounds__(threads == kOneWave ? Isa::kWave : threads, \
                                               kResident<__VA_ARGS__>)                     \
      mvfield_##name(const __grid_constant__ __VA_ARGS__::Launch launch) {                 \
    __shared__ __VA_ARGS__::Shared shared;                                                 \
    __VA_ARGS__::run(launch, shared);                                                      \
  }
#include "kernels/gpu/kernels.inc"
#include "kernels/gpu/shortcuts.inc"
