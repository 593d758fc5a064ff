// Decides each frame's units against the frames that x265 has reconstructed.
#pragma once

#include <map>

#include "tools/me-encode/coding.hpp"
#include "tools/me-encode/decide/quarter_planes.hpp"
#include "tools/me-encode/lookahead/planner.hpp"

namespace mvfield::encode {

/// The neighbours that HEVC takes motion from.
enum Neighbour : std::uint8_t { kBelowLeft, kLeft, kAboveRight, kAbove, kAboveLeft, kNeighbours };

/// A neighbour that is intra, absent or not yet coded has no motion.
using Surroundings = std::array<Prediction, kNeighbours>;

class MotionMap {
 public:
  explicit MotionMap(const Rules& rules);

  void fill(Rect part, const Prediction& prediction);
  const Prediction& at(int x, int y) const { return blocks_[(y >> 3) * columns_ + (x >> 3)]; }
  /// Those of a part of a unit. Within the unit, only an earlier part has motion, which is `first`.
  Surroundings around(Rect part, Square unit, const Prediction& first) const;

 private:
  int coding_order(int x, int y) const;

  Size size_;
  int tree_;
  int columns_;
  std::vector<Prediction> blocks_;  ///< Of 8x8.
};

/// A reference frame as a decoder will have it.
struct Decoded {
  std::int64_t number = 0;
  ReferenceNumbers references;
  MotionMap motion;
  std::shared_ptr<const Source> source;
  io::Image picture;  ///< Only if there is a buffer to keep within.
  std::unique_ptr<QuarterPlanes> luma;
};

struct Scene {
  const Rules& rules;
  const Grid& grid;
  const Picture& picture;
  std::array<std::vector<const Decoded*>, 2> lists{};
  double qp_offset = 0;  ///< The rate control's. Past the highest QP, it only makes bits dearer.

  /// In frames. It is negative for a later reference.
  int distance(int list, int reference) const {
    return static_cast<int>(picture.source->number - lists[list][reference]->number);
  }
};

/// Returns Coding::units, and overwrites `map` with their motion. No choice depends on `threads`.
std::vector<Unit> build_trees(const Scene& scene, MotionMap& map, int threads);

int rounded_qp(double qp);

class Decider {
 public:
  Decider(const Rules& rules, const Grid& grid, int threads)
      : rules_(rules), grid_(grid), threads_(threads), window_(rules), motion_(rules) {}

  /// Takes the next picture in coding order, with its QPs. Its references must be remembered.
  Scene begin(const Picture& picture);
  /// For that scene, any number of times.
  Coding decide(const Scene& scene);
  /// Takes what x265 made of the last picture to be decided, if that is a reference.
  void remember(const Picture& picture, io::Image reconstruction);

 private:
  const Rules& rules_;
  const Grid& grid_;
  int threads_;
  Estimator predictor_ = QuarterPlanes::predictor_for(rules_.size);
  ReferenceWindow window_;
  ReferenceNumbers references_;  ///< Of the picture in hand.
  MotionMap motion_;
  io::BufferPool pictures_;
  io::BufferPool lumas_;
  io::BufferPool fractions_;
  std::map<std::int64_t, Decoded> decoded_;
};

}  // namespace mvfield::encode
