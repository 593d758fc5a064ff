#pragma once

#include "tools/me-cli/request.hpp"

namespace mvfield::cli {

/// Throws InvalidArgument if an output, or its partial file, would be an input or another output.
void check_paths(const Request& request);

}  // namespace mvfield::cli
