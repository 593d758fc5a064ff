
#include "tools/me-encode/decide/neighbours.hpp"

#include <utility>

namespace mvfield::encode {
namespace {

/// Which two candidates lend their lists to each combined one.
constexpr std::array<std::pair<int, int>, 12> kCombinations{{{0, 1},
                                                             {1, 0},
                                                             {0, 2},
                                                             {2, 0},
                                                             {1, 2},
                                                             {2, 1},
                                                             {0, 3},
                                                             {3, 0},
                                                             {1, 3},
                                                             {3, 1},
                                                             {2, 3},
                                                             {3, 2}}};

class MergeList {
 public:
  explicit MergeList(int capacity) : capacity_(capacity) {}

  const std::array<Prediction, kMostMerges>& items() const { return items_; }
  bool full() const { return size_ == capacity_; }

  void add(const Prediction& prediction) {
    if (!full() && has_motion(prediction)) items_[size_++] = prediction;
  }

  /// HEVC compares only these pairs, so the list may hold repeats.
  void add_spatial(const Surroundings& around) {
    const auto add_unless = [&](Neighbour next, Neighbour twin) {
      if (around[next] != around[twin]) add(around[next]);
    };
    add(around[kLeft]);
    add_unless(kAbove, kLeft);
    add_unless(kAboveRight, kAbove);
    add_unless(kBelowLeft, kLeft);
    if (size_ < 4 && around[kAboveLeft] != around[kAbove]) add_unless(kAboveLeft, kLeft);
  }

  void add_combinations() {
    const int count = size_ * (size_ - 1);
    for (int i = 0; i < count && !full(); ++i) {
      const Prediction both{items_[kCombinations[i].first][0], items_[kCombinations[i].second][1]};
      if (both[0].used() && both[1].used()) add(both);
    }
  }

 private:
  std::array<Prediction, kMostMerges> items_{};
  int capacity_;
  int size_ = 0;
};

}  // namespace

Vector Neighbours::Span::scaled_to(int wanted) const {
  if (wanted == frames) return vector;
  const int from = std::clamp(frames, INT8_MIN, INT8_MAX);
  const int to = std::clamp(wanted, INT8_MIN, INT8_MAX);
  const int factor =
      std::clamp((to * ((16384 + std::abs(from) / 2) / from) + 32) >> 6, -4096, 4095);
  const auto scale = [&](int part) {
    const int product = factor * part;
    return static_cast<std::int16_t>(
        std::clamp((product + 127 + (product < 0 ? 1 : 0)) >> 8, INT16_MIN, INT16_MAX));
  };
  return {scale(vector.x), scale(vector.y)};
}

Neighbours::Neighbours(const Scene& scene, const MotionMap& map, const Part& part)
    : scene_(scene),
      part_(part),
      around_(map.around(part.area(), part.unit, part.first)),
      temporal_(collocated()) {}

// x265 points to the nearest later reference, or in a P frame to the nearest earlier one. Either
// way, that frame's list 0 comes first.
std::optional<Neighbours::Span> Neighbours::collocated() const {
  const Decoded& frame = *scene_.lists[is_b(scene_.picture.type) ? 1 : 0].front();
  const Rules& rules = scene_.rules;
  const Rect area = part_.area();
  const auto stored = [&](int column, int row) { return frame.motion.at(column & -16, row & -16); };
  const bool has_corner = area.right() < rules.size.width && area.bottom() < rules.size.height &&
                          (area.bottom() & (rules.max_unit - 1)) != 0;
  Prediction found = has_corner ? stored(area.right(), area.bottom()) : Prediction{};
  if (!has_motion(found)) found = stored(area.x + area.width / 2, area.y + area.height / 2);
  if (!has_motion(found)) return std::nullopt;
  const int list = found[0].used() ? 0 : 1;
  return Span{found[list].vector,
              static_cast<int>(frame.number - frame.references[list][found[list].reference])};
}

std::array<Prediction, kMostMerges> Neighbours::merge_candidates() const {
  const bool both = is_b(scene_.picture.type);
  MergeList merges(scene_.rules.merge_candidates);
  // A second half does not merge with the first, since the unit could then be whole.
  Surroundings around = around_;
  if (part_.index == 1) around[part_.shape == Shape::wide_halves ? kAbove : kLeft] = {};
  merges.add_spatial(around);
  if (temporal_ && !merges.full()) {
    const auto into = [&](int list) {
      return Motion{temporal_->scaled_to(scene_.distance(list, 0)), 0};
    };
    merges.add({into(0), both ? into(1) : Motion{}});
  }
  if (both) merges.add_combinations();
  const auto references =
      std::min(std::ssize(scene_.lists[0]), std::ssize(scene_.lists[both ? 1 : 0]));
  for (int i = 0; !merges.full(); ++i) {
    const Motion still{{}, static_cast<std::int8_t>(i < references ? i : 0)};
    merges.add({still, both ? still : Motion{}});
  }
  return merges.items();
}

std::optional<Vector> Neighbours::first_vector(Neighbour first, Neighbour last, int list,
                                               int frames, bool may_scale) const {
  for (int neighbour = first; neighbour <= last; ++neighbour) {
    for (const int side : {list, 1 - list}) {
      const Motion motion = around_[neighbour][side];
      if (!motion.used()) continue;
      const Span span{motion.vector, scene_.distance(side, motion.reference)};
      if (may_scale || span.frames == frames) return span.scaled_to(frames);
    }
  }
  return std::nullopt;
}

std::array<Vector, 2> Neighbours::predictors(int list, int reference) const {
  const int frames = scene_.distance(list, reference);
  std::optional<Vector> left = first_vector(kBelowLeft, kLeft, list, frames, false);
  if (!left) left = first_vector(kBelowLeft, kLeft, list, frames, true);
  std::optional<Vector> above = first_vector(kAboveRight, kAboveLeft, list, frames, false);
  if (!left) left = std::exchange(above, first_vector(kAboveRight, kAboveLeft, list, frames, true));
  if (left && above && *left != *above) return {*left, *above};
  const Vector temporal = temporal_ ? temporal_->scaled_to(frames) : Vector{};
  if (left || above) return {left ? *left : *above, temporal};
  return {temporal, Vector{}};
}

}  // namespace mvfield::encode
