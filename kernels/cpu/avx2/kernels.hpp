// Each file of kernels puts its own into the table.
#pragma once

#include "kernels/cpu/table.hpp"

namespace mvfield::kernels::cpu::avx2 {

void add_metrics(KernelTable& table);
void add_half_planes(KernelTable& table);
void add_filters(KernelTable& table);

}  // namespace mvfield::kernels::cpu::avx2
