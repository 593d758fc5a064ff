// The motion-compensated temporal filter: push frames in order, and take them back filtered.
//
//   mvfield::TemporalFilter filter({.purpose = mvfield::Purpose::denoise});
//   while (decode(picture)) {
//     filter.push({format, picture});
//     while (const auto filtered = filter.take()) use(filtered->frame.picture);
//   }
//   filter.finish();
//   while (const auto filtered = filter.take()) use(filtered->frame.picture);
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "mvfield/sequence.hpp"

namespace mvfield {

inline constexpr int kMaxRadius = 8;
inline constexpr int kMaxSigma = 50;
inline constexpr int kMaxCrf = 51;
inline constexpr int kMaxPeriod = 64;

/// A strength scales how large a difference is blended away. There is one for each 16x16 block, in
/// raster order. 0 leaves the block as it is.
inline constexpr std::uint8_t kNormalStrength = 64;

enum class Purpose : std::uint8_t {
  denoise,    ///< For people to look at.
  prefilter,  ///< For an encoder, whose stream it makes smaller.
};

struct TemporalOptions {
  Purpose purpose = Purpose::denoise;

  /// To denoise: the noise's standard deviation in 8-bit levels. Empty measures it in each plane of
  /// each frame.
  std::optional<double> sigma{};
  int radius = 3;  ///< To denoise: how many frames each way are blended.

  double crf = 23;  ///< To prefilter: that of x264 or x265.
  int period = 4;   ///< To prefilter: the frames from one P frame to the next, which are filtered.
};

struct FilteredFrame {
  /// It has the format, kind of memory, tag and number that were pushed. Its owner also holds the
  /// pushed one.
  SequenceFrame frame;
  std::array<double, 3> sigma{};  ///< To denoise: the noise of Y, Cb and Cr, in 8-bit levels.
  int neighbours = 0;             ///< How many frames were blended in.
  bool scene_cut = false;         ///< It is the first frame of a new shot or format.
};

/// Gives the same samples on every back end. One thread at a time may call it.
class TemporalFilter {
 public:
  /// Throws InvalidArgument. The back end starts with the first frame.
  explicit TemporalFilter(const TemporalOptions& options = {}, const Execution& execution = {});
  TemporalFilter(TemporalFilter&& other) noexcept;
  TemporalFilter& operator=(TemporalFilter&& other) noexcept;
  ~TemporalFilter();

  /// Takes YUV or grey, as Sequence::push() does. A frame with `skip_search` is left as it is. The
  /// strengths, if there are any, are copied.
  void push(SequenceFrame frame, std::span<const std::uint8_t> strengths = {});
  /// Blends the next frame, or returns nothing if its searches are not finished.
  std::optional<FilteredFrame> take();

  /// These three are as in Sequence.
  void flush();
  void finish();
  const Estimator& estimator() const;

  /// How many frames must follow one before it can come out.
  int delay() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

// The rest is the filter's one step, for an encoder that chooses the neighbours itself.

inline constexpr int kMaxNeighbours = 16;

struct BlendSource {
  PictureView picture;
  std::span<const Vector> vectors;  ///< From each 16x16 block of the frame, in raster order.
  double weight = 1;                ///< From 0 to 1, which is the frame's own.
};

struct Blending {
  Purpose purpose = Purpose::denoise;
  /// For Y, Cb and Cr, in 8-bit levels: the noise's standard deviation or, to prefilter, the
  /// quantiser's step. 0 leaves the plane as it is.
  std::array<double, 3> levels{};
  std::span<const std::uint8_t> strengths{};
  /// To prefilter: how much detail is raised against the codec's softening, from 0 to 1, which
  /// suits H.264.
  double emphasis = 1;
};

/// The neighbours that the prefilter takes for a key frame or a P frame, and what each one weighs.
std::span<const int> prefilter_offsets(bool key_frame);
double prefilter_weight(std::int64_t offset);

/// Writes the filtered frame to other planes, where the pictures lie: on the host, or on the
/// estimator's GPU. `format` is planar, with at most 12 bits, in the low ones.
void blend(const Estimator& estimator, const Format& format, const PictureView& frame,
           std::span<const BlendSource> neighbours, const Blending& blending,
           const MutablePicture& filtered);

}  // namespace mvfield
