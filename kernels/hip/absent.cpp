#include "kernels/hip/hip.hpp"

namespace mvfield::kernels::hip {

gpu::Vendor vendor() {
  const auto gpus = [] {
    return std::vector<gpu::Gpu>{
        {{.backend = Backend::hip, .problem = "this build has no hip back end"}}};
  };
  return {Backend::hip, gpus, nullptr};
}

}  // namespace mvfield::kernels::hip
