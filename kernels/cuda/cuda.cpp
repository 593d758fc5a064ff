#include "kernels/cuda/cuda.hpp"

#include <array>
#include <map>
#include <mutex>

#include "kernels/cuda/driver.hpp"
#include "kernels/cuda/fatbin.hpp"
#include "kernels/gpu/drivers.hpp"
#include "search/text.hpp"

namespace mvfield::kernels::cuda {
namespace {

using gpu::Event;
using gpu::Stream;

constexpr int kWave = 32;

CUstream native(Stream stream) { return reinterpret_cast<CUstream>(stream); }
CUevent native(Event event) { return reinterpret_cast<CUevent>(event); }
CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

/// Makes a context current for a while, and leaves the caller's thread as it found it.
class Current {
 public:
  explicit Current(CUcontext context) : pushed_(driver().push_context(context) == CUDA_SUCCESS) {}
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    CUcontext popped = nullptr;
    if (pushed_) driver().pop_context(&popped);
  }

 private:
  bool pushed_;
};

/// A device's primary context, which the CUDA runtime uses too, with our kernels in it. It lasts as
/// long as the process, because starting one takes far longer than most searches.
class Context {
 public:
  static Context& of(int index) {
    static std::mutex mutex;
    static std::map<int, Context> contexts;
    const std::lock_guard lock(mutex);
    return contexts.try_emplace(index, index).first->second;
  }

  explicit Context(int index) {
    CUdevice device = 0;
    driver().check(driver().device(&device, index), "find the device");
    driver().check(driver().retain_context(&context_, device), "start a context");
    const Current current(context_);
    driver().check(driver().load_module(&module_, mvfield_cuda_fatbin), "load its kernels");
  }

  CUcontext handle() const { return context_; }

  CUfunction function(gpu::Kernel kernel) {
    return functions_.find(kernel, [this](const char* symbol) {
      CUfunction found = nullptr;
      driver().check(driver().function(&found, module_, symbol), "load a kernel");
      return found;
    });
  }

 private:
  CUcontext context_ = nullptr;
  CUmodule module_ = nullptr;
  gpu::EntryPoints<CUfunction> functions_;
};

class CudaRuntime final : public gpu::Runtime {
 public:
  explicit CudaRuntime(gpu::Gpu gpu)
      : gpu_(std::move(gpu)), context_(Context::of(gpu_.device.index)) {}

  const gpu::Gpu& gpu() const override { return gpu_; }
  bool has(gpu::Kernel /*shortcut*/) const override { return true; }

  void* allocate(std::size_t bytes, Memory memory) override {
    if (memory == Memory::pinned) {
      void* data = nullptr;
      call("allocate pinned memory", cuda_.allocate_pinned, &data, bytes,
           CU_MEMHOSTALLOC_DEVICEMAP);
      return data;
    }
    CUdeviceptr data = 0;
    call("allocate device memory", cuda_.allocate, &data, bytes);
    return reinterpret_cast<void*>(data);  // NOLINT(performance-no-int-to-ptr)
  }

  void release(void* data, Memory memory) noexcept override {
    const Current current(context_.handle());
    cuda_.wait_for_context();
    memory == Memory::pinned ? cuda_.free_pinned(data) : cuda_.free(address(data));
  }

  Stream make_stream(bool urgent) override {
    int least = 0;
    int greatest = 0;
    call("make a stream", cuda_.priority_range, &least, &greatest);
    CUstream stream = nullptr;
    call("make a stream", cuda_.make_stream, &stream, CU_STREAM_NON_BLOCKING,
         urgent ? greatest : least);
    return reinterpret_cast<Stream>(stream);
  }

  Event make_event() override {
    CUevent event = nullptr;
    call("make an event", cuda_.make_event, &event, CU_EVENT_DISABLE_TIMING);
    return reinterpret_cast<Event>(event);
  }

  void destroy(Stream stream) noexcept override {
    const Current current(context_.handle());
    cuda_.destroy_stream(native(stream));
  }
  void destroy(Event event) noexcept override {
    const Current current(context_.handle());
    cuda_.destroy_event(native(event));
  }

  void record(Event event, Stream stream) override {
    call("order its work", cuda_.record, native(event), native(stream));
  }
  void follow(Stream stream, Event event) override {
    call("order its work", cuda_.follow, native(stream), native(event), 0);
  }
  void wait(Event event) override { call("finish a copy", cuda_.wait_for_event, native(event)); }
  void wait(Stream stream) override {
    call("finish its work", cuda_.wait_for_stream, native(stream));
  }

  void copy(void* to, const gpu::Rows& from, Stream stream) override {
    if (from.contiguous()) {
      return call("copy", cuda_.copy, address(to), address(from.data), from.bytes * from.count,
                  native(stream));
    }
    const CUDA_MEMCPY2D rows{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .srcDevice = address(from.data),
                             .srcPitch = from.stride,
                             .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .dstDevice = address(to),
                             .dstPitch = from.bytes,
                             .WidthInBytes = from.bytes,
                             .Height = from.count};
    call("copy", cuda_.copy_rows, &rows, native(stream));
  }

  void launch(gpu::Kernel kernel, gpu::Groups groups, const void* argument, std::size_t /*bytes*/,
              Stream stream) override {
    const Current current(context_.handle());
    void* arguments[] = {const_cast<void*>(argument)};
    cuda_.check(
        cuda_.launch(context_.function(kernel), groups.x, groups.y, groups.z,
                     gpu::threads_of(kernel, kWave), 1, 1, 0, native(stream), arguments, nullptr),
        "launch a kernel");
  }

 private:
  template <class Function, class... Arguments>
  void call(const char* what, Function function, Arguments... arguments) const {
    const Current current(context_.handle());
    cuda_.check(function(arguments...), what);
  }

  const Driver& cuda_ = driver();
  gpu::Gpu gpu_;
  Context& context_;
};

gpu::Gpu describe(int index) {
  CUdevice device = 0;
  std::array<char, 256> name{};
  driver().device(&device, index);
  driver().device_name(name.data(), name.size() - 1, device);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    driver().device_attribute(&value, which, device);
    return value;
  };
  const int capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  const std::string problem = embedded_fatbin().problem_with(capability, driver().release);
  return {{Backend::cuda, index, problem.empty(), name.data(), detail::text("sm_{}", capability),
           problem},
          attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000};
}

std::vector<gpu::Gpu> find_gpus() {
  const std::string& problem = driver().problem;
  int count = 0;
  if (problem.empty()) driver().device_count(&count);
  if (count > 0) return gpu::describe_gpus(count, describe);
  return gpu::no_gpus(Backend::cuda, problem.empty() ? "NVIDIA's driver finds no GPU" : problem);
}

}  // namespace

gpu::Vendor vendor() { return {Backend::cuda, find_gpus, gpu::open_as<CudaRuntime>}; }

}  // namespace mvfield::kernels::cuda
