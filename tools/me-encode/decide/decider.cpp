#include "tools/me-encode/decide/decider.hpp"

#include <algorithm>

namespace mvfield::encode {

MotionMap::MotionMap(const Rules& rules)
    : size_(rules.size),
      tree_(rules.max_unit),
      columns_(size_.width / 8),
      blocks_(static_cast<std::size_t>(columns_) * (size_.height / 8)) {}

void MotionMap::fill(Rect part, const Prediction& prediction) {
  for (int y = part.y; y < part.bottom(); y += 8) {
    std::fill_n(&blocks_[y / 8 * columns_ + part.x / 8], part.width / 8, prediction);
  }
}

/// Trees go in raster order, and their blocks in Z order.
int MotionMap::coding_order(int x, int y) const {
  static constexpr std::array kSpread{0, 1, 4, 5, 16, 17, 20, 21};
  const auto spread = [&](int part) { return kSpread[(part & (tree_ - 1)) >> 3]; };
  return ((y & -tree_) * columns_ + (x & -tree_)) * 8 + spread(x) + 2 * spread(y);
}

Surroundings MotionMap::around(Rect part, Square unit, const Prediction& first) const {
  const int own = coding_order(unit.x, unit.y);
  const auto coded = [&](int x, int y) {
    if (x >= unit.x && y >= unit.y && x < unit.x + unit.side && y < unit.y + unit.side)
      return first;
    const bool inside = x >= 0 && y >= 0 && x < size_.width && y < size_.height;
    return inside && coding_order(x, y) < own ? at(x, y) : Prediction{};
  };
  const int left = part.x - 1, top = part.y - 1;
  return {coded(left, part.bottom()), coded(left, part.bottom() - 1), coded(part.right(), top),
          coded(part.right() - 1, top), coded(left, top)};
}

Scene Decider::begin(const Picture& picture) {
  std::erase_if(decoded_, [&](const auto& entry) { return !window_.holds(entry.first); });
  references_ = window_.advance(picture.source->number, picture.type);
  Scene scene{rules_, grid_, picture};
  for (int list = 0; list < 2; ++list) {
    for (const std::int64_t frame : references_[list])
      scene.lists[list].push_back(&decoded_.at(frame));
  }
  return scene;
}

Coding Decider::decide(const Scene& scene) {
  const Picture& picture = scene.picture;
  return {.number = picture.source->number,
          .type = picture.type,
          .qp = rounded_qp(picture.mean_qp() + scene.qp_offset),
          .weight = picture.type == FrameType::p ? picture.lists[0].front().weight : Weight{},
          .units = build_trees(scene, motion_, threads_)};
}

void Decider::remember(const Picture& picture, io::Image reconstruction) {
  if (picture.type == FrameType::b) return;
  const io::Image kept =
      rules_.rate.buffer > 0 ? io::packed_copy(reconstruction, pictures_).image : io::Image{};
  reconstruction.format.size = rules_.size;  // x265's planes include its padding.
  const std::int64_t number = picture.source->number;
  decoded_.emplace(number, Decoded{number, references_, motion_, picture.source, kept,
                                   std::make_unique<QuarterPlanes>(predictor_, reconstruction,
                                                                   rules_.effort.exact_quarters,
                                                                   lumas_, fractions_)});
}

}  // namespace mvfield::encode
