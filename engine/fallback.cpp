#include "engine/backends.hpp"

#include <atomic>
#include <mutex>
#include <vector>

#include "mvfield/error.hpp"
#include "search/text.hpp"

namespace mvfield::detail {
namespace {

using kernels::Batch;
using kernels::Executor;
using kernels::FieldStore;
using kernels::FrameStore;
using kernels::Task;

class FallbackExecutor final : public Executor {
 public:
  FallbackExecutor(std::unique_ptr<Executor> gpu, std::unique_ptr<Executor> cpu, Log log)
      : gpu_(std::move(gpu)), cpu_(std::move(cpu)), log_(log) {}

  Executor& gpu() const { return *gpu_; }
  Executor& cpu() const { return *cpu_; }

  /// Returns false if the GPU fails in `work`, and the CPU has to do it.
  template <class Work>
  bool survives(const Work& work) {
    try {
      work();
      return true;
    } catch (const BackendError& error) {
      if (uses_device_memory_ && !failed_) throw;
      std::call_once(failure_, [&] { fall_back(error); });
      return false;
    }
  }
  /// The same, but a GPU that has failed gets no new work.
  template <class Work>
  bool on_gpu(const Work& work) {
    return !failed_ && survives(work);
  }

  void note(Memory memory) {
    if (memory == Memory::device) uses_device_memory_ = true;
  }

  BackendInfo info() const override { return active().info(); }
  const BackendInfo* successor() const override { return failed_ ? &successor_ : nullptr; }
  int batch_size() const override { return active().batch_size(); }
  std::string slow_path() const override { return active().slow_path(); }
  void spread(int count, const std::function<void(int)>& work) override {
    active().spread(count, work);
  }

  std::unique_ptr<FrameStore> make_frame() override;
  std::unique_ptr<FieldStore> make_field(const search::Plan& plan) override;
  std::unique_ptr<Batch> make_batch() override;
  std::unique_ptr<Allocation> allocate(std::size_t bytes, Memory memory) override;
  void score(const Task& task, const kernels::Scoring& scoring) override;
  void predict(const kernels::Prediction& prediction) const override { cpu_->predict(prediction); }
  kernels::DeviceKernels* device_kernels() override { return gpu_->device_kernels(); }
  kernels::BlendKernels& blend_kernels(Memory memory) override {
    return (memory == Memory::device ? gpu_ : cpu_)->blend_kernels(memory);
  }

 private:
  Executor& active() const { return failed_ ? *cpu_ : *gpu_; }

  void fall_back(const BackendError& error) {
    successor_ = cpu_->info();
    successor_.reason = "the GPU failed";
    successor_.warning = fallback_warning(gpu_->info().device, error);
    failed_ = true;
    log_(kLogWarning, successor_.warning.c_str());
  }

  std::unique_ptr<Executor> gpu_;
  std::unique_ptr<Executor> cpu_;
  Log log_;
  std::atomic<bool> uses_device_memory_ = false;
  std::once_flag failure_;
  BackendInfo successor_;
  std::atomic<bool> failed_ = false;
};

enum class Side : std::uint8_t { gpu, cpu };

/// The caller's pixels stay unchanged while their Frame lives, so the CPU can start again from
/// them.
class FallbackFrame final : public FrameStore {
 public:
  explicit FallbackFrame(FallbackExecutor& executor) : executor_(executor) {}

  void prepare(const PictureView& picture, int first_row, int end_row) override {
    executor_.note(picture.memory);
    const bool done = executor_.on_gpu([&] {
      if (!gpu_) gpu_ = executor_.gpu().make_frame();
      gpu_->prepare(picture, first_row, end_row);
    });
    const std::lock_guard lock(mutex_);
    if (first_row == 0) cpu_rows_ = 0;
    picture_ = picture;
    rows_ = end_row;
    if (!done) catch_up();
  }

  void release() noexcept override {
    if (gpu_) gpu_->release();
    if (cpu_) cpu_->release();
  }

  FrameStore* store(Side side) {
    if (side == Side::gpu) return gpu_.get();
    const std::lock_guard lock(mutex_);
    catch_up();
    return cpu_.get();
  }

 private:
  void catch_up() {
    if (!cpu_) cpu_ = executor_.cpu().make_frame();
    if (cpu_rows_ < rows_) cpu_->prepare(picture_, cpu_rows_, rows_);
    cpu_rows_ = rows_;
  }

