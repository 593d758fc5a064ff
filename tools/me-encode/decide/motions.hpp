// Finds a part's best merges and its best explicit motion, by SAD.
#pragma once

#include <bit>
#include <limits>
#include <utility>

#include "tools/me-encode/decide/neighbours.hpp"
#include "tools/me-encode/decide/residual.hpp"

namespace mvfield::encode {

// Typical bits for a mode, without its vectors.
inline constexpr float kMergeBits = 3;
inline constexpr float kInterBits = 6;
inline constexpr float kReferenceBits = 2;

/// How many times the cost of one list a bi-prediction may have, and still be polished.
inline constexpr float kWorthJoining = 1.2F;

inline constexpr float kNever = std::numeric_limits<float>::infinity();

struct Trial {
  Mode mode{};
  float bits = 0;
  float cost = kNever;  ///< SAD, and bits at their price.
};

inline int vector_bits(Vector vector, Vector predictor) {
  const auto bits = [](int difference) {
    return 2 * static_cast<int>(std::bit_width(static_cast<unsigned>(std::abs(difference)))) + 1;
  };
  return bits(vector.x - predictor.x) + bits(vector.y - predictor.y);
}

/// The searched vectors worth trying in a part: those of the macroblocks at its centre. They are
/// scaled for a reference that was not searched.
std::array<Vector, 4> searched_vectors(const Scene& scene, Rect area, int list, int reference);

template <int Width, int Height>
class MotionChooser {
 public:
  using Block = Samples<Width, Height>;

  MotionChooser(const Scene& scene, const MotionMap& map, const Part& part, const Prices& prices)
      : scene_(scene), neighbours_(scene, map, part), area_(part.area()), prices_(prices) {
    load(scene.picture.source->luma.view.planes[0], area_.x, area_.y, current_);
  }

  const Block& current() const { return current_; }

  /// It lasts until the next call of any function.
  const Block& predict(const Prediction& motion) {
    const int list = motion[0].used() ? 0 : 1;
    if (list == 1 || !motion[1].used()) return predict(list, motion[list]);
    average(predict(0, motion[0]), predict(1, motion[1]), mean_);
    return mean_;
  }

  /// The best come first.
  std::array<Trial, kMostMerges> merges() {
    const auto candidates = neighbours_.merge_candidates();
    std::array<Trial, kMostMerges> trials;
    const auto merges = static_cast<std::uint8_t>(scene_.rules.merge_candidates);
    for (std::uint8_t i = 0; i < merges; ++i) {
      if (std::count(candidates.begin(), candidates.begin() + i, candidates[i]) > 0) continue;
      keep_better(trials[i], {Kind::merge, candidates[i], {i}}, kMergeBits + static_cast<float>(i));
      for (int at = i; at > 0 && trials[at].cost < trials[at - 1].cost; --at) {
        std::swap(trials[at], trials[at - 1]);
      }
    }
    return trials;
  }

  /// `seeds` are motions from nearby. One that costs more than `worth_polish` is left rough.
  Trial best_explicit(std::span<const Prediction> seeds, float worth_polish) {
    const Trial first = best_in(0, seeds, worth_polish);
    if (!is_b(scene_.picture.type)) return first;
    const Trial second = best_in(1, seeds, worth_polish);
    const Trial& single = first.cost <= second.cost ? first : second;
    if (std::max(first.cost, second.cost) == kNever) return single;
    Trial both;
    offer(both, {first.mode.motion[0], second.mode.motion[1]});
    if (scene_.rules.effort.joint) {
      for (const Prediction& seed : seeds) {
        if (seed[0].used() && seed[1].used()) offer(both, seed);
      }
      if (both.cost < std::min(worth_polish, kWorthJoining * single.cost))
        polish(both, 1, 1), polish(both, 0, 1);
    }
    return both.cost < single.cost ? both : single;
  }

