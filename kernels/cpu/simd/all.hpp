// A complete instruction set: wide.hpp, and the kernels that have no use for more than 32 bytes.
#pragma once

#include "kernels/cpu/simd/filters.hpp"
#include "kernels/cpu/simd/metrics.hpp"
#include "kernels/cpu/simd/tree.hpp"
#include "kernels/cpu/simd/wide.hpp"
#include "kernels/cpu/tuned.hpp"

namespace mvfield::kernels::cpu::MVFIELD_ISA {

inline InstructionSet all_kernels() {
  InstructionSet set = with_wide_kernels(portable_set());
  add_filters(set.table.shallow);
  add_filters(set.table.deep);
  add_metrics(set);
  set.tree = tree::run;
  return set;
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
