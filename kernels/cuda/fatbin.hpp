// The compiled kernels, and the GPUs that can run them.
#pragma once

#include <span>
#include <string>

extern "C" const char mvfield_cuda_fatbin[];

namespace mvfield::kernels::cuda {

/// Compute capabilities count as 75 for 7.5, and releases of CUDA as 12040 for 12.4.
struct Fatbin {
  std::span<const int> machine_code;  ///< There is also the PTX of the last.
  int toolkit;

  /// Empty if a GPU can run the kernels with that driver.
  std::string problem_with(int capability, int driver) const;
};

Fatbin embedded_fatbin();

}  // namespace mvfield::kernels::cuda
