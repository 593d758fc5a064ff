// Turns the caller's requests into tasks for a back end, and recycles what they use.
#pragma once

#include <functional>

#include "engine/state.hpp"
#include "kernels/pool.hpp"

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
  static const std::shared_ptr<const Core>& core_of(const Estimator& estimator) {
    return estimator.engine_->core_;
  }
  /// The region grown to whole blocks. An empty one is the picture.
  Rect aligned(Rect region) const;
  int rows_needed(Rect region) const;

  Frame begin_frame(const PictureView& picture);
  void extend_frame(const Frame& frame, int rows) const;

  Pending submit(std::span<const Pair> pairs, std::span<Field> fields);
  Pending submit(std::span<const Joint> joints, std::span<Field> fields);
  /// `second` may be null, here and below.
  void score(const Frame& frame, const Frame& reference, std::span<const Candidate> candidates,
             std::span<Match> matches, Weight weight, const SecondReference* second);
  void predict(const Frame& reference, std::span<const Prediction> blocks, Weight weight,
               const SecondReference* second) const;

  Field field_of(std::span<const Match> matches, Weight weight) const;
  /// The back end that found a field.
  static kernels::Executor& executor_of(const Field& field) {
    return *field.state().core->executor;
  }

 private:
  FrameState& state_of(const Frame& frame) const;
  kernels::FrameStore* store_of(const Frame& frame);
  kernels::Task task_for(const Frame& frame, const Frame& reference, Rect region, int rows);
  void add_second(kernels::Task& task, const Frame& reference, int rows);
  std::shared_ptr<Submission> begin_submission();
  std::shared_ptr<FieldState> begin_field(bool joint, Rect region);
  void lay_out(FieldState& field, Rect region) const;
  std::shared_ptr<FieldState> add_pair(Submission& work, const Pair& pair);
  void add_hints(Submission& work, std::span<const Pair> pairs) const;
  void add_joint(Submission& work, const Joint& joint);
  static Pending start(std::shared_ptr<Submission> work, const search::Plan& plan,
                       std::span<Field> fields);
  int ready_rows(const Frame& frame, int needed) const;

  std::shared_ptr<const Core> core_;
  Pool<FrameState> frames_;
  Pool<FieldState> fields_;
  Pool<FieldState> joint_fields_;
  Pool<Submission> submissions_;
};

}  // namespace mvfield::detail
