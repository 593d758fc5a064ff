// Gives a finer quantiser to the blocks that later frames copy from.
#pragma once

#include <deque>

#include "tools/me-encode/planner.hpp"

namespace mvfield::encode {

/// Sets the QPs of the first group's pictures, from the motion of all. `ends` says that no frame
/// follows the last group.
void assign_qps(const Rules& rules, const Grid& cells, std::deque<Group>& groups, bool ends);

}  // namespace mvfield::encode
