// The HIP runtime, loaded when it is first needed, so that programs build and start without ROCm.
#pragma once

#include <cstdint>
#include <string>

#include "kernels/gpu/runtime.hpp"

namespace mvfield::kernels::hip {

using gpu::Event;
using gpu::Stream;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;

enum class Status : unsigned { success = 0, out_of_memory = 2, no_device = 100 };
enum class Attribute : unsigned { kilohertz = 5, compute_units = 63 };
enum class CopyKind : unsigned { by_address = 4 };

inline constexpr unsigned kStreamNonBlocking = 0x1;
inline constexpr unsigned kEventWithoutTiming = 0x2;
inline constexpr unsigned kHostMapped = 0x2;
inline constexpr unsigned kHostCoherent = 0x40000000;

/// The keys of a launch's `extra` list.
inline constexpr std::uintptr_t kArgumentData = 1;
inline constexpr std::uintptr_t kArgumentBytes = 2;
inline constexpr std::uintptr_t kArgumentEnd = 3;

/// Room for any release's hipDeviceProp_t. All begin with the name, and differ after it.
struct alignas(8) Properties {
  char name[256];
  char rest[3840];

  /// Such as "gfx90a", without its features. Empty if the runtime does not say.
  std::string target() const;
};

struct Library {
  /// Why the runtime cannot be used. The functions are valid only if this is empty.
  std::string problem;

#define MVFIELD_HIP_FUNCTION(name, ...) std::add_pointer_t<__VA_ARGS__> name;
#include "kernels/hip/functions.inc"
#undef MVFIELD_HIP_FUNCTION

  /// Throws BackendError. `what` completes "hip could not".
  void check(Status status, const char* what) const;
};

const Library& library();

}  // namespace mvfield::kernels::hip
