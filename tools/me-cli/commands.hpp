#pragma once

#include "tools/me-cli/request.hpp"
#include "tools/me-cli/results.hpp"

namespace mvfield::cli {

/// Runs `estimate`, `draw` or `compensate`, which differ only in their outputs.
EstimateResult estimate(const Request& request);

BenchResult bench(const Request& request);

VerifyResult verify(const Request& request);

}  // namespace mvfield::cli
