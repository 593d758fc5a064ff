// Turns the caller's requests into tasks for a back end, and recycles what they use.
#pragma once

#include <functional>

#include "engine/pool.hpp"
#include "engine/state.hpp"

namespace mvfield::detail {

using ExecutorFactory = std::function<std::unique_ptr<kernels::Executor>(const kernels::Setup&)>;

class Engine {
 public:
  /// Without a factory, `execution` picks the back end.
  Engine(const Format& format, const Settings& settings, const Execution& execution,
         const ExecutorFactory& factory = {});

  /// An estimator on a back end that no Execution names.
  static Estimator estimator_over(const ExecutorFactory& factory, const Format& format,
                                  const Settings& settings, const Execution& execution = {});

  const Core& core() const { return *core_; }
  /// The region grown to whole blocks. An empty one is the picture.
  Rect aligned(Rect region) const;
  int rows_needed(Rect region) const;

  Frame begin_frame(const PictureView& picture);
  void extend_frame(const Frame& frame, int rows) const;

  Pending submit(std::span<const Pair> pairs, std::span<Field> fields);
  Field refine_jointly(const Joint& joint);
  void score(const Frame& frame, const Frame& reference, std::span<const Candidate> candidates,
             std::span<Match> matches, Weight weight) const;

 private:
  FrameState& state_of(const Frame& frame) const;
  kernels::Task task_for(const Frame& frame, const Frame& reference, Rect region, int rows) const;
  std::shared_ptr<Submission> begin_submission();
  std::shared_ptr<FieldState> begin_field(bool joint, Rect region);
  std::shared_ptr<FieldState> add_pair(Submission& work, const Pair& pair);
  int ready_rows(const Frame& frame, int needed) const;

  std::shared_ptr<const Core> core_;
  Pool<FrameState> frames_;
  Pool<FieldState> fields_;
  Pool<FieldState> joint_fields_;
  Pool<Submission> submissions_;
};

}  // namespace mvfield::detail
