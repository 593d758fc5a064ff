// Which frames the temporal filter searches and blends, and how strongly.
#pragma once

#include <vector>

#include "mvfield/temporal.hpp"

namespace mvfield::detail {

/// Throws InvalidArgument.
void check_temporal(const TemporalOptions& options);

/// All that any frame may need, with the nearest first.
std::vector<int> offsets_for(const TemporalOptions& options);
Settings search_for(Purpose purpose);

// These two are for a prefilter.
bool mostly_repeats(const FrameResult& result);
std::vector<std::uint8_t> by_leaning(std::vector<std::uint8_t> strengths,
                                     const FrameResult& result);

}  // namespace mvfield::detail
