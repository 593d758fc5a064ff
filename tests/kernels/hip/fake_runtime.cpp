// AMD's own header declares these functions, so they have the real signatures and constants.
#include "tests/kernels/hip/fake_runtime.hpp"

#include <hip/hip_runtime_api.h>

#include <cstring>
#include <string_view>

namespace gpu = mvfield::kernels::gpu;
using mvfield::Memory;

mvfield::test::FakeHip& mvfield::test::fake_hip() {
  static FakeHip instance;
  return instance;
}

namespace {

mvfield::test::FakeHip& fake = mvfield::test::fake_hip();

void require(bool condition, const std::string& what) {
  if (!condition) fake.misuses.push_back(what);
}

/// Counts a call, and says whether it is the one to fail.
hipError_t status_of(const char* function) {
  if (fake.calls++ != fake.failing_call) return hipSuccess;
  fake.failed = function;
  return hipErrorUnknown;
}

/// A call that does nothing if it fails.
template <class Work>
hipError_t attempt(const char* function, const Work& work) {
  require(fake.selected == fake.working_device, std::string(function) + " on the wrong device");
  const hipError_t status = status_of(function);
  if (status == hipSuccess) work();
  return status;
}

template <class Handle>
Handle made(void* handle, const char* kind) {
  fake.live[handle] = kind;
  return static_cast<Handle>(handle);
}

template <class Handle = void*>
Handle checked(void* handle, const std::string& kind) {
  const auto entry = fake.live.find(handle);
  require(entry != fake.live.end() && entry->second == kind, "not a live " + kind);
  return static_cast<Handle>(handle);
}

template <class Handle = void*>
Handle freed(void* handle, const char* kind) {
  checked(handle, kind);
  fake.live.erase(handle);
  return static_cast<Handle>(handle);
}

/// Null is the default stream.
gpu::Stream own(hipStream_t stream) {
  return stream == nullptr ? nullptr : checked<gpu::Stream>(stream, "stream");
}
gpu::Event own(hipEvent_t event) { return checked<gpu::Event>(event, "event"); }

hipError_t allocate(const char* function, void** data, std::size_t bytes, Memory memory) {
  if (bytes > fake.most_bytes) return hipErrorOutOfMemory;
  const char* kind = memory == Memory::pinned ? "pinned memory" : "device memory";
  return attempt(function,
                 [&] { *data = made<void*>(fake.worker->allocate(bytes, memory), kind); });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

const char* hipGetErrorString(hipError_t error) {
  return error == hipErrorOutOfMemory ? "out of memory" : "it was told to fail";
}

hipError_t hipRuntimeGetVersion(int* release) {
  return attempt(__func__, [&] { *release = fake.release; });
}

hipError_t hipGetDeviceCount(int* count) {
  const hipError_t status = status_of(__func__);
  *count = status == hipSuccess ? static_cast<int>(fake.targets.size()) : 0;
  return fake.targets.empty() ? hipErrorNoDevice : status;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  *properties = {};
  std::strcpy(properties->name, "Fake");
  fake.targets.at(device).copy(properties->gcnArchName, sizeof(properties->gcnArchName) - 1);
  return status_of(__func__);
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int /*device*/) {
  const hipError_t status = status_of(__func__);
  if (status == hipSuccess && attribute == hipDeviceAttributeMultiprocessorCount) *value = 104;
  if (status == hipSuccess && attribute == hipDeviceAttributeClockRate) *value = 1700000;
  return status;
}

hipError_t hipGetDevice(int* device) {
  const hipError_t status = status_of(__func__);
  if (status == hipSuccess) *device = fake.selected;
  return status;
}

hipError_t hipSetDevice(int device) {
  const hipError_t status = status_of(__func__);
  if (status == hipSuccess) fake.selected = device;
  return status;
}

hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return attempt(__func__, [&] { *least = 1, *greatest = -1; });
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  std::memcpy(&fake.loaded, image, sizeof fake.loaded);
  const std::string_view code(static_cast<const char*>(image),
                              fake.loaded.e_shoff + fake.loaded.e_shnum * sizeof(Elf64_Shdr));
  if (!code.starts_with(ELFMAG) || fake.loaded.e_machine != EM_AMDGPU) return hipErrorInvalidImage;
  return attempt(__func__,
                 [&] { *module = made<hipModule_t>(new std::string_view(code), "module"); });
}

/// A kernel must have a descriptor in the real code object.
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  const std::string_view code = *checked<std::string_view*>(module, "module");
  if (code.find(std::string(name) + ".kd") == std::string_view::npos) return hipErrorNotFound;
  return attempt(__func__, [&] {
    for (const gpu::KernelInfo& kernel : gpu::kKernels) {
      if (std::string_view(kernel.symbol) != name) continue;
      *function = reinterpret_cast<hipFunction_t>(const_cast<gpu::KernelInfo*>(&kernel));
    }
  });
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned x, unsigned y, unsigned z,
                                 unsigned width, unsigned height, unsigned depth, unsigned shared,
                                 hipStream_t stream, void** parameters, void** extra) {
  const auto* kernel = reinterpret_cast<const gpu::KernelInfo*>(function);
  const int threads = kernel->threads == gpu::kOneWave ? fake.wave : kernel->threads;
  require(int(width) == threads && height == 1 && depth == 1 && shared == 0, "a workgroup's size");
  require(parameters == nullptr && extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER &&
              extra[2] == HIP_LAUNCH_PARAM_BUFFER_SIZE && extra[4] == HIP_LAUNCH_PARAM_END,
          "a launch's arguments");
  return attempt(__func__, [&] {
    fake.worker->launch(static_cast<gpu::Kernel>(kernel - gpu::kKernels), {int(x), int(y), int(z)},
                        extra[1], *static_cast<std::size_t*>(extra[3]), own(stream));
  });
}

