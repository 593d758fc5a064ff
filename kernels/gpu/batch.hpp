// Tasks on their way through the device. Each batch has a stream, so that batches overlap.
#pragma once

#include <vector>

#include "kernels/gpu/deriver.hpp"
#include "kernels/gpu/dispatch.hpp"

namespace mvfield::kernels::gpu {

/// What the frames and batches of one executor have in common.
struct Pipeline {
  Pipeline(const Setup& made_for, std::unique_ptr<Runtime> vendor);

  const Setup& setup;
  std::unique_ptr<Runtime> runtime;
  FrameLayout layout;
  Workers workers;
  Uploader uploader;
  Deriver deriver;
  /// It is urgent, as a download would otherwise wait until the next batch had left the device
  /// idle.
  OwnedStream downloads;
};

class GpuField final : public FieldStore {
 public:
  GpuField(Runtime& runtime, const search::Plan& plan, bool downloads);

  const search::Tally& tally() const override;
  const Match* matches() const override;
  const Match* device_matches() const override { return working_matches(); }

  Match* working_matches() const;
  /// Adds what takes the job's results to the host.
  void list_downloads(const search::Job& job, std::vector<Copy>& copies) const;

 private:
  const search::Plan& plan_;
  Storage device_;
  Storage host_;  ///< The tally, and then the matches.
  std::size_t downloaded_matches_;
};

/// A batch's inputs, gathered in pinned memory so that one copy takes them to the device.
class Parcel {
 public:
  explicit Parcel(Runtime& runtime)
      : pinned_(runtime, Memory::pinned), device_(runtime, Memory::device) {}

  /// What add() takes for so many values.
  template <class T>
  static std::size_t room_for(std::span<const T> values) {
    return round_up<std::size_t>(values.size_bytes(), kChunkBytes);
  }

  void open(std::size_t bytes);
  /// Returns where the device will find the values, or null if there are none.
  template <class T>
  T* add(std::span<const T> values) {
    return values.empty() ? nullptr : static_cast<T*>(add_bytes(std::as_bytes(values)));
  }
  void send(const Queue& queue) const;

 private:
  void* add_bytes(std::span<const std::byte> bytes);

  Storage pinned_;
  Storage device_;
  std::size_t used_ = 0;
};

class GpuBatch final : public Batch {
 public:
  explicit GpuBatch(Pipeline& pipeline);

  void start(const search::Plan& plan, std::span<const Task> tasks) override;
  void finish() override;

  /// As Executor::score().
  void score(const Task& task, const Scoring& scoring);
  void recycle() {}

 private:
  template <class Work>
  void enqueue(std::span<const Task> tasks, const Work& work);
  const search::Job* pack(std::span<const Task> tasks, std::size_t spare_bytes);
  void copy_given(const search::Plan& plan, std::span<const Task> tasks);
  void search(const search::Plan& plan, const search::Job* jobs);
  void download(std::span<const Task> tasks);

  Pipeline& pipeline_;
  OwnedStream stream_;
  OwnedEvent event_;
  Queue queue_;
  Parcel parcel_;
  Scratch scratch_;
  Storage scores_;
  std::vector<search::Job> jobs_;
  std::vector<search::Job> sorted_;
  std::vector<Copy> copies_;
};

}  // namespace mvfield::kernels::gpu
