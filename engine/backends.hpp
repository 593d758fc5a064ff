// Which back ends there are, and which one runs.
#pragma once

#include <span>

#include "kernels/backend.hpp"
#include "kernels/gpu/runtime.hpp"

namespace mvfield::detail {

struct ChosenBackend {
  std::unique_ptr<kernels::Searcher> searcher;
  std::string reason;  ///< Empty if the caller named it.
  std::string warning{};
};

ChosenBackend choose_backend(const kernels::Setup& setup);
/// As if these were all the makers of GPUs.
ChosenBackend choose_backend(const kernels::Setup& setup,
                             std::span<const kernels::gpu::Vendor> vendors);

}  // namespace mvfield::detail
