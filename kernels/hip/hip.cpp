#include "kernels/hip/hip.hpp"

#include <algorithm>

#include "kernels/gpu/drivers.hpp"
#include "kernels/hip/library.hpp"
#include "kernels/hip/targets.hpp"
#include "search/text.hpp"

namespace mvfield::kernels::hip {
namespace {

/// Selects a device for a while, and leaves the caller's thread as it found it.
class Selection {
 public:
  explicit Selection(int device) : device_(device), before_(device) {
    status_ = library().hipGetDevice(&before_);
    if (status_ == Status::success && before_ != device) status_ = library().hipSetDevice(device);
  }
  Selection(const Selection&) = delete;
  Selection& operator=(const Selection&) = delete;
  ~Selection() {
    if (before_ != device_) library().hipSetDevice(before_);
  }

  Status status() const { return status_; }

 private:
  int device_;
  int before_;
  Status status_;
};

/// As isa.hpp has it.
int wave_of(std::string_view target) { return target.starts_with("gfx9") ? 64 : 32; }

class HipRuntime final : public gpu::Runtime {
 public:
  explicit HipRuntime(gpu::Gpu gpu) : gpu_(std::move(gpu)) {
    int release = 0;
    call("tell its release", hip_.hipRuntimeGetVersion, &release);
    image_ = image_for(gpu_.device.instructions, release);
    call("load its kernels", hip_.hipModuleLoadData, &module_, image_.data());
  }
  ~HipRuntime() override {
    clean_up(hip_.hipDeviceSynchronize);
    clean_up(hip_.hipModuleUnload, module_);
  }

  const gpu::Gpu& gpu() const override { return gpu_; }

  void* allocate(std::size_t bytes, Memory memory) override {
    void* data = nullptr;
    if (memory == Memory::pinned) {
      call("allocate pinned memory", hip_.hipHostMalloc, &data, bytes, kHostMapped | kHostCoherent);
    } else {
      call("allocate device memory", hip_.hipMalloc, &data, bytes);
    }
    return data;
  }

  void release(void* data, Memory memory) noexcept override {
    clean_up(hip_.hipDeviceSynchronize);
    clean_up(memory == Memory::pinned ? hip_.hipHostFree : hip_.hipFree, data);
  }

  Stream make_stream(bool urgent) override {
    int least = 0;
    int greatest = 0;
    call("make a stream", hip_.hipDeviceGetStreamPriorityRange, &least, &greatest);
    Stream stream = nullptr;
    // The least priority is below that of other streams, which is 0.
    call("make a stream", hip_.hipStreamCreateWithPriority, &stream, kStreamNonBlocking,
         urgent ? greatest : 0);
    return stream;
  }

  Event make_event() override {
    Event event = nullptr;
    call("make an event", hip_.hipEventCreateWithFlags, &event, kEventWithoutTiming);
    return event;
  }

  void destroy(Stream stream) noexcept override { clean_up(hip_.hipStreamDestroy, stream); }
  void destroy(Event event) noexcept override { clean_up(hip_.hipEventDestroy, event); }

  void record(Event event, Stream stream) override {
    call("order its work", hip_.hipEventRecord, event, stream);
  }
  void follow(Stream stream, Event event) override {
    call("order its work", hip_.hipStreamWaitEvent, stream, event, 0U);
  }
  void wait(Event event) override { call("finish a copy", hip_.hipEventSynchronize, event); }
  void wait(Stream stream) override { call("finish its work", hip_.hipStreamSynchronize, stream); }

  void copy(void* to, const gpu::Rows& from, Stream stream) override {
    if (from.contiguous()) {
      call("copy", hip_.hipMemcpyAsync, to, from.data, from.bytes * from.count,
           CopyKind::by_address, stream);
    } else {
      call("copy", hip_.hipMemcpy2DAsync, to, from.bytes, from.data, from.stride, from.bytes,
           from.count, CopyKind::by_address, stream);
    }
  }

  /// ROCm 5 documents only `extra` as a way to pass arguments.
  void launch(gpu::Kernel kernel, gpu::Groups groups, const void* argument, std::size_t bytes,
              Stream stream) override {
    const int threads = gpu::threads_of(kernel, wave_of(gpu_.device.instructions));
    void* extra[] = {reinterpret_cast<void*>(kArgumentData), const_cast<void*>(argument),
                     reinterpret_cast<void*>(kArgumentBytes), &bytes,
                     reinterpret_cast<void*>(kArgumentEnd)};
    call("launch a kernel", hip_.hipModuleLaunchKernel, entry_point(kernel), groups.x, groups.y,
         groups.z, threads, 1, 1, 0, stream, nullptr, extra);
  }

 private:
  template <class Call, class... Arguments>
  void call(const char* what, Call function, Arguments... arguments) const {
    const Selection selection(gpu_.device.index);
    hip_.check(selection.status(), "select its device");
    hip_.check(function(arguments...), what);
  }

  /// For where a failure has no one to hear it.
  template <class Call, class... Arguments>
  void clean_up(Call function, Arguments... arguments) const noexcept {
    const Selection selection(gpu_.device.index);
    function(arguments...);
  }

  Function entry_point(gpu::Kernel kernel) {
    return functions_.find(kernel, [this](const char* symbol) {
      Function found = nullptr;
      call("load a kernel", hip_.hipModuleGetFunction, &found, module_, symbol);
      return found;
    });
  }

  const Library& hip_ = library();
  gpu::Gpu gpu_;
  std::string image_;  ///< The runtime does not copy it.
  Module module_ = nullptr;
  gpu::EntryPoints<Function> functions_;
};

/// Empty if the library holds code for the target.
std::string problem_with(const std::string& target) {
  if (target.empty()) return "AMD's HIP runtime does not name its target";
  if (code_object_for(target) != nullptr) return {};
  return detail::text("this build has no code for {0}; build with -DMVFIELD_HIP_ARCHITECTURES={0}",
                      target);
}

gpu::Gpu describe(int index) {
  Properties properties{};
  const bool described = library().hipGetDeviceProperties(&properties, index) == Status::success;
  const auto attribute = [&](Attribute which) {
    int value = 0;
    library().hipDeviceGetAttribute(&value, which, index);
    return value;
  };
  const std::string target = described ? properties.target() : "";
  const std::string problem = problem_with(target);
  const char* name = properties.name[0] != '\0' ? properties.name : "AMD GPU";
  return {{Backend::hip, index, problem.empty(), name, target, problem},
          std::max(attribute(Attribute::compute_units), 1),
          std::max(attribute(Attribute::kilohertz) / 1000, 1)};
}

std::vector<gpu::Gpu> find_gpus() {
  const auto none = [](const std::string& problem) { return gpu::no_gpus(Backend::hip, problem); };
  const Library& hip = library();
  if (!hip.problem.empty()) return none(hip.problem);
  int count = 0;
  const Status status = hip.hipGetDeviceCount(&count);
  if (status != Status::success && status != Status::no_device) {
    return none(
        detail::text("AMD's HIP runtime does not start: {}", hip.hipGetErrorString(status)));
  }
  return count > 0 ? gpu::describe_gpus(count, describe) : none("AMD's HIP runtime finds no GPU");
}

}  // namespace

gpu::Vendor vendor() { return {Backend::hip, find_gpus, gpu::open_as<HipRuntime>}; }

}  // namespace mvfield::kernels::hip
