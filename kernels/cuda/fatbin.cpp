#include "kernels/cuda/fatbin.hpp"

#include <cuda.h>

#include <algorithm>

#include "search/text.hpp"

asm(".pushsection .nv_fatbin, \"a\"\n"
    ".balign 64\n"
    ".global mvfield_cuda_fatbin\n"
    ".hidden mvfield_cuda_fatbin\n"
    "mvfield_cuda_fatbin:\n"
    ".incbin \"" MVFIELD_FATBIN
    "\"\n"
    ".popsection\n");

namespace mvfield::kernels::cuda {

std::string Fatbin::problem_with(int capability, int driver) const {
  constexpr int kOldest = 75, kNewestPtx = 80;
  if (capability < kOldest) return detail::text("it is older than sm_{}", kOldest);
  const auto runs = [&](int code) { return code / 10 == capability / 10 && code <= capability; };
  if (std::ranges::any_of(machine_code, runs)) return {};
  const std::string cure = detail::text(
      "build with -DMVFIELD_CUDA_ARCHITECTURES={} and an nvcc that has it", capability);
  if (capability < std::min(machine_code.back(), kNewestPtx)) {
    return detail::text("this build has no code for sm_{}; {}", capability, cure);
  }
  // Machine code loads on any driver of its major release, but PTX needs the minor one too.
  if (driver / 10 >= toolkit / 10) return {};
  const auto release = [](int code) { return detail::text("{}.{}", code / 1000, code / 10 % 100); };
  return detail::text(
      "this build has only PTX for sm_{}, from CUDA {}, and NVIDIA's driver takes that of {} at "
      "most; update the driver, or {}",
      capability, release(toolkit), release(driver), cure);
}

Fatbin embedded_fatbin() {
  static constexpr int kMachineCode[] = {MVFIELD_ARCHITECTURES};
  return {kMachineCode, CUDA_VERSION};
}

}  // namespace mvfield::kernels::cuda
