#include "tools/me-encode/decide/decider.hpp"

#include <algorithm>
#include <numeric>

namespace mvfield::encode {

MotionMap::MotionMap(const Rules& rules)
    : size_(rules.size),
      tree_(rules.max_unit),
      columns_(size_.width / 8),
      blocks_(static_cast<std::size_t>(columns_) * (size_.height / 8)) {}

void MotionMap::fill(Square square, const Prediction& prediction) {
  for (int y = square.y; y < square.y + square.side; y += 8) {
    std::fill_n(&blocks_[y / 8 * columns_ + square.x / 8], square.side / 8, prediction);
  }
}

/// Trees go in raster order, and their blocks in Z order.
int MotionMap::coding_order(int x, int y) const {
  static constexpr std::array kSpread{0, 1, 4, 5, 16, 17, 20, 21};
  const auto spread = [&](int part) { return kSpread[(part & (tree_ - 1)) >> 3]; };
  return ((y & -tree_) * columns_ + (x & -tree_)) * 8 + spread(x) + 2 * spread(y);
}

Surroundings MotionMap::around(Square square) const {
  const int left = square.x - 1;
  const int top = square.y - 1;
  const int own = coding_order(square.x, square.y);
  const auto coded = [&](int x, int y) {
    const bool inside = x >= 0 && y >= 0 && x < size_.width && y < size_.height;
    return inside && coding_order(x, y) < own ? at(x, y) : Prediction{};
  };
  return {coded(left, top + square.side + 1), coded(left, top + square.side),
          coded(left + square.side + 1, top), coded(left + square.side, top), coded(left, top)};
}

Coding Decider::decide(const Picture& picture) {
  const std::int64_t number = picture.source->number;
  references_ = window_.advance(number, picture.type);
  Scene scene{rules_, grid_, picture, predictor_};
  for (int list = 0; list < 2; ++list) {
    for (const std::int64_t frame : references_[list])
      scene.lists[list].push_back(&decoded_.at(frame));
  }
  const double total = std::accumulate(picture.qps.begin(), picture.qps.end(), 0.0);
  return {.number = number,
          .type = picture.type,
          .qp = rounded_qp(total / grid_.count()),
          .weight = picture.type == FrameType::p ? picture.lists[0].front().weight : Weight{},
          .units = build_trees(scene, motion_, threads_)};
}

void Decider::remember(const Picture& picture, io::Image reconstruction) {
  if (picture.type == FrameType::b) return;
  std::erase_if(decoded_, [&](const auto& entry) { return !window_.holds(entry.first); });
  reconstruction.format.size = rules_.size;  // x265's planes include its padding.
  const std::int64_t number = picture.source->number;
  const io::Image luma = copy_luma(reconstruction, rules_.size, pool_);
  decoded_.emplace(number,
                   Decoded{number, references_, motion_, luma, predictor_.prepare(luma.view)});
}

}  // namespace mvfield::encode