  FallbackExecutor& executor_;
  std::unique_ptr<FrameStore> gpu_;
  std::mutex mutex_;  ///< Of what follows: any search of the frame may be the first on the CPU.
  std::unique_ptr<FrameStore> cpu_;
  PictureView picture_;
  int rows_ = 0;
  int cpu_rows_ = 0;
};

class FallbackField final : public FieldStore {
 public:
  FallbackField(FallbackExecutor& executor, const search::Plan& plan)
      : executor_(executor), plan_(plan) {}

  const search::Tally& tally() const override { return current_.load()->tally(); }
  const Match* matches() const override { return current_.load()->matches(); }
  const Match* device_matches() const override { return current_.load()->device_matches(); }

  /// From now on, the field is what that side finds.
  FieldStore* store(Side side) {
    std::unique_ptr<FieldStore>& own = side == Side::gpu ? gpu_ : cpu_;
    if (!own) own = (side == Side::gpu ? executor_.gpu() : executor_.cpu()).make_field(plan_);
    return current_ = own.get();
  }

 private:
  FallbackExecutor& executor_;
  const search::Plan& plan_;
  std::unique_ptr<FieldStore> gpu_;
  std::unique_ptr<FieldStore> cpu_;
  std::atomic<FieldStore*> current_ = nullptr;
};

Task task_on(Side side, Task task) {
  for (FrameStore** frame : {&task.frame, &task.references[0], &task.references[1]}) {
    if (*frame != nullptr) *frame = static_cast<FallbackFrame*>(*frame)->store(side);
  }
  if (task.field != nullptr) task.field = static_cast<FallbackField*>(task.field)->store(side);
  return task;
}

class FallbackBatch final : public Batch {
 public:
  explicit FallbackBatch(FallbackExecutor& executor) : executor_(executor) {}

  void start(const search::Plan& plan, std::span<const Task> tasks) override {
    plan_ = &plan;
    given_ = tasks;
    if (!executor_.on_gpu([&] { start_on(Side::gpu); })) start_on(Side::cpu);
  }

  void finish() override {
    if (side_ == Side::gpu) {
      if (executor_.survives([&] { gpu_->finish(); })) return;
      start_on(Side::cpu);
    }
    cpu_->finish();
  }

 private:
  void start_on(Side side) {
    std::unique_ptr<Batch>& batch = side == Side::gpu ? gpu_ : cpu_;
    if (!batch) batch = (side == Side::gpu ? executor_.gpu() : executor_.cpu()).make_batch();
    tasks_.clear();
    for (const Task& task : given_) tasks_.push_back(task_on(side, task));
    side_ = side;
    batch->start(*plan_, tasks_);
  }

  FallbackExecutor& executor_;
  std::unique_ptr<Batch> gpu_;
  std::unique_ptr<Batch> cpu_;
  Side side_ = Side::gpu;
  const search::Plan* plan_ = nullptr;
  std::span<const Task> given_;
  std::vector<Task> tasks_;
};

// These three make nothing on the GPU yet, so that they cannot fail there.
std::unique_ptr<FrameStore> FallbackExecutor::make_frame() {
  return std::make_unique<FallbackFrame>(*this);
}

std::unique_ptr<FieldStore> FallbackExecutor::make_field(const search::Plan& plan) {
  return std::make_unique<FallbackField>(*this, plan);
}

std::unique_ptr<Batch> FallbackExecutor::make_batch() {
  return std::make_unique<FallbackBatch>(*this);
}

std::unique_ptr<Allocation> FallbackExecutor::allocate(std::size_t bytes, Memory memory) {
  std::unique_ptr<Allocation> allocation;
  if (!on_gpu([&] { allocation = gpu_->allocate(bytes, memory); })) {
    return cpu_->allocate(bytes, memory);
  }
  note(memory);
  return allocation;
}

void FallbackExecutor::score(const Task& task, const kernels::Scoring& scoring) {
  if (on_gpu([&] { gpu_->score(task_on(Side::gpu, task), scoring); })) return;
  cpu_->score(task_on(Side::cpu, task), scoring);
}

}  // namespace

std::unique_ptr<Executor> with_fallback(std::unique_ptr<Executor> gpu,
                                        std::unique_ptr<Executor> cpu, Log log) {
  return std::make_unique<FallbackExecutor>(std::move(gpu), std::move(cpu), log);
}

std::string fallback_warning(std::string_view gpu, const std::exception& error) {
  // The cure follows the semicolon, and this is it.
  const std::string_view message = error.what();
  return text("{} failed ({}), so the CPU took over; the results are the same", gpu,
              message.substr(0, message.find(';')));
}

}  // namespace mvfield::detail
