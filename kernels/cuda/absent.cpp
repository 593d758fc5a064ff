#include "kernels/cuda/cuda.hpp"

namespace mvfield::kernels::cuda {

gpu::Vendor vendor() {
  const auto gpus = [] {
    return std::vector<gpu::Gpu>{
        {{.backend = Backend::cuda, .problem = "this build has no cuda back end"}}};
  };
  return {Backend::cuda, gpus, nullptr};
}

}  // namespace mvfield::kernels::cuda
