#include "engine/takeover.hpp"

#include <fmt/core.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "mvfield/error.hpp"

namespace mvfield::detail {
namespace {

using kernels::Batch;
using kernels::FieldStore;
using kernels::FrameStore;
using kernels::Searcher;
using kernels::Task;

class TakeoverSearcher final : public Searcher {
 public:
  TakeoverSearcher(std::unique_ptr<Searcher> gpu, std::unique_ptr<Searcher> cpu)
      : gpu_(std::move(gpu)), cpu_(std::move(cpu)) {}

  Searcher& gpu() const { return *gpu_; }
  Searcher& cpu() const { return *cpu_; }

  /// Returns false if the GPU fails in `work`, and the CPU has to do it.
  template <class Work>
  bool survives(const Work& work) {
    try {
      work();
      return true;
    } catch (const BackendError& error) {
      if (uses_device_memory_ && !failed_) throw;
      std::call_once(failure_, [&] { take_over(error); });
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
  void spread(int count, const std::function<void(int)>& work) override {
    active().spread(count, work);
  }

  std::unique_ptr<FrameStore> make_frame() override;
  std::unique_ptr<FieldStore> make_field(const search::Plan& plan) override;
  std::unique_ptr<Batch> make_batch() override;
  std::unique_ptr<Allocation> allocate(std::size_t bytes, Memory memory) override;
  void score(const Task& task, std::span<const Candidate> candidates,
             std::span<Match> matches) override;

 private:
  Searcher& active() const { return failed_ ? *cpu_ : *gpu_; }

  void take_over(const BackendError& error) {
    successor_ = cpu_->info();
    successor_.reason = "the GPU failed";
    successor_.warning = takeover_warning(gpu_->info().device, error);
    failed_ = true;
  }

  std::unique_ptr<Searcher> gpu_;
  std::unique_ptr<Searcher> cpu_;
  std::atomic<bool> uses_device_memory_ = false;
  std::once_flag failure_;
  BackendInfo successor_;
  std::atomic<bool> failed_ = false;
};

enum class Side : std::uint8_t { gpu, cpu };

/// The caller's pixels stay unchanged while their Frame lives, so the CPU can start again from
/// them.
class TakeoverFrame final : public FrameStore {
 public:
  explicit TakeoverFrame(TakeoverSearcher& searcher) : searcher_(searcher) {}

  void prepare(const PictureView& picture, int first_row, int end_row) override {
    searcher_.note(picture.memory);
    const bool done = searcher_.on_gpu([&] {
      if (!gpu_) gpu_ = searcher_.gpu().make_frame();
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
    if (!cpu_) cpu_ = searcher_.cpu().make_frame();
    if (cpu_rows_ < rows_) cpu_->prepare(picture_, cpu_rows_, rows_);
    cpu_rows_ = rows_;
  }

  TakeoverSearcher& searcher_;
  std::unique_ptr<FrameStore> gpu_;
  std::mutex mutex_;  ///< Of what follows: any search of the frame may be the first on the CPU.
  std::unique_ptr<FrameStore> cpu_;
  PictureView picture_;
  int rows_ = 0;
  int cpu_rows_ = 0;
};

class TakeoverField final : public FieldStore {
 public:
  TakeoverField(TakeoverSearcher& searcher, const search::Plan& plan)
      : searcher_(searcher), plan_(plan) {}

  const search::Tally& tally() const override { return current_.load()->tally(); }
  const Match* matches() const override { return current_.load()->matches(); }
  const Match* device_matches() const override { return current_.load()->device_matches(); }

  /// From now on, the field is what that side finds.
  FieldStore* store(Side side) {
    std::unique_ptr<FieldStore>& own = side == Side::gpu ? gpu_ : cpu_;
    if (!own) own = (side == Side::gpu ? searcher_.gpu() : searcher_.cpu()).make_field(plan_);
    return current_ = own.get();
  }

 private:
  TakeoverSearcher& searcher_;
  const search::Plan& plan_;
  std::unique_ptr<FieldStore> gpu_;
  std::unique_ptr<FieldStore> cpu_;
  std::atomic<FieldStore*> current_ = nullptr;
};

Task task_on(Side side, Task task) {
  for (FrameStore** frame : {&task.frame, &task.references[0], &task.references[1]}) {
    if (*frame != nullptr) *frame = static_cast<TakeoverFrame*>(*frame)->store(side);
  }
  if (task.field != nullptr) task.field = static_cast<TakeoverField*>(task.field)->store(side);
  return task;
}

class TakeoverBatch final : public Batch {
 public:
  explicit TakeoverBatch(TakeoverSearcher& searcher) : searcher_(searcher) {}

  void start(const search::Plan& plan, std::span<const Task> tasks) override {
    plan_ = &plan;
    given_ = tasks;
    if (!searcher_.on_gpu([&] { start_on(Side::gpu); })) start_on(Side::cpu);
  }

  void finish() override {
    if (side_ == Side::gpu) {
      if (searcher_.survives([&] { gpu_->finish(); })) return;
      start_on(Side::cpu);
    }
    cpu_->finish();
  }

 private:
  void start_on(Side side) {
    std::unique_ptr<Batch>& batch = side == Side::gpu ? gpu_ : cpu_;
    if (!batch) batch = (side == Side::gpu ? searcher_.gpu() : searcher_.cpu()).make_batch();
    tasks_.clear();
    for (const Task& task : given_) tasks_.push_back(task_on(side, task));
    side_ = side;
    batch->start(*plan_, tasks_);
  }

  TakeoverSearcher& searcher_;
  std::unique_ptr<Batch> gpu_;
  std::unique_ptr<Batch> cpu_;
  Side side_ = Side::gpu;
  const search::Plan* plan_ = nullptr;
  std::span<const Task> given_;
  std::vector<Task> tasks_;
};

// These three make nothing on the GPU yet, so that they cannot fail there.
std::unique_ptr<FrameStore> TakeoverSearcher::make_frame() {
  return std::make_unique<TakeoverFrame>(*this);
}

std::unique_ptr<FieldStore> TakeoverSearcher::make_field(const search::Plan& plan) {
  return std::make_unique<TakeoverField>(*this, plan);
}

std::unique_ptr<Batch> TakeoverSearcher::make_batch() {
  return std::make_unique<TakeoverBatch>(*this);
}

std::unique_ptr<Allocation> TakeoverSearcher::allocate(std::size_t bytes, Memory memory) {
  std::unique_ptr<Allocation> allocation;
  if (!on_gpu([&] { allocation = gpu_->allocate(bytes, memory); })) {
    return cpu_->allocate(bytes, memory);
  }
  note(memory);
  return allocation;
}

void TakeoverSearcher::score(const Task& task, std::span<const Candidate> candidates,
                             std::span<Match> matches) {
  if (on_gpu([&] { gpu_->score(task_on(Side::gpu, task), candidates, matches); })) return;
  cpu_->score(task_on(Side::cpu, task), candidates, matches);
}

}  // namespace

std::unique_ptr<Searcher> with_takeover(std::unique_ptr<Searcher> gpu,
                                        std::unique_ptr<Searcher> cpu) {
  return std::make_unique<TakeoverSearcher>(std::move(gpu), std::move(cpu));
}

std::string takeover_warning(std::string_view gpu, const std::exception& error) {
  // The cure follows the semicolon, and this is it.
  const std::string_view message = error.what();
  return fmt::format("{} failed ({}), so the CPU took over; the results are the same", gpu,
                     message.substr(0, message.find(';')));
}

}  // namespace mvfield::detail
