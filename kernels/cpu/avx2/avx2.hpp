// The way into the AVX2 code. Only is_supported() may be called on any processor.
#pragma once

#include <optional>

#include "kernels/cpu/table.hpp"
#include "kernels/host/host_kernels.hpp"

namespace mvfield::kernels::cpu::avx2 {

bool is_supported();

const KernelTable& table();

/// HostKernels::search(). Returns nothing, and does nothing, for a stage that has no tuned path.
std::optional<std::uint64_t> search_tuned(const Share& share);

bool fuses_tree(const search::StageView& view);

}  // namespace mvfield::kernels::cpu::avx2
