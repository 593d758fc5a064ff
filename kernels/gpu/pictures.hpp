// Work on the caller's whole planes. Each call has a stream to itself, so that calls overlap.
#pragma once

#include "kernels/blend.hpp"
#include "kernels/gpu/resources.hpp"
#include "kernels/pool.hpp"

namespace mvfield::kernels::gpu {

class GpuPlaneKernels final : public DeviceKernels, public BlendKernels {
 public:
  /// The work of each call follows that on the caller's stream.
  GpuPlaneKernels(Runtime& runtime, Stream callers) : runtime_(runtime), callers_(callers) {}

  void copy(std::span<const PlaneCopy> copies) override;
  void digest(std::span<const Digest::Input> inputs, std::span<std::uint32_t> digests) override;
  std::uint64_t squared_error(const Component& first, const Component& second) override;
  void sum_squares(std::span<const Component> planes, int side,
                   std::span<std::uint32_t> sums) override;
  void compensate(std::span<const Compensation> components,
                  std::span<const Vector> vectors) override;
  void blend(std::span<const Blend> planes) override;
  void probe(std::span<const Probing> planes, std::span<NoiseProbe> probes) override;

 private:
  struct Desk {
    explicit Desk(Runtime& runtime)
        : stream(runtime, true),
          event(runtime),
          scratch(runtime, Memory::device),
          queue{runtime, stream} {}
    void recycle() {}

    OwnedStream stream;  ///< Urgent, since a decoder or a writer is waiting.
    OwnedEvent event;
    Storage scratch;
    Queue queue;
  };

  template <class Work>
  void at_a_desk(std::size_t scratch_bytes, const Work& work);
  template <class T, class Work>
  void fetch(std::span<T> results, const Work& work, std::size_t spare_bytes = 0);

  Runtime& runtime_;
  Stream callers_;
  detail::Pool<Desk> desks_;
};

}  // namespace mvfield::kernels::gpu
