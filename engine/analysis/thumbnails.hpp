// Small copies of frames, in which cuts are looked for, and what differs between two of them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/planes.hpp"

namespace mvfield::detail {

using Mask = std::vector<std::uint8_t>;  ///< Not 0 where a sample has no say.

struct Thumbnail {
  Size size;
  std::vector<float> levels;  ///< Of 8-bit luma.
  Mask masked;
};

Size thumbnail_size(Size picture);

/// `kernels` can read the frames.
std::vector<Thumbnail> thumbnails_of(const Format& format, std::span<const PictureView> frames,
                                     kernels::PlaneKernels& kernels);

/// A mean, and a standard deviation about it.
struct Tone {
  float mean = 0;
  float contrast = 0;
};

Tone tone_of(std::span<const float> levels, const Mask& ignored);

/// The mean of the 3x3 values round each one.
std::vector<float> blurred(std::span<const float> values, Size size);

/// The part of the picture in which two thumbnails differ.
struct Change {
  Change(const Thumbnail& now, const Thumbnail& before);

  Mask ignored;  ///< What is still or masked, with a margin.
  Rect bounds;   ///< Of the rest.
  /// 1 if that is enough to be a new shot, and otherwise the fraction of enough.
  double extent = 0;
};

/// The mean difference of the samples that neither masks.
double distance(const Thumbnail& a, const Thumbnail& b);

}  // namespace mvfield::detail
