#include "kernels/gpu/drivers.hpp"
#include "kernels/hip/hip.hpp"

namespace mvfield::kernels::hip {

gpu::Vendor vendor() {
  const auto gpus = [] { return gpu::no_gpus(Backend::hip, "this build has no hip back end"); };
  return {Backend::hip, gpus, nullptr};
}

}  // namespace mvfield::kernels::hip
