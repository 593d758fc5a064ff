// Decides each frame's units against the frames that x265 has reconstructed.
#pragma once

#include <map>

#include "tools/me-encode/coding.hpp"
#include "tools/me-encode/decide/blocks.hpp"
#include "tools/me-encode/lookahead/planner.hpp"

namespace mvfield::encode {

/// The neighbours that HEVC takes motion from.
enum Neighbour : std::uint8_t { kBelowLeft, kLeft, kAboveRight, kAbove, kAboveLeft, kNeighbours };

/// A neighbour that is intra, absent or not yet coded has no motion.
using Surroundings = std::array<Prediction, kNeighbours>;

class MotionMap {
 public:
  explicit MotionMap(const Rules& rules);

  void fill(Square square, const Prediction& prediction);
  const Prediction& at(int x, int y) const { return blocks_[(y >> 3) * columns_ + (x >> 3)]; }
  Surroundings around(Square square) const;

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
  io::Image luma;
  Frame frame;  ///< Of `luma`.
};

struct Scene {
  const Rules& rules;
  const Grid& grid;
  const Picture& picture;
  const Estimator& predictor;
  std::array<std::vector<const Decoded*>, 2> lists{};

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

  /// Takes the next picture in coding order, with its QPs.
  Coding decide(const Picture& picture);
  /// Takes what x265 made of that picture.
  void remember(const Picture& picture, io::Image reconstruction);

 private:
  const Rules& rules_;
  const Grid& grid_;
  int threads_;
  /// H.264's quarter pixels are near enough to HEVC's, and several times as quick. The method has
  /// no pyramid, so a frame costs nothing to prepare.
  Estimator predictor_{
      {rules_.size}, {.method = Method::ds}, {.backend = Backend::cpu, .threads = 1}};
  ReferenceWindow window_;
  ReferenceNumbers references_;  ///< Of the picture in hand.
  MotionMap motion_;
  io::BufferPool pool_;
  std::map<std::int64_t, Decoded> decoded_;
};

}  // namespace mvfield::encode
