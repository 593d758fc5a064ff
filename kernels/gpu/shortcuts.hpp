// Launches the kernels of shortcuts.inc where they apply. Each function returns how many columns
// and rows of blocks it has dealt with, from the first on; the general kernels do the rest.
// They ignore masks, so the blocks that a mask touches must be done again.
#pragma once

#include <span>

#include "kernels/gpu/resources.hpp"

namespace mvfield::kernels::gpu {

Size scan_whole_blocks(const Queue& queue, const StageLaunch& launch, const search::Job& job,
                       int jobs, Storage& scratch);

/// `shapes` are the stages of the tree, and `launch` is of the first.
Size scan_trees(const Queue& queue, const StageLaunch& launch, const search::Job& job, int jobs,
                std::span<const search::Stage> shapes);

}  // namespace mvfield::kernels::gpu
