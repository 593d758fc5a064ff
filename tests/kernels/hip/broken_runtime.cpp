// A double of libamdhip64 for whole programs, which find it through LD_LIBRARY_PATH. It has one
// fast GPU that starts well and fails every launch. It keeps no state, so any thread may call it.
#include <hip/hip_runtime_api.h>

#include <cstring>
#include <new>

namespace {

constexpr std::align_val_t kAlignment{256};

template <class Value>
hipError_t give(Value* result, Value value) {
  *result = value;
  return hipSuccess;
}

template <class Opaque>
hipError_t give_handle(Opaque** handle) {
  static char dummy;
  return give(handle, reinterpret_cast<Opaque*>(&dummy));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-named-parameter)

const char* hipGetErrorString(hipError_t) { return "it is broken"; }
hipError_t hipRuntimeGetVersion(int* release) { return give(release, 0); }
hipError_t hipGetDeviceCount(int* count) { return give(count, 1); }
hipError_t hipGetDevice(int* device) { return give(device, 0); }
hipError_t hipSetDevice(int) { return hipSuccess; }
hipError_t hipDeviceSynchronize() { return hipSuccess; }

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int) {
  *properties = {};
  std::strcpy(properties->name, "Broken");
  std::strcpy(properties->gcnArchName, MVFIELD_FIRST_TARGET);
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int) {
  return give(value, attribute == hipDeviceAttributeClockRate ? 1700000 : 104);
}

hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  *least = *greatest = 0;
  return hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t* module, const void*) { return give_handle(module); }
hipError_t hipModuleUnload(hipModule_t) { return hipSuccess; }

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t, const char*) {
  return give_handle(function);
}

hipError_t hipModuleLaunchKernel(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned,
                                 unsigned, unsigned, hipStream_t, void**, void**) {
  return hipErrorLaunchFailure;
}

hipError_t hipMalloc(void** data, std::size_t bytes) {
  return give(data, operator new(bytes, kAlignment));
}

hipError_t hipFree(void* data) {
  operator delete(data, kAlignment);
  return hipSuccess;
}

hipError_t hipHostMalloc(void** data, std::size_t bytes, unsigned) {
  return hipMalloc(data, bytes);
}
hipError_t hipHostFree(void* data) { return hipFree(data); }

// No kernel runs, so nothing reads what these would copy.
hipError_t hipMemcpyAsync(void*, const void*, std::size_t, hipMemcpyKind, hipStream_t) {
  return hipSuccess;
}
hipError_t hipMemcpy2DAsync(void*, std::size_t, const void*, std::size_t, std::size_t, std::size_t,
                            hipMemcpyKind, hipStream_t) {
  return hipSuccess;
}

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned, int) {
  return give_handle(stream);
}
hipError_t hipStreamDestroy(hipStream_t) { return hipSuccess; }
hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned) { return hipSuccess; }
hipError_t hipStreamSynchronize(hipStream_t) { return hipSuccess; }

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned) { return give_handle(event); }
hipError_t hipEventDestroy(hipEvent_t) { return hipSuccess; }
hipError_t hipEventRecord(hipEvent_t, hipStream_t) { return hipSuccess; }
hipError_t hipEventSynchronize(hipEvent_t) { return hipSuccess; }

// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-named-parameter)
