#include "tools/me-encode/decider.hpp"

#include <numeric>

#include "tools/me-encode/quadtree.hpp"

namespace mvfield::encode {

Coding Decider::decide(const Picture& picture) {
  const std::int64_t number = picture.source->number;
  references_ = window_.advance(number, picture.type);
  Scene scene{rules_, cells_, picture};
  for (int list = 0; list < 2; ++list) {
    for (const std::int64_t frame : references_[list])
      scene.lists[list].push_back(&decoded_.at(frame));
  }
  const double total = std::accumulate(picture.qps.begin(), picture.qps.end(), 0.0);
  return {.number = number,
          .type = picture.type,
          .qp = rounded_qp(total / cells_.count()),
          .weight = picture.type == FrameType::p ? picture.lists[0].front().weight : Weight{},
          .units = build_trees(scene, motion_, threads_)};
}

void Decider::remember(const Picture& picture, io::Image reconstruction) {
  if (picture.type == FrameType::b) return;
  std::erase_if(decoded_, [&](const auto& entry) { return !window_.holds(entry.first); });
  reconstruction.format.size = rules_.size;  // x265's planes include its padding.
  const std::int64_t number = picture.source->number;
  decoded_.emplace(number,
                   Decoded{number, references_, motion_, HalfPixels(reconstruction, pool_)});
}

}  // namespace mvfield::encode
