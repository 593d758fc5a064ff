// The entry points. This file becomes a code object for each target, and the library embeds them.
#include "kernels/hip/bodies.hpp"
#include "kernels/hip/isa.hpp"

using namespace mvfield::kernels::gpu;
using mvfield::kernels::hip::Isa;

/// These nest so many loops that the masks of their lanes take nearly all the scalar registers.
template <class Body>
constexpr bool kNested = false;
template <class Scorer>
constexpr bool kNested<Join<Scorer>> = true;

/// Reads the argument where it lies. A parameter whose address is taken would be copied to scratch.
template <class Body>
MVFIELD_DEVICE void enter() {
  __attribute__((shared)) typename Body::Shared shared;
  auto* argument = __builtin_amdgcn_kernarg_segment_ptr();
  if constexpr (kNested<Body>) argument = Isa::in_each_lane(argument);
  Body::run(*(const typename Body::Launch*)argument, shared);
}

constexpr int group_size(int threads) { return threads == kOneWave ? Isa::kWave : threads; }

#define MVFIELD_KERNEL(name, threads, ...)                                                     \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, group_size(threads)))) void \
  mvfield_##name(__VA_ARGS__::Launch) {                                                        \
    enter<__VA_ARGS__>();                                                                      \
  }
#include "kernels/gpu/kernels.inc"
