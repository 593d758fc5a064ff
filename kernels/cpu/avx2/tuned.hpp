// The tuned stages. Each run function returns the number of distortions that it computed.
#pragma once

#include "kernels/cpu/avx2/avx2.hpp"

namespace mvfield::kernels::cpu::avx2 {

/// Whether SquareScorer covers a stage.
bool has_plain_squares(const search::StageView& view);

bool fits_lanes(const search::StageView& view);
std::uint64_t run_steps(const Share& share);

std::uint64_t run_exhaustive(const Share& share);
std::uint64_t run_tree(const Share& share);

}  // namespace mvfield::kernels::cpu::avx2
