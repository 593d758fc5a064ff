#include "kernels/cuda/driver.hpp"

#include <dlfcn.h>

#include "kernels/gpu/drivers.hpp"
#include "search/text.hpp"

namespace mvfield::kernels::cuda {
namespace {

/// Returns whether the library has them all.
bool find_functions(void* library, Driver& driver) {
  bool complete = true;
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    complete &= function != nullptr;
  };
  find(driver.init, "cuInit");
  find(driver.version, "cuDriverGetVersion");
  find(driver.error_string, "cuGetErrorString");
  find(driver.device_count, "cuDeviceGetCount");
  find(driver.device, "cuDeviceGet");
  find(driver.device_name, "cuDeviceGetName");
  find(driver.device_attribute, "cuDeviceGetAttribute");
  find(driver.retain_context, "cuDevicePrimaryCtxRetain");
  find(driver.push_context, "cuCtxPushCurrent_v2");
  find(driver.pop_context, "cuCtxPopCurrent_v2");
  find(driver.wait_for_context, "cuCtxSynchronize");
  find(driver.priority_range, "cuCtxGetStreamPriorityRange");
  find(driver.load_module, "cuModuleLoadData");
  find(driver.function, "cuModuleGetFunction");
  find(driver.launch, "cuLaunchKernel");
  find(driver.allocate, "cuMemAlloc_v2");
  find(driver.free, "cuMemFree_v2");
  find(driver.allocate_pinned, "cuMemHostAlloc");
  find(driver.free_pinned, "cuMemFreeHost");
  find(driver.copy, "cuMemcpyAsync");
  find(driver.copy_rows, "cuMemcpy2DAsync_v2");
  find(driver.make_stream, "cuStreamCreateWithPriority");
  find(driver.destroy_stream, "cuStreamDestroy_v2");
  find(driver.follow, "cuStreamWaitEvent");
  find(driver.wait_for_stream, "cuStreamSynchronize");
  find(driver.make_event, "cuEventCreate");
  find(driver.destroy_event, "cuEventDestroy_v2");
  find(driver.record, "cuEventRecord");
  find(driver.wait_for_event, "cuEventSynchronize");
  return complete;
}

/// Returns the problem, if there is one. The library stays loaded for good.
std::string start(Driver& driver) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return "NVIDIA's driver is not installed (libcuda.so.1 does not load)";
  constexpr int kMajor = CUDA_VERSION / 1000;
  if (!find_functions(library, driver) || driver.version(&driver.release) != CUDA_SUCCESS ||
      driver.release / 1000 < kMajor) {
    return detail::text(
        "NVIDIA's driver is older than CUDA {0}, which this build needs; update it, or build with "
        "an nvcc older than {0}",
        kMajor);
  }
  const CUresult result = driver.init(0);
  return result == CUDA_SUCCESS ? "" : "NVIDIA's driver does not start: " + driver.describe(result);
}

}  // namespace

std::string Driver::describe(CUresult result) const {
  const char* text = nullptr;
  error_string(result, &text);
  return text != nullptr ? text : detail::text("error {}", static_cast<int>(result));
}

void Driver::check(CUresult result, const char* what) const {
  if (result == CUDA_SUCCESS) return;
  if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    throw BackendError(
        "NVIDIA's driver is too old for this build's PTX; update the driver, or use the cpu back "
        "end");
  }
  throw gpu::driver_error(Backend::cuda, what, describe(result),
                          result == CUDA_ERROR_OUT_OF_MEMORY);
}

const Driver& driver() {
  static const Driver instance = [] {
    Driver loaded{};
    loaded.problem = start(loaded);
    return loaded;
  }();
  return instance;
}

}  // namespace mvfield::kernels::cuda
