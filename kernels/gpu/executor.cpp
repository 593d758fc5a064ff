
#include "kernels/gpu/executor.hpp"

#include <algorithm>

#include "kernels/cpu/cpu.hpp"
#include "kernels/gpu/batch.hpp"
#include "kernels/gpu/pictures.hpp"
#include "kernels/host/blender.hpp"

namespace mvfield::kernels::gpu {
namespace {

class GpuAllocation final : public detail::Allocation {
 public:
  GpuAllocation(Runtime& runtime, Stream stream, std::size_t bytes, Memory memory)
      : runtime_(runtime), stream_(stream), memory_(memory), storage_(runtime, memory) {
    if (memory == Memory::host) pageable_.resize(bytes);
    bytes_ = {memory == Memory::host ? pageable_.data() : storage_.reserve(bytes), bytes};
  }

  std::span<std::byte> bytes() override { return bytes_; }
  Memory memory() const override { return memory_; }
  void copy(std::byte* to, const std::byte* from, std::size_t count) override {
    if (memory_ == Memory::device) {
      runtime_.copy(to, {from, count}, stream_);
      runtime_.wait(stream_);
    } else {
      std::copy_n(from, count, to);
    }
  }

 private:
  Runtime& runtime_;
  Stream stream_;
  Memory memory_;
  Storage storage_;
  std::vector<std::byte> pageable_;
  std::span<std::byte> bytes_;
};

class GpuExecutor final : public Executor {
 public:
  GpuExecutor(const Setup& setup, std::unique_ptr<Runtime> runtime)
      : pipeline_(setup, std::move(runtime)),
        runtime_(*pipeline_.runtime),
        pictures_(runtime_, static_cast<Stream>(setup.execution.stream)) {}

  BackendInfo info() const override {
    const Device& device = runtime_.gpu().device;
    return {device.backend, device.name, device.instructions, pipeline_.workers.count(), {}};
  }

  /// A wave takes a whole patch, so it takes many pairs to give every unit some dozens of waves.
  int batch_size() const override {
    constexpr std::int64_t kSamplesPerUnit = 1 << 19;
    const Size size = pipeline_.setup.format.size;
    // The host splits one batch's trees while the device searches the next, so those are shorter.
    const auto is_tree = [](const search::Stage& stage) { return stage.tree_stages > 0; };
    const int parts = std::ranges::any_of(pipeline_.setup.plan.stages, is_tree) ? 3 : 1;
    const std::int64_t pairs =
        runtime_.gpu().units * kSamplesPerUnit / (std::int64_t{size.width} * size.height * parts);
    return static_cast<int>(std::clamp<std::int64_t>(pairs, 2, 64));
  }

  void spread(int count, const std::function<void(int)>& work) override {
    pipeline_.workers.spread(count, 1, [&](int first, int end) {
      for (int i = first; i < end; ++i) work(i);
    });
  }

  std::unique_ptr<FrameStore> make_frame() override {
    return std::make_unique<GpuFrame>(runtime_, pipeline_.setup, pipeline_.layout,
                                      pipeline_.uploader);
  }
  std::unique_ptr<FieldStore> make_field(const search::Plan& plan) override {
    return std::make_unique<GpuField>(runtime_, plan, !pipeline_.setup.execution.fields_on_device);
  }
  std::unique_ptr<Batch> make_batch() override { return std::make_unique<GpuBatch>(pipeline_); }
  std::unique_ptr<detail::Allocation> allocate(std::size_t bytes, Memory memory) override {
    return std::make_unique<GpuAllocation>(runtime_, pipeline_.uploader.stream(), bytes, memory);
  }

  void score(const Task& task, const Scoring& scoring) override {
    scorings_.take([&] { return GpuBatch(pipeline_); })->score(task, scoring);
  }

  /// Host memory is predicted where it lies, which is quicker than two trips over the bus.
  void predict(const Prediction& prediction) const override { host_->predict(prediction); }
  DeviceKernels* device_kernels() override { return &pictures_; }
  BlendKernels& blend_kernels(Memory memory) override {
    if (memory == Memory::device) return pictures_;
    return blender_;
  }

 private:
  Pipeline pipeline_;
  Runtime& runtime_;
  std::unique_ptr<const HostKernels> host_ = cpu_kernels(Simd::automatic);
  HostBlender blender_{*host_, pipeline_.workers};
  GpuPlaneKernels pictures_;
  detail::Pool<GpuBatch> scorings_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(const Setup& setup, std::unique_ptr<Runtime> runtime) {
  return std::make_unique<GpuExecutor>(setup, std::move(runtime));
}

}  // namespace mvfield::kernels::gpu
