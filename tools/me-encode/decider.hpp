// Decides each frame's units against the frames that x265 has reconstructed.
#pragma once

#include <map>

#include "tools/me-encode/scene.hpp"

namespace mvfield::encode {

class Decider {
 public:
  Decider(const Rules& rules, const Grid& cells, int threads)
      : rules_(rules), cells_(cells), threads_(threads), window_(rules), motion_(rules) {}

  /// Takes the next picture in coding order, with its QPs.
  Coding decide(const Picture& picture);
  /// Takes what x265 made of that picture.
  void remember(const Picture& picture, io::Image reconstruction);

 private:
  const Rules& rules_;
  const Grid& cells_;
  int threads_;
  ReferenceWindow window_;
  ReferenceNumbers references_;  ///< Of the picture in hand.
  MotionMap motion_;
  io::BufferPool pool_;
  std::map<std::int64_t, Decoded> decoded_;
};

}  // namespace mvfield::encode
