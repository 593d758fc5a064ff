// A back end on any vendor's GPU.
#pragma once

#include "kernels/backend.hpp"
#include "kernels/gpu/runtime.hpp"

namespace mvfield::kernels::gpu {

std::unique_ptr<Executor> make_executor(const Setup& setup, std::unique_ptr<Runtime> runtime);

}  // namespace mvfield::kernels::gpu
