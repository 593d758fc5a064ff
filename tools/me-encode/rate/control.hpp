// Moves all of a frame's QPs by one offset, to meet a mean bit rate and to keep within a decoder's
// buffer. Without either, the offset is 0.
#pragma once

#include <span>

#include "tools/me-encode/coding.hpp"

namespace mvfield::encode {

/// What the lookahead knows of a frame.
struct Forecast {
  FrameType type = FrameType::key;
  double load = 0;  ///< As Picture's.
  double qp = 0;    ///< The mean, before any offset.
  double seconds = 0;
};

class RateControl {
 public:
  /// `seconds` is the video's expected length, or 0.
  RateControl(const RateTarget& target, double seconds)
      : target_(target), length_(seconds), fill_(target.initial_fill * target.buffer) {}

  /// For the first of the frames ahead, in coding order. `ends` says that none follows them.
  double offset_for(std::span<const Forecast> ahead, bool ends) const;
  /// Takes each coded frame in turn.
  void spend(const Forecast& frame, double offset, double bits);

  /// The most bits that the next frame may have, if there is a buffer.
  double room() const { return fill_; }
  std::int64_t underflows() const { return underflows_; }
  double seconds() const { return seconds_; }

 private:
  /// Sums that fade, whose ratio is the bits for a unit of load.
  struct Model {
    double bits = 0;
    double load = 0;
  };

  double bits_of(const Forecast& frame, double offset) const;
  double offset_for_the_mean(std::span<const Forecast> ahead, bool ends) const;
  bool keeps_the_buffer(std::span<const Forecast> ahead, bool ends, double offset) const;

  RateTarget target_;
  double length_;
  std::array<Model, 4> models_{};  ///< By FrameType.
  double seconds_ = 0;
  double bits_ = 0;
  double plain_bits_ = 0;  ///< What those would have been with no offset.
  double last_offset_ = 0;
  double fill_;
  std::int64_t underflows_ = 0;
};

}  // namespace mvfield::encode
