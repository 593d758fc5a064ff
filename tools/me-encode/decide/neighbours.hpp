// What HEVC derives from a unit's neighbours in space and time (H.265, section 8.5.3.2). A record
// names these by index, so they must be exactly those that x265 derives.
#pragma once

#include <optional>

#include "tools/me-encode/decide/decider.hpp"

namespace mvfield::encode {

inline constexpr int kMostMerges = 5;

/// A part of a unit that has a motion of its own.
struct Part {
  Square unit;
  Shape shape = Shape::whole;
  int index = 0;
  Prediction first{};  ///< The motion of the part before it.

  Rect area() const { return unit.part(shape, index); }
};

class Neighbours {
 public:
  Neighbours(const Scene& scene, const MotionMap& map, const Part& part);

  /// The first Rules::merge_candidates are filled.
  std::array<Prediction, kMostMerges> merge_candidates() const;
  std::array<Vector, 2> predictors(int list, int reference) const;

 private:
  /// A vector, and the frames that it spans.
  struct Span {
    Vector vector;
    int frames;

    Vector scaled_to(int wanted) const;
  };

  std::optional<Span> collocated() const;
  std::optional<Vector> first_vector(Neighbour first, Neighbour last, int list, int frames,
                                     bool may_scale) const;

  const Scene& scene_;
  Part part_;
  Surroundings around_;
  std::optional<Span> temporal_;
};

}  // namespace mvfield::encode
