// Stands in for this folder on processors that are not x86-64.
#include "kernels/cpu/avx2/avx2.hpp"

namespace mvfield::kernels::cpu::avx2 {

bool is_supported() { return false; }

const KernelTable& table() { return portable_table(); }

std::optional<std::uint64_t> search_tuned(const Share& /*share*/) { return std::nullopt; }

bool fuses_tree(const search::StageView& /*view*/) { return false; }

}  // namespace mvfield::kernels::cpu::avx2
