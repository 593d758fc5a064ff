#include "kernels/cuda/cuda.hpp"
#include "kernels/gpu/drivers.hpp"

namespace mvfield::kernels::cuda {

gpu::Vendor vendor() {
  const auto gpus = [] { return gpu::no_gpus(Backend::cuda, "this build has no cuda back end"); };
  return {Backend::cuda, gpus, nullptr};
}

}  // namespace mvfield::kernels::cuda
