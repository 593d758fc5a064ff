// The temporal filter on the host. It predicts a few rows at a time, and blends them while they are
// in the cache.
#pragma once

#include "kernels/blend.hpp"
#include "kernels/host/kernels.hpp"
#include "kernels/host/workers.hpp"

namespace mvfield::kernels {

class HostBlender final : public BlendKernels {
 public:
  HostBlender(const HostKernels& kernels, Workers& workers)
      : kernels_(kernels), workers_(workers) {}

  void blend(std::span<const Blend> planes) override;
  void probe(std::span<const Probing> planes, std::span<NoiseProbe> probes) override;

 private:
  const HostKernels& kernels_;
  Workers& workers_;
};

}  // namespace mvfield::kernels
