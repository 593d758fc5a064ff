// Searches a video: push frames in order, and take each frame's fields in the same order.
//
//   mvfield::Sequence sequence({.preset = mvfield::Preset::fast});
//   while (decode(picture)) {
//     sequence.push({format, picture});
//     while (const auto result = sequence.take()) use(*result);
//   }
//   sequence.finish();
//   while (const auto result = sequence.take()) use(*result);
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "mvfield/estimator.hpp"

namespace mvfield {

namespace detail {
class Driver;
}

/// A frame as it is pushed, and as a result gives it back.
struct SequenceFrame {
  Format format;
  PictureView picture;
  /// Keeps the pixels alive and unchanged. It is dropped, on the thread that lets the last of them
  /// go, once neither the sequence nor a result needs the frame. If it is null, they are copied:
  /// those in device memory as by PixelWork::copy(), which may change `format`.
  std::shared_ptr<const void> owner{};
  void* tag = nullptr;  ///< The caller's own.
  /// 0 is the one after the last. A higher number leaves a gap, whose frames do not exist.
  std::int64_t number = 0;
  /// The frame only serves as a reference. Its result names its references, but has no fields.
  bool skip_search = false;
  /// If not 0, the planes are R, G and B, with this many samples from a pixel to the next. A result
  /// gives such a frame back as grey, with the luma that was searched.
  int rgb_step = 0;
};

using SharedFrame = std::shared_ptr<const SequenceFrame>;

struct SequenceOptions {
  std::vector<int> offsets{-1};  ///< From a frame's number to its references' numbers.
  bool second_clip = false;      ///< The references are those of Sequence::push_reference().
  bool bi = false;  ///< Also refines the first two fields of each frame as one prediction.
  int history = 0;  ///< How many frames before its own a result gives, whatever the offsets are.
  int batch = 0;    ///< Pairs in one call to the back end. 0 is Estimator::batch_size().
  /// Asked once for each pair, with the two frames' numbers, on the thread that calls the sequence.
  std::function<std::vector<Hint>(std::int64_t frame, std::int64_t reference)> hints{};
  /// One with the same settings to start with, so that its start-up and its memory are reused.
  std::optional<Estimator> estimator{};
  /// Asked as `hints` is, of each pair that the offsets give. One that it declines is left out.
  std::function<bool(std::int64_t frame, std::int64_t reference)> wants{};
};

/// Everything found for one frame. It keeps its frames alive, and may outlive the sequence.
struct FrameResult {
  struct Reference {
    SharedFrame frame;
    Field field{};
    std::vector<Hint> hints{};  ///< Those that the search was given.
  };

  SharedFrame frame;
  Estimator estimator;  ///< The one that found the fields, or without any, the latest one.
  /// In the order of the offsets, without those that do not exist or are misfits.
  std::vector<Reference> references{};
  /// References of another size or depth or, with Settings::chroma, another chroma layout.
  std::vector<SharedFrame> misfits{};
  std::vector<SharedFrame> history{};  ///< The nearest first. It ends at a gap.
  Field joint{};                       ///< With SequenceOptions::bi, if there are two references.
};

/// Gathers pairs into batches, and searches each while the caller pushes the next one's frames.
/// Frames may change format. One thread at a time may call a sequence.
///
/// A frame that push() refuses changes nothing. If a search fails, take() still gives the results
/// before it. Then take() throws the failure, as every push does from then on.
class Sequence {
 public:
  /// Throws InvalidArgument. The back end starts with the first frame, whose push may so throw
  /// BackendError.
  explicit Sequence(const Settings& settings = {}, const Execution& execution = {},
                    SequenceOptions options = {});
  Sequence(Sequence&& other) noexcept;
  Sequence& operator=(Sequence&& other) noexcept;
  /// Waits for the work in flight, and drops its results.
  ~Sequence();

  /// May wait for an earlier batch. Results pile up until they are taken.
  void push(SequenceFrame frame);
  /// The next frame's result, or nothing if it is not finished. It never waits.
  std::optional<FrameResult> take();

  /// Finishes each frame whose references have all come, without waiting for a full batch. After
  /// every push, that gives the least latency.
  void flush();
  /// Ends the video, and finishes every frame with the references that there are.
  void finish();

  /// Whether a frame is waiting for more of the second clip.
  bool wants_reference() const;
  void push_reference(SequenceFrame frame);
  /// Ends the second clip, if that is the shorter one.
  void finish_references();

  /// The latest estimator. Throws InvalidArgument if no frame has come yet.
  const Estimator& estimator() const;

 private:
  std::unique_ptr<detail::Driver> driver_;
};

/// Writes the full-range BT.601 luma of RGB in host memory, at the same depth. The planes are R, G
/// and B, with `step` samples from a pixel to the next: 1 if planar, and 4 for RGBA.
void rgb_to_luma(const Format& format, const PictureView& rgb, int step, MutablePlaneView luma);

}  // namespace mvfield
