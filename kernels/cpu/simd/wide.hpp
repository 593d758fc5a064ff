// The kernels and stages that gain from every wider vector.
#pragma once

#include "kernels/cpu/simd/blend.hpp"
#include "kernels/cpu/simd/exhaustive.hpp"
#include "kernels/cpu/simd/lane_stepper.hpp"
#include "kernels/cpu/simd/planes.hpp"
#include "kernels/cpu/simd/separable.hpp"
#include "kernels/cpu/simd/sliding.hpp"
#include "kernels/cpu/simd/tiles.hpp"

namespace mvfield::kernels::cpu::MVFIELD_ISA {

inline InstructionSet with_wide_kernels(InstructionSet set) {
  set.name = kSetName;
  add_boxes(set);
  add_half_planes(set);
  add_pyramid(set);
  add_separable(set);
  add_sliding(set);
  add_tiles(set.tuned.shallow);
  add_tiles(set.tuned.deep);
  set.blend = blending::run;
  set.steps = run_steps;
  set.exhaustive = run_exhaustive;
  return set;
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
