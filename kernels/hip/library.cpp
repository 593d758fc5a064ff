#include "kernels/hip/library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <string_view>

#include "kernels/gpu/drivers.hpp"
#include "search/text.hpp"

namespace mvfield::kernels::hip {
namespace {

/// A runtime that the program has loaded comes first, as its streams and pointers suit no other.
void* open_runtime() {
  for (const int only_if_loaded : {RTLD_NOLOAD, 0}) {
    for (const char* folder : {"", "/opt/rocm/lib/"}) {
      for (const int release : {7, 6, 5}) {
        const std::string path = detail::text("{}libamdhip64.so.{}", folder, release);
        if (void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | only_if_loaded)) {
          return handle;
        }
      }
    }
  }
  return nullptr;
}

/// The runtime stays loaded for good.
Library load() {
  Library loaded{};
  void* handle = open_runtime();
  if (handle == nullptr) {
    return {"AMD's HIP runtime is not installed (libamdhip64.so.5, .6 or .7 does not load)"};
  }
  const auto find = [&]<class Pointer>(Pointer& function, const char* name) {
    function = reinterpret_cast<Pointer>(dlsym(handle, name));
    if (function == nullptr) loaded.problem = detail::text("AMD's HIP runtime has no {}", name);
  };
#define MVFIELD_HIP_FUNCTION(name, ...) find(loaded.name, #name);
#include "kernels/hip/functions.inc"
#undef MVFIELD_HIP_FUNCTION
  return loaded;
}

}  // namespace

std::string Properties::target() const {
  std::string_view text(rest, sizeof(rest));
  text.remove_prefix(std::min(text.find("gfx"), text.size()));
  return std::string(text.substr(0, std::min(text.find(':'), text.find('\0'))));
}

void Library::check(Status status, const char* what) const {
  if (status == Status::success) return;
  throw gpu::driver_error(Backend::hip, what, hipGetErrorString(status),
                          status == Status::out_of_memory);
}

const Library& library() {
  static const Library instance = load();
  return instance;
}

}  // namespace mvfield::kernels::hip
