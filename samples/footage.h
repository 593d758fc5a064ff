// Stands in for a decoder: a camera pans over a landscape.
#pragma once

#include <math.h>
#include <stdint.h>

enum { kWidth = 640, kHeight = 360 };

/// From each frame to the one before, in quarter pixels.
enum { kPanX = 21, kPanY = -12 };

static inline void decode(int frame, uint8_t* luma) {
  for (int row = 0; row < kHeight; ++row) {
    for (int column = 0; column < kWidth; ++column) {
      const double x = column + frame * kPanX / 4.0;
      const double y = row + frame * kPanY / 4.0;
      *luma++ =
          (uint8_t)(128 + 50 * sin(x / 7 + 3 * sin(y / 23)) + 50 * sin(y / 5 + 4 * sin(x / 31)));
    }
  }
}
