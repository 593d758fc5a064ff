// The entry points. This file becomes a fat binary, which the library embeds.
#include "kernels/cuda/isa.cuh"
#include "kernels/cuda/matrix_scan.hpp"
#include "kernels/gpu/device/bodies.hpp"

using namespace mvfield::kernels::gpu;
using mvfield::kernels::cuda::Isa;

#ifndef STEPS
#define STEPS 16
#endif
#ifndef COLS
#define COLS 2
#endif
#ifndef MAT
#define MAT 3
#endif
/// How many workgroups should fit a multiprocessor, which caps their registers.
template <class Body>
constexpr int kResident = 0;
template <class Scorer>
constexpr int kResident<Steps<Scorer>> = 16;
template <int kSide>
constexpr int kResident<Steps<PackedScorer<Isa, Byte, kSide, Metrics::sad>>> = STEPS;
template <class Scorer>
constexpr int kResident<Scan<Scorer>> = 16;
template <class Scorer>
constexpr int kResident<Rank<Scorer>> = 16;
template <class Scorer>
constexpr int kResident<Join<Scorer>> = 16;
template <class Sample>
constexpr int kResident<HalfPixels<Isa, Sample>> = 3;
template <int kSide>
constexpr int kResident<ColumnScan<Isa, kSide>> = kSide == 8 ? 4 : COLS;
template <>
constexpr int kResident<TreeScan<Isa>> = 2;
template <>
constexpr int kResident<TabulateEnergies<Isa>> = 2;
template <>
constexpr int kResident<MatrixScan<Isa>> = MAT;

#define MVFIELD_KERNEL(name, threads, ...)                                                 \
  extern "C" __global__ void __launch_bounds__(threads == kOneWave ? Isa::kWave : threads, \
                                               kResident<__VA_ARGS__>)                     \
      mvfield_##name(const __grid_constant__ __VA_ARGS__::Launch launch) {                 \
    __shared__ __VA_ARGS__::Shared shared;                                                 \
    __VA_ARGS__::run(launch, shared);                                                      \
  }
#include "kernels/gpu/kernels.inc"
#include "kernels/gpu/shortcuts.inc"
