// What colours mean. All inks are opaque.
#pragma once

#include "engine/draw/canvas.hpp"

namespace mvfield::render {

/// The rim of the colour wheel of Baker et al.'s Middlebury benchmark: red is right, yellow down,
/// light blue left and violet up.
Ink hue_of(Point direction);

/// From black at 0, through purple and orange, to pale yellow at 1. Its luma only rises, so it
/// reads in grey too.
Ink heat(float level);

/// From blue for 64x64 to red for 8x8 and less.
Ink colour_of_block(int samples);

/// Maps lengths to 0..1, so that a fraction of a pixel and a fast pan both show. It is the same for
/// every frame: a scale that followed each frame's longest vector would flicker.
class LengthScale {
 public:
  /// `top` is the length that reaches 1.
  LengthScale(float top, bool logarithmic) : top_(top), logarithmic_(logarithmic) {}

  float top() const { return top_; }
  float operator()(float length) const {
    return std::min(logarithmic_ ? std::log1p(length) / std::log1p(top_) : length / top_, 1.F);
  }

 private:
  float top_;
  bool logarithmic_;
};

}  // namespace mvfield::render
