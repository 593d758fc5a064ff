#include "tools/me-encode/rate/control.hpp"

#include <algorithm>
#include <cmath>

namespace mvfield::encode {
namespace {

/// Bits for a unit of load, by FrameType, until frames have shown better.
constexpr std::array kUsualBits{0.9, 1.0, 0.65, 0.45};
/// What is left of a frame's say in its type's model, after each later one.
constexpr double kMemory = 0.75;
constexpr double kWidestOffset = 45;
/// Past the highest QP, dearer bits still save a few.
constexpr double kMostExcess = 6;

/// The mean is to hold from this many seconds on, within this share.
constexpr double kShortestVideo = 10;
constexpr double kTolerance = 0.02;
constexpr double kShortestSpan = 0.5;
/// The share of the bits still to come that may be spent early, or late.
constexpr double kCredit = 0.15;

// As shares of the buffer: what every frame ahead should leave, and what the last should.
constexpr double kLeastFill = 0.2;
constexpr double kLastFill = 0.5;

/// Bits halve in fewer steps than the six that double the quantiser.
double scale_at(double offset) { return std::exp2(-offset / 5.3); }

double scale_at(const Forecast& frame, double offset) {
  return scale_at(std::clamp(offset, -frame.qp, kHighestQp + kMostExcess - frame.qp));
}

/// The least offset for which `is_enough`.
template <class Test>
double least_offset(double least, const Test& is_enough) {
  if (is_enough(least)) return least;
  double most = kWidestOffset;
  for (int i = 0; i < 12; ++i) (is_enough((least + most) / 2) ? most : least) = (least + most) / 2;
  return most;
}

}  // namespace

double RateControl::bits_of(const Forecast& frame, double offset) const {
  const auto type = static_cast<std::size_t>(frame.type);
  // A frame with far more load than those that were seen is not like them.
  const double doubt = frame.load / 8;
  const Model& model = models_[type];
  return frame.load * scale_at(frame, offset) * (model.bits + doubt * kUsualBits[type]) /
         (model.load + doubt);
}

/// The wish is for one offset throughout, since that is constant quality. It gives way as far as
/// is needed for the mean to hold wherever the video may end.
double RateControl::offset_for_the_mean(std::span<const Forecast> ahead, bool ends) const {
  double span = 0, plain = 0;
  for (const Forecast& frame : ahead) {
    span += frame.seconds;
    plain += frame.type == FrameType::key ? 0 : bits_of(frame, 0);
  }
  const double reached = seconds_ + span;
  const double length = ends ? reached : std::max(length_ > 0 ? length_ : kShortestVideo, reached);
  const double later =
      length_ > 0 || ends ? std::min(length - reached, reached + 3) : reached / 2 + 3;
  const double usual = (plain_bits_ + plain) / reached;
  const auto debt = [&](double offset) {
    double bits = bits_;
    for (const Forecast& frame : ahead) bits += bits_of(frame, offset);
    return bits / target_.mean - reached;
  };
  const double wish = least_offset(-kWidestOffset, [&](double offset) {
    return debt(offset) + later * (usual * scale_at(offset) / target_.mean - 1) <= 0;
  });
  const double allowed = kTolerance * length + kCredit * (length - reached);
  const auto offset_at = [&](double owed) {
    return least_offset(-kWidestOffset, [&](double offset) { return debt(offset) <= owed; });
  };
  // The last few frames would be ruined by repaying a debt that is within the tolerance anyway.
  const double start = ends && seconds_ > 0 && span < kShortestSpan ? last_offset_ : wish;
  return std::max(std::min(start, offset_at(-allowed)), offset_at(allowed));
}

bool RateControl::keeps_the_buffer(std::span<const Forecast> ahead, bool ends,
                                   double offset) const {
  double fill = fill_;
  for (const Forecast& frame : ahead) {
    const double bits = bits_of(frame, offset);
    if (fill - bits < std::min(kLeastFill * target_.buffer, fill / 2)) return false;
    fill = std::min(fill - bits + target_.most * frame.seconds, target_.buffer);
  }
  double refill = 0;
  for (const Forecast& frame : ahead) refill += target_.most * frame.seconds;
  return ends || fill >= std::min(kLastFill * target_.buffer, fill_ + refill / 4);
}

double RateControl::offset_for(std::span<const Forecast> ahead, bool ends) const {
  const double wish = target_.mean > 0 ? offset_for_the_mean(ahead, ends) : 0;
  const auto is_safe = [&](double offset) {
    return target_.buffer == 0 || keeps_the_buffer(ahead, ends, offset);
  };
  const double most = std::max(kHighestQp + kMostExcess - ahead.front().qp, 0.0);
  return std::min(least_offset(wish, is_safe), most);
}

void RateControl::spend(const Forecast& frame, double offset, double bits) {
  Model& model = models_[static_cast<std::size_t>(frame.type)];
  const double plain = bits / scale_at(frame, offset);
  model = {kMemory * model.bits + plain, kMemory * model.load + frame.load};
  last_offset_ = offset;
  seconds_ += frame.seconds;
  bits_ += bits;
  plain_bits_ += plain;
  underflows_ += target_.buffer > 0 && bits > fill_ ? 1 : 0;
  fill_ = std::min(std::max(fill_ - bits, 0.0) + target_.most * frame.seconds, target_.buffer);
}

}  // namespace mvfield::encode