hipError_t hipMalloc(void** data, std::size_t bytes) {
  return allocate(__func__, data, bytes, Memory::device);
}

hipError_t hipHostMalloc(void** data, std::size_t bytes, unsigned flags) {
  require((flags & hipHostMallocMapped) != 0, "kernels cannot reach pinned memory");
  return allocate(__func__, data, bytes, Memory::pinned);
}

hipError_t hipMemcpyAsync(void* to, const void* from, std::size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream) {
  require(kind == hipMemcpyDefault, "a copy's kind");
  return attempt(__func__, [&] { fake.worker->copy(to, {from, bytes}, own(stream)); });
}

hipError_t hipMemcpy2DAsync(void* to, std::size_t to_stride, const void* from, std::size_t stride,
                            std::size_t bytes, std::size_t rows, hipMemcpyKind kind,
                            hipStream_t stream) {
  require(kind == hipMemcpyDefault && to_stride == bytes && stride >= bytes, "a copy's shape");
  return attempt(__func__,
                 [&] { fake.worker->copy(to, {from, bytes, rows, stride}, own(stream)); });
}

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
  require(flags == hipStreamNonBlocking && priority <= 0, "a stream's flags");
  return attempt(__func__, [&] {
    *stream = made<hipStream_t>(fake.worker->make_stream(priority < 0), "stream");
  });
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  require(flags == hipEventDisableTiming, "an event's flags");
  return attempt(__func__, [&] { *event = made<hipEvent_t>(fake.worker->make_event(), "event"); });
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return attempt(__func__, [&] { fake.worker->record(own(event), own(stream)); });
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  require(flags == 0, "a wait's flags");
  return attempt(__func__, [&] { fake.worker->follow(own(stream), own(event)); });
}

// The rest do their work even if they report a failure, which may be that of an earlier launch.

hipError_t hipDeviceSynchronize() {
  for (const auto& [handle, kind] : fake.live) {
    if (kind == "stream") fake.worker->wait(static_cast<gpu::Stream>(const_cast<void*>(handle)));
  }
  return status_of(__func__);
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  fake.worker->wait(own(stream));
  return status_of(__func__);
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  fake.worker->wait(own(event));
  return status_of(__func__);
}

hipError_t hipModuleUnload(hipModule_t module) {
  delete freed<std::string_view*>(module, "module");
  return status_of(__func__);
}

hipError_t hipFree(void* data) {
  fake.worker->release(freed(data, "device memory"), Memory::device);
  return status_of(__func__);
}

hipError_t hipHostFree(void* data) {
  fake.worker->release(freed(data, "pinned memory"), Memory::pinned);
  return status_of(__func__);
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  fake.worker->destroy(freed<gpu::Stream>(stream, "stream"));
  return status_of(__func__);
}

hipError_t hipEventDestroy(hipEvent_t event) {
  fake.worker->destroy(freed<gpu::Event>(event, "event"));
  return status_of(__func__);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
