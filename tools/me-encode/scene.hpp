// What a picture's units are chosen from.
#pragma once

#include "tools/me-encode/blocks.hpp"
#include "tools/me-encode/motion_map.hpp"
#include "tools/me-encode/planner.hpp"

namespace mvfield::encode {

/// A reference frame as a decoder will have it.
struct Decoded {
  std::int64_t number = 0;
  ReferenceNumbers references;
  MotionMap motion;
  HalfPixels pixels;
};

struct Scene {
  const Rules& rules;
  const Grid& cells;
  const Picture& picture;
  std::array<std::vector<const Decoded*>, 2> lists{};

  /// In frames. It is negative for a later reference.
  int distance(int list, int reference) const {
    return static_cast<int>(picture.source->number - lists[list][reference]->number);
  }
};

}  // namespace mvfield::encode
