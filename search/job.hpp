// One pair as a kernel sees it. All pointers are to the back end's own memory.
#pragma once

#include <cstddef>

#include "mvfield/match.hpp"
#include "search/stage.hpp"

namespace mvfield::search {

/// A plane of uint8_t, or of uint16_t where Rules::depth is above 8. Masks are always uint8_t.
struct Surface {
  const void* data = nullptr;
  std::ptrdiff_t stride = 0;  ///< In samples.
  Size size;

  template <class Sample>
  MVFIELD_SHARED const Sample* at(int x, int y) const {
    return static_cast<const Sample*>(data) + y * stride + x;
  }
};

struct FramePlanes {
  Surface luma[kMaxLevels];
  Surface mask[kMaxLevels];  ///< Null where the frame has none.
  Surface chroma[2];
};

/// What a job returns besides its matches. It starts as zero candidates and the task's weights.
struct Tally {
  std::uint64_t scored = 0;
  Weight weights[2];
};

struct Job {
  FramePlanes frame;
  FramePlanes references[2];  ///< The second is for joint stages.
  Rect region;
  bool seeded = false;  ///< Seeding stages run. Without them, predictors are the caller's or zero.
  Match* matches = nullptr;
  Tally* tally = nullptr;
  const Vector* predictors = nullptr;
  const std::uint16_t* lambdas = nullptr;
  const int* hint_starts = nullptr;  ///< Block i has hints[hint_starts[i]] up to those of i + 1.
  const Vector* hints = nullptr;
};

}  // namespace mvfield::search
