// Which back ends there are, and which one runs.
#pragma once

#include "kernels/backend.hpp"

namespace mvfield::detail {

struct ChosenBackend {
  std::unique_ptr<kernels::Searcher> searcher;
  std::string reason;  ///< Empty if the caller named it.
};

ChosenBackend choose_backend(const kernels::Setup& setup);

}  // namespace mvfield::detail
