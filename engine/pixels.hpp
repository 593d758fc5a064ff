// Between the caller's pictures and the kernels that work on whole planes.
#pragma once

#include "kernels/backend.hpp"
#include "kernels/planes.hpp"

namespace mvfield::detail {

/// Y, Cb or Cr, of planes that have been checked.
kernels::Component component_of(const Format& format, const PictureView& picture, int index);
/// One of the planes as it is stored, or for 3 the mask. It has no rows if it is absent.
kernels::Component plane_of(const Format& format, const PictureView& picture, int index);

/// Throws InvalidArgument if the executor, which may be null, has no memory of its own.
kernels::DeviceKernels& device_kernels(kernels::Executor* executor);
/// Throws InvalidArgument if only some do.
bool lie_on_device(std::span<const PictureView> pictures);
/// Those that can read the pictures.
kernels::PlaneKernels& kernels_for(kernels::Executor* executor,
                                   std::span<const PictureView> pictures);

}  // namespace mvfield::detail
