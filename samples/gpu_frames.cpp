// Searches frames that are already in a GPU's memory, and leaves the field there for the caller's
// own kernels. Without a GPU, the same code runs on the CPU.
#include <cstdio>

#include "footage.hpp"

namespace {

mvfield::Execution first_gpu() {
  using enum mvfield::Backend;
  for (const mvfield::Device& device : mvfield::devices()) {
    // A caller with a cudaStream_t or a hipStream_t also sets .stream.
    if (device.available && (device.backend == cuda || device.backend == hip)) {
      return {.backend = device.backend, .device = device.index};
    }
  }
  return {.backend = cpu};
}

/// Stands in for a hardware decoder's surface.
mvfield::Buffer decode_on_device(const mvfield::Estimator& estimator, int frame) {
  const Luma luma = film(frame);
  mvfield::Buffer surface = estimator.allocate(luma.size(), mvfield::Memory::device);
  surface.write(0, std::as_bytes(std::span(luma)));
  return surface;
}

}  // namespace

int main() {
  const mvfield::Estimator estimator({.size = kSize}, {}, first_gpu());
  const mvfield::Buffer before = decode_on_device(estimator, 0);
  const mvfield::Buffer now = decode_on_device(estimator, 1);
  const auto prepare = [&](const mvfield::Buffer& surface) {
    return estimator.prepare({.planes = {{{surface.data(), kWidth}}}, .memory = surface.memory()});
  };

  const mvfield::Field field = estimator.estimate({prepare(now), prepare(before)});
  std::printf("%s searched %d blocks. Their matches are in device memory at %p.\n",
              estimator.backend().device.c_str(), field.grid().count(),
              static_cast<const void*>(field.best().device_matches()));
  return field.matches()[field.grid().count() / 2].vector == kPan ? 0 : 1;
}
