// NVIDIA's driver, loaded when it is first needed, so that programs start without one.
#pragma once

#include <cuda.h>

#include <string>

namespace mvfield::kernels::cuda {

struct Driver {
  /// Why the driver cannot be used. The functions are valid only if this is empty.
  std::string problem;
  int release;  ///< The newest CUDA that it serves, as 12040 for 12.4.

  decltype(&cuInit) init;
  decltype(&cuDriverGetVersion) version;
  decltype(&cuGetErrorString) error_string;
  decltype(&cuDeviceGetCount) device_count;
  decltype(&cuDeviceGet) device;
  decltype(&cuDeviceGetName) device_name;
  decltype(&cuDeviceGetAttribute) device_attribute;
  decltype(&cuDevicePrimaryCtxRetain) retain_context;
  decltype(&cuCtxPushCurrent_v2) push_context;
  decltype(&cuCtxPopCurrent_v2) pop_context;
  CUresult (*wait_for_context)();
  decltype(&cuCtxGetStreamPriorityRange) priority_range;
  decltype(&cuModuleLoadData) load_module;
  decltype(&cuModuleGetFunction) function;
  decltype(&cuLaunchKernel) launch;
  decltype(&cuMemAlloc_v2) allocate;
  decltype(&cuMemFree_v2) free;
  decltype(&cuMemHostAlloc) allocate_pinned;
  decltype(&cuMemFreeHost) free_pinned;
  decltype(&cuMemcpyAsync) copy;
  decltype(&cuMemcpy2DAsync_v2) copy_rows;
  decltype(&cuStreamCreateWithPriority) make_stream;
  decltype(&cuStreamDestroy_v2) destroy_stream;
  decltype(&cuStreamWaitEvent) follow;
  decltype(&cuStreamSynchronize) wait_for_stream;
  decltype(&cuEventCreate) make_event;
  decltype(&cuEventDestroy_v2) destroy_event;
  decltype(&cuEventRecord) record;
  decltype(&cuEventSynchronize) wait_for_event;

  std::string describe(CUresult result) const;
  /// Throws BackendError unless the result is success. `what` follows "could not".
  void check(CUresult result, const char* what) const;
};

const Driver& driver();

}  // namespace mvfield::kernels::cuda
