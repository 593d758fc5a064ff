// What the engine asks of a back end. The engine checks all arguments and recycles all objects.
// Any thread may call a back end; one thread at a time uses a store or a batch.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "mvfield/devices.hpp"
#include "mvfield/estimator.hpp"
#include "search/plan/plan.hpp"
#include "search/rules/job.hpp"

namespace mvfield::detail {

/// The memory behind a Buffer.
class Allocation {
 public:
  Allocation() = default;
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  virtual ~Allocation() = default;

  virtual std::span<std::byte> bytes() = 0;
  virtual Memory memory() const = 0;
  /// Copies to or from host memory, and returns when that is done.
  virtual void copy(std::byte* to, const std::byte* from, std::size_t count) = 0;
};

}  // namespace mvfield::detail

namespace mvfield::kernels {

class BlendKernels;
class DeviceKernels;

/// What a back end is made for. It outlives the back end.
struct Setup {
  Format format;
  Execution execution;
  search::Plan plan;
  search::Plan joint_plan;

  bool uses_chroma() const { return plan.scoring.chroma; }
  bool deep() const { return plan.rules.depth > 8; }
  /// Takes a sample of the caller's to the depth of the search.
  int import_shift() const { return format.depth + format.sample_shift() - plan.rules.depth; }
};

/// A prepared frame.
class FrameStore {
 public:
  FrameStore() = default;
  FrameStore(const FrameStore&) = delete;
  FrameStore& operator=(const FrameStore&) = delete;
  virtual ~FrameStore() = default;

  /// Takes in more of a picture. `first_row` is 0 for a new one, and otherwise the last `end_row`.
  /// Searches of the rows before it may be running.
  virtual void prepare(const PictureView& picture, int first_row, int end_row) = 0;
  /// The last handle is gone: the caller's pixels must not be read after this returns.
  virtual void release() noexcept {}
};

/// The results of one task, and its working fields.
class FieldStore {
 public:
  FieldStore() = default;
  FieldStore(const FieldStore&) = delete;
  FieldStore& operator=(const FieldStore&) = delete;
  virtual ~FieldStore() = default;

  /// These two are on the host, and valid once the batch has finished.
  virtual const search::Tally& tally() const = 0;
  virtual const Match* matches() const = 0;
  virtual const Match* device_matches() const { return nullptr; }
};

/// A search::Job in host terms. The spans are valid until the batch has finished.
struct Task {
  FrameStore* frame = nullptr;
  FrameStore* references[2] = {};
  FieldStore* field = nullptr;
  Rect region;
  int rows = 0;  ///< Luma rows that are ready in all its frames. No rule reads beyond them.
  bool seeded = false;
  search::Tally tally;                   ///< The value to start from.
  std::span<const Match> given[2];       ///< For a joint plan: what its two outputs start as.
  const Match* given_on_device[2] = {};  ///< The same in a GPU's memory, if they were found there.
  std::uint64_t serials[2] = {};         ///< As Prediction::Source::serial, for each reference.
  search::CostTable costs;
  std::span<const Vector> predictors;
  std::span<const std::uint16_t> lambdas;
  std::span<const int> hint_starts;
  std::span<const Vector> hints;
};

/// The caller's own candidates, for search::score_candidate() under a plan's scoring stage.
struct Scoring {
  const search::Plan& plan;
  std::span<const Candidate> candidates;
  std::span<const Vector> others;  ///< One for each, if that is the joint plan.
  std::span<Match> matches;
};

/// One block of one plane, all in host memory: the prediction from a source, or the mean of two.
struct Prediction {
  struct Source {
    search::Surface plane;
    int x;  ///< Where the block lies in that plane.
    int y;
    Vector vector;
    Weight weight;  ///< For luma.
    /// Never the same for other pixels, so that their half pixels can be kept. 0 keeps none.
    std::uint64_t serial;
  };

  const search::Rules& rules;
  bool is_chroma;
  Size size;
  Size block;  ///< As for search::taps_for().
  std::span<const Source> sources;
  MutablePlaneView to;  ///< The block's first sample.
};

/// Runs tasks, perhaps in the background. Every start() that returns is followed by a finish(), and
/// its tasks stay in place until then.
class Batch {
 public:
  Batch() = default;
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  virtual ~Batch() = default;

  /// `plan` is one of the Setup's two.
  virtual void start(const search::Plan& plan, std::span<const Task> tasks) = 0;
  virtual void finish() = 0;
};

class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  virtual BackendInfo info() const = 0;
  /// The back end that has taken over from this one, or null. Once it is there, it never changes.
  virtual const BackendInfo* successor() const { return nullptr; }
  virtual int batch_size() const = 0;
  /// As Estimator::slow_path().
  virtual std::string slow_path() const { return {}; }
  /// Calls work(0) to work(count - 1), on as many of the host's threads as the back end may use.
  virtual void spread(int count, const std::function<void(int)>& work) {
    for (int i = 0; i < count; ++i) work(i);
  }

  // The executor outlives all that these make.
  virtual std::unique_ptr<FrameStore> make_frame() = 0;
  virtual std::unique_ptr<FieldStore> make_field(const search::Plan& plan) = 0;
  virtual std::unique_ptr<Batch> make_batch() = 0;
  virtual std::unique_ptr<detail::Allocation> allocate(std::size_t bytes, Memory memory) = 0;

  /// Whether a store that another executor made, for the same Format, may be in this one's tasks.
  virtual bool can_search(const FrameStore& /*foreign*/) const { return false; }

  /// The task has no field.
  virtual void score(const Task& task, const Scoring& scoring) = 0;
  virtual void predict(const Prediction& prediction) const = 0;
  /// Null if the back end has no memory of its own.
  virtual DeviceKernels* device_kernels() { return nullptr; }
  /// For planes on the host or, if it has device_kernels(), in its own memory.
  virtual BlendKernels& blend_kernels(Memory memory) = 0;
};

}  // namespace mvfield::kernels