 private:
  const Block& predict(int list, Motion motion) {
    Block& block = blocks_[list];
    if (std::exchange(predicted_[list], motion) == motion) return block;
    scene_.lists[list][motion.reference]->luma->predict(area_.x, area_.y, motion.vector, block);
    const Weight weight = scene_.picture.lists[list].front().weight;
    if (motion.reference > 0 || weight == Weight{}) return block;
    for (std::uint8_t& sample : block) {
      sample = std::clamp(((sample * weight.scale + 32) >> 6) + weight.offset, 0, 255);
    }
    return block;
  }

  void keep_better(Trial& best, const Mode& mode, float bits) {
    const float price = prices_.bit_for_sad * bits;
    if (price >= best.cost) return;
    const float cost = static_cast<float>(sad(current_, predict(mode.motion))) + price;
    if (cost < best.cost) best = {mode, bits, cost};
  }

  const std::array<Vector, 2>& predictors(int list, std::int8_t reference) {
    if (std::exchange(predictors_of_[list], reference) != reference) {
      predictors_[list] = neighbours_.predictors(list, reference);
    }
    return predictors_[list];
  }

  void offer(Trial& best, const Prediction& motion) {
    if (motion == best.mode.motion) return;
    Mode mode{Kind::inter, motion};
    float bits = kInterBits;
    for (int list = 0; list < 2; ++list) {
      const auto [vector, reference] = motion[list];
      if (reference < 0) continue;
      const auto& from = predictors(list, reference);
      const std::array costs{vector_bits(vector, from[0]), vector_bits(vector, from[1])};
      mode.index[list] = costs[1] < costs[0] ? 1 : 0;
      if (!in_range(vector) || !in_range(from[mode.index[list]])) return;
      bits += kReferenceBits * reference + static_cast<float>(costs[mode.index[list]]);
    }
    keep_better(best, mode, bits);
  }

  /// The search saw the source in macroblocks. This fits a vector to the part and to the decoded
  /// frame. It returns whether the vector moved.
  bool step(Trial& best, int list, int stride) {
    const Prediction centre = best.mode.motion;
    for (const auto& [x, y] : {std::pair{stride, 0}, {-stride, 0}, {0, stride}, {0, -stride}}) {
      Prediction moved = centre;
      moved[list].vector = {static_cast<std::int16_t>(centre[list].vector.x + x),
                            static_cast<std::int16_t>(centre[list].vector.y + y)};
      offer(best, moved);
    }
    return best.mode.motion != centre;
  }

  void polish(Trial& best, int list, int stride) {
    for (int round = 0; round < scene_.rules.effort.polishes && step(best, list, stride);) ++round;
  }

  Trial best_in(int list, std::span<const Prediction> seeds, float worth_polish) {
    const Effort& effort = scene_.rules.effort;
    const auto count = static_cast<std::int8_t>(std::min<std::ptrdiff_t>(
        is_b(scene_.picture.type) ? effort.b_references : effort.p_references,
        std::ssize(scene_.lists[list])));
    Trial best;
    for (std::int8_t reference = 0; reference < count; ++reference) {
      const auto [left, above] = predictors(list, reference);
      const auto searched = searched_vectors(scene_, area_, list, reference);
      std::array<Vector, 8> vectors{left,        above,       searched[0], searched[1],
                                    searched[2], searched[3], left,        left};
      for (auto* next = &vectors[6];
           const Prediction& seed : seeds.first(std::min<std::size_t>(seeds.size(), 2))) {
        if (seed[list].reference == reference) *next++ = seed[list].vector;
      }
      for (auto* next = vectors.begin(); next != vectors.end(); ++next) {
        Prediction motion{};
        motion[list] = {*next, reference};
        if (std::find(vectors.begin(), next, *next) == next) offer(best, motion);
      }
    }
    if (best.cost < worth_polish) polish(best, list, 2), polish(best, list, 1);
    return best;
  }

  const Scene& scene_;
  Neighbours neighbours_;
  Rect area_;
  const Prices& prices_;
  Block current_;
  std::array<Block, 2> blocks_;  ///< For each list, the prediction by `predicted_`.
  Prediction predicted_{};
  Block mean_;
  std::array<std::array<Vector, 2>, 2> predictors_{};  ///< For each list, towards `predictors_of_`.
  std::array<std::int8_t, 2> predictors_of_{-1, -1};
};

}  // namespace mvfield::encode
