// What the pipeline asks of a vendor's driver. Any thread may call any function, and those that
// can fail throw BackendError.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "kernels/gpu/launches.hpp"
#include "mvfield/devices.hpp"
#include "mvfield/picture.hpp"

namespace mvfield::kernels::gpu {

enum class Kernel : std::uint8_t {
#define MVFIELD_KERNEL(name, threads, ...) name,
#include "kernels/gpu/kernels.inc"
#include "kernels/gpu/shortcuts.inc"
#undef MVFIELD_KERNEL
};

inline constexpr Kernel kFirstShortcut = Kernel::tabulate_words;
/// These come last. Their workgroups take kSlimWaves patches each.
inline constexpr Kernel kFirstSlim = Kernel::slim_sad;

struct KernelInfo {
  const char* symbol;
  int threads;  ///< Perhaps kOneWave.
};

/// By Kernel.
inline constexpr KernelInfo kKernels[] = {
#define MVFIELD_KERNEL(name, threads, ...) {"mvfield_" #name, threads},
#include "kernels/gpu/kernels.inc"
#include "kernels/gpu/shortcuts.inc"
#undef MVFIELD_KERNEL
};

/// How many workgroups a launch has.
struct Groups {
  int x = 1;
  int y = 1;
  int z = 1;
};

/// The vendor's own handles. A null stream is its default one.
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;

/// Rows of bytes, which a copy packs one after another.
struct Rows {
  const void* data;
  std::size_t bytes;
  std::size_t count = 1;
  std::size_t stride = 0;  ///< Matters only for more than one row.

  bool contiguous() const { return count == 1 || stride == bytes; }
};

struct Gpu {
  Device device;
  int units = 1;  ///< Multiprocessors, or compute units.
  int megahertz = 1000;
};

class Runtime {
 public:
  Runtime() = default;
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  virtual ~Runtime() = default;

  virtual const Gpu& gpu() const = 0;
  /// Asked only of the kernels in shortcuts.inc. One that reads a table needs the one that fills
  /// it.
  virtual bool has(Kernel /*shortcut*/) const { return false; }

  /// `memory` is `device`, or `pinned`, which kernels reach by the host's own address.
  virtual void* allocate(std::size_t bytes, Memory memory) = 0;
  /// Waits for any work that uses it.
  virtual void release(void* data, Memory memory) noexcept = 0;

  /// It does not wait for the default stream. An urgent one's workgroups go before the others'.
  virtual Stream make_stream(bool urgent) = 0;
  virtual Event make_event() = 0;
  virtual void destroy(Stream stream) noexcept = 0;
  virtual void destroy(Event event) noexcept = 0;

  virtual void record(Event event, Stream stream) = 0;
  /// What is queued after this waits for the event's last record(), if there was one.
  virtual void follow(Stream stream, Event event) = 0;
  virtual void wait(Event event) = 0;
  virtual void wait(Stream stream) = 0;

  /// Either end may be any kind of memory.
  virtual void copy(void* to, const Rows& from, Stream stream) = 0;
  /// The kernel's one argument is copied before this returns.
  virtual void launch(Kernel kernel, Groups groups, const void* argument, std::size_t bytes,
                      Stream stream) = 0;
};

/// A maker of GPUs.
struct Vendor {
  Backend backend;
  /// Starts no context. Without a GPU, it returns one entry that is not available and says why.
  std::vector<Gpu> (*gpus)();
  /// Takes one of gpus() that is available.
  std::unique_ptr<Runtime> (*open)(const Gpu& gpu);
};

}  // namespace mvfield::kernels::gpu
