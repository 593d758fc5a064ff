// The motion estimator.
//
//   mvfield::Estimator estimator({.size = {1920, 1080}}, {.preset = mvfield::Preset::fast});
//   const mvfield::Frame reference = estimator.prepare({{{{luma0, stride}}}});
//   const mvfield::Frame frame = estimator.prepare({{{{luma1, stride}}}});
//   const mvfield::Field field = estimator.estimate({frame, reference});
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "mvfield/buffer.hpp"
#include "mvfield/field.hpp"
#include "mvfield/picture.hpp"
#include "mvfield/settings.hpp"

namespace mvfield {

namespace detail {
class Engine;
struct FrameState;
struct Submission;
}  // namespace detail

/// A picture that is ready to be searched, or searched in, any number of times. It is a cheap,
/// shared handle. The pixels are not copied: they must stay unchanged while a copy of it lives.
/// Every estimator of the same Format takes it.
class Frame {
 public:
  Frame() = default;
  explicit operator bool() const { return state_ != nullptr; }

 private:
  friend class detail::Engine;
  std::shared_ptr<detail::FrameState> state_;
};

/// A seed for every block whose centre lies in `area`. If it is the best, the search goes on from
/// it.
struct Hint {
  Rect area;
  Vector vector;
};

/// A finished field whose vectors are hints, scaled by distance / field_distance. The distances
/// count frames from a frame to its reference: that of the new search, and that of `field`.
struct Seeds {
  Field field;
  int distance = 1;
  int field_distance = 1;
};

/// One search. The spans are read before submit() returns.
struct Pair {
  Frame frame;
  Frame reference;
  /// Searches only the blocks that this touches. All zero means the whole picture.
  Rect region{};
  std::span<const Hint> hints{};
  /// Empty, or one for each block of Estimator::grid(region).
  std::span<const Vector> predictors{};
  std::span<const std::uint16_t> lambdas{};
  std::span<const Seeds> seeds{};
  /// Takes the place of lambda * bits. Entry n is what a component costs that is n quarter pixels
  /// from the predictor's, in the metric's units. The last entry serves for all that are further.
  std::span<const std::uint16_t> vector_costs{};
  Weight weight{};  ///< The caller's own, in place of Settings::fades.
};

/// Two finished searches of the same frame and region, to be refined as one bi-prediction.
struct Joint {
  Frame frame;
  Frame first_reference;
  Field first;
  Frame second_reference;
  Field second;
  std::span<const std::uint16_t> lambdas{};
  std::span<const std::uint16_t> vector_costs{};
};

/// A block of any size up to 64x64, anywhere in the picture, and a vector to score for it.
struct Candidate {
  Rect area;
  Vector vector;
  Vector predictor{};
};

/// A block as for Candidate, and where its prediction goes.
struct Prediction {
  Rect area;
  Vector vector;
  /// The block's first sample in planes of host memory, in the estimator's Format. A null plane is
  /// left out. A chroma sample belongs to the block that holds its top-left luma sample.
  MutablePicture to;
};

/// The other half of bi-predictions, which is averaged with the first.
struct SecondReference {
  Frame frame;
  std::span<const Vector> vectors;  ///< One for each candidate or block.
  Weight weight{};
};

/// Work in flight. Destroying it waits for the work, and drops any error.
class [[nodiscard]] Pending {
 public:
  Pending() = default;
  explicit Pending(std::shared_ptr<detail::Submission> work) : work_(std::move(work)) {}
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;
  Pending(Pending&&) noexcept = default;
  Pending& operator=(Pending&& other) noexcept;
  ~Pending();

  /// Returns when the fields are complete, or throws why they are not.
  void wait();

 private:
  std::shared_ptr<detail::Submission> work_;
};

struct BackendInfo {
  Backend backend = Backend::cpu;
  std::string device;        ///< The processor's name.
  std::string instructions;  ///< Such as "avx2" or "sm_90".
  int threads = 1;
  std::string reason;  ///< Why Backend::automatic picked it. Empty if it was named.
  /// Not empty if Backend::automatic picked a GPU that failed, so that the CPU took over. The
  /// fields are the same. It is one line, for the caller to show.
  std::string warning{};
};

/// Searches pictures of one format with one set of settings. Any thread may call any function at
/// any time. Storage is recycled, so a steady stream of frames allocates nothing.
class Estimator {
 public:
  /// Throws InvalidArgument, or BackendError if a named back end cannot run.
  explicit Estimator(const Format& format, const Settings& settings = {},
                     const Execution& execution = {});

  const Format& format() const;
  /// The settings as resolved() gives them.
  const Settings& settings() const;
  /// The back end that runs now. It changes if the CPU takes over, so look at its `warning` after a
  /// search. What an earlier call returned stays valid, and unchanged.
  const BackendInfo& backend() const;
  /// The blocks that a search of `region` returns.
  Grid grid(Rect region = {}) const;
  /// How many pairs in one call keep the back end busy.
  int batch_size() const;
  /// Empty if the settings run on the back end's tuned kernels, and otherwise a line on why not.
  std::string slow_path() const;

  Frame prepare(const PictureView& picture) const;

  /// Starts a frame whose rows are still being written. None is read until rows_ready() says so.
  Frame prepare_by_rows(const PictureView& picture) const;
  /// Declares the first `rows` luma rows, and their chroma, final. One thread at a time may call
  /// this for a frame, while others search the rows that were ready before.
  void rows_ready(const Frame& frame, int rows) const;
  /// How many rows of both frames a search of `region` may read. With fewer ready, it throws.
  int rows_needed(Rect region) const;

  Field estimate(const Pair& pair) const;
  void estimate(std::span<const Pair> pairs, std::span<Field> fields) const;
  /// Sets `fields` and starts the work. Their matches may be read after Pending::wait().
  Pending submit(std::span<const Pair> pairs, std::span<Field> fields) const;

  /// Moves each block's two vectors to lower the cost of their averaged prediction. Both layers of
  /// the result carry that prediction's distortion, and a cost with the bits of both vectors.
  Field refine_jointly(const Joint& joint) const;
  /// The same for many, in the background. The spans are read before it returns.
  Pending submit_jointly(std::span<const Joint> joints, std::span<Field> fields) const;

  /// Scores the caller's own candidates with this estimator's metric, filter, edge and lambda.
  void score(const Frame& frame, const Frame& reference, std::span<const Candidate> candidates,
             std::span<Match> matches, Weight weight = {}) const;
  /// The same for bi-predictions. A cost leaves out the bits of the second vector.
  void score(const Frame& frame, const Frame& reference, std::span<const Candidate> candidates,
             std::span<Match> matches, Weight weight, const SecondReference& second) const;

  /// A field of the caller's own matches, such as score() gives: one for each block of each layer
  /// in turn. It can be compensated, drawn and analysed. It has no intra costs and no flags.
  Field field_of(std::span<const Match> matches, Weight weight = {}) const;

  /// Predicts the caller's own blocks from a frame in host memory, as score() and compensate() do.
  void predict(const Frame& reference, std::span<const Prediction> blocks,
               Weight weight = {}) const;
  void predict(const Frame& reference, std::span<const Prediction> blocks, Weight weight,
               const SecondReference& second) const;

  /// On a CPU back end, every kind of memory is ordinary host memory.
  Buffer allocate(std::size_t bytes, Memory memory) const;

 private:
  friend class detail::Engine;
  Estimator() = default;
  std::shared_ptr<detail::Engine> engine_;
};

}  // namespace mvfield
