// Backend::automatic on a GPU: the CPU takes over if that fails.
#pragma once

#include "kernels/backend.hpp"

namespace mvfield::detail {

/// Uses `gpu` until it throws BackendError, and from then on `cpu`, which also redoes the work that
/// was lost. A caller who has used device memory gets the error instead, as a CPU cannot read that.
std::unique_ptr<kernels::Searcher> with_takeover(std::unique_ptr<kernels::Searcher> gpu,
                                                 std::unique_ptr<kernels::Searcher> cpu);

/// BackendInfo::warning, for a GPU of that name.
std::string takeover_warning(std::string_view gpu, const std::exception& error);

}  // namespace mvfield::detail
