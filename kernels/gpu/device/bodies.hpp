// The bodies of the kernels that any GPU can run. A body has the types Launch and Shared, and
// run(launch, shared).
#pragma once

#include "kernels/gpu/device/blend.hpp"
#include "kernels/gpu/device/candidates.hpp"
#include "kernels/gpu/device/column_scan.hpp"
#include "kernels/gpu/device/fades.hpp"
#include "kernels/gpu/device/packed_scorer.hpp"
#include "kernels/gpu/device/pictures.hpp"
#include "kernels/gpu/device/planes.hpp"
#include "kernels/gpu/device/quarter_pixels.hpp"
#include "kernels/gpu/device/stages.hpp"
#include "kernels/gpu/device/tree_scan.hpp"
