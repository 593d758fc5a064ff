// A libamdhip64 for an NVIDIA GPU. It ignores the code objects, and launches the same source with
// models for AMD's instructions, so that the whole back end can be verified on real footage.
#include <cstdint>
#include <cstring>

#include "kernels/cuda/isa.cuh"
#include "tests/kernels/hip/models.hpp"

using namespace mvfield::kernels::gpu;
using Isa = mvfield::kernels::hip::WithSads<mvfield::test::Modelled<mvfield::kernels::cuda::Isa>>;
using Stream = cudaStream_t;
using Event = cudaEvent_t;

template <class Body>
__global__ void enter(const __grid_constant__ typename Body::Launch launch) {
  __shared__ typename Body::Shared shared;
  Body::run(launch, shared);
}

extern "C" {

int hipModuleGetFunction(void** function, void* /*module*/, const char* symbol) {
  *function = nullptr;
#define MVFIELD_KERNEL(name, threads, ...) \
  if (std::strcmp(symbol, "mvfield_" #name) == 0) *function = (void*)enter<__VA_ARGS__>;
#include "kernels/gpu/kernels.inc"
  return *function != nullptr ? cudaSuccess : cudaErrorSymbolNotFound;
}

int hipModuleLaunchKernel(void* function, unsigned x, unsigned y, unsigned z, unsigned width,
                          unsigned height, unsigned depth, unsigned shared, Stream stream,
                          void** /*parameters*/, void** extra) {
  return cudaLaunchKernel(function, {x, y, z}, {width, height, depth}, extra + 1, shared, stream);
}

/// It names a target whose waves are 32 wide.
int hipGetDeviceProperties(char* properties, int device) {
  cudaDeviceProp real{};
  const cudaError_t status = cudaGetDeviceProperties(&real, device);
  std::strcpy(properties, real.name);
  std::strcpy(properties + sizeof(real.name), "gfx1100");
  return status;
}

int hipDeviceGetAttribute(int* /*value*/, int /*which*/, int) { return cudaErrorNotSupported; }
int hipModuleLoadData(void** /*module*/, const void* /*image*/) { return cudaSuccess; }
int hipModuleUnload(void* /*module*/) { return cudaSuccess; }

const char* hipGetErrorString(cudaError_t error) { return cudaGetErrorString(error); }
int hipRuntimeGetVersion(int* release) { return cudaRuntimeGetVersion(release); }
int hipGetDeviceCount(int* count) { return cudaGetDeviceCount(count); }
int hipGetDevice(int* device) { return cudaGetDevice(device); }
int hipSetDevice(int device) { return cudaSetDevice(device); }
int hipDeviceSynchronize() { return cudaDeviceSynchronize(); }
int hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return cudaDeviceGetStreamPriorityRange(least, greatest);
}

int hipMalloc(void** data, size_t bytes) { return cudaMalloc(data, bytes); }
int hipFree(void* data) { return cudaFree(data); }
int hipHostMalloc(void** data, size_t bytes, unsigned /*flags*/) {
  return cudaHostAlloc(data, bytes, cudaHostAllocMapped);
}
int hipHostFree(void* data) { return cudaFreeHost(data); }
int hipMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, Stream stream) {
  return cudaMemcpyAsync(to, from, bytes, kind, stream);
}
int hipMemcpy2DAsync(void* to, size_t to_stride, const void* from, size_t stride, size_t bytes,
                     size_t rows, cudaMemcpyKind kind, Stream stream) {
  return cudaMemcpy2DAsync(to, to_stride, from, stride, bytes, rows, kind, stream);
}

int hipStreamCreateWithPriority(Stream* stream, unsigned flags, int priority) {
  return cudaStreamCreateWithPriority(stream, flags, priority);
}
int hipStreamDestroy(Stream stream) { return cudaStreamDestroy(stream); }
int hipStreamWaitEvent(Stream stream, Event event, unsigned flags) {
  return cudaStreamWaitEvent(stream, event, flags);
}
int hipStreamSynchronize(Stream stream) { return cudaStreamSynchronize(stream); }
int hipEventCreateWithFlags(Event* event, unsigned flags) {
  return cudaEventCreateWithFlags(event, flags);
}
int hipEventDestroy(Event event) { return cudaEventDestroy(event); }
int hipEventRecord(Event event, Stream stream) { return cudaEventRecord(event, stream); }
int hipEventSynchronize(Event event) { return cudaEventSynchronize(event); }

}  // extern "C"
