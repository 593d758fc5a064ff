// What a block sees of the vectors around it, and the rate term that follows from them.
#pragma once

#include "search/rules/job.hpp"
#include "search/rules/vectors.hpp"

namespace mvfield::search {

/// The left, upper and upper-right vectors, with H.264's stand-ins at the edges of the grid.
struct Neighbours {
  Vector left;
  Vector up;
  Vector corner;
};

template <class Cost>
MVFIELD_SHARED Cost lambda_of(const StageView& view, BlockPos pos) {
  if (view.costs.entries != nullptr) return 1;
  const int stated =
      view.lambdas != nullptr ? view.lambdas[view.main_map.index(pos)] : view.stage->lambda;
  return static_cast<Cost>(scaled_lambda(stated, view.stage->metric, view.rules->depth));
}

template <class Cost>
MVFIELD_SHARED Rate<Cost> rate_from(Vector predictor, const StageView& view, BlockPos pos) {
  return {predictor, lambda_of<Cost>(view, pos), view.costs};
}

/// A block's view of the field: this stage's results for the earlier blocks of its patch, and the
/// prior field elsewhere. With no prior field, the patch is all that there is.
class Surroundings {
 public:
  MVFIELD_SHARED Surroundings(const StageView& view, Rect patch, BlockPos pos)
      : view_(view), patch_(patch), pos_(pos) {}

  MVFIELD_SHARED Neighbours neighbours() const {
    const bool has_left = pos_.column > (has_prior() ? 0 : patch_.x);
    const bool has_up = pos_.row > (has_prior() ? 0 : patch_.y);
    const bool has_right = pos_.column + 1 < (has_prior() ? view_.grid.columns : patch_.right());
    const Vector left = has_left ? earlier(-1, 0) : Vector{};
    if (!has_up) return {left, left, left};
    if (has_right) return {left, earlier(0, -1), earlier(1, -1)};
    return {left, earlier(0, -1), has_left ? earlier(-1, -1) : Vector{}};
  }

  /// What the left and upper blocks cost, as a guide to what this one should. 0 if neither is
  /// known.
  MVFIELD_SHARED std::uint64_t usual_cost() const {
    const Match* here = view_.results + view_.index(pos_);
    const bool has_left = pos_.column > patch_.x;
    const bool has_up = pos_.row > patch_.y;
    if (!has_left && !has_up) return 0;
    return least(here[has_left ? -1 : -view_.grid.columns].cost,
                 here[has_up ? -view_.grid.columns : -1].cost);
  }

  template <class Cost>
  MVFIELD_SHARED Rate<Cost> rate(const Neighbours& near) const {
    Rate<Cost> rate = rate_from<Cost>(predictor(near), view_, pos_);
    if (!view_.coupled) return rate;
    if (view_.caution > 0) {
      const std::uint64_t left = view_.prior[view_.prior_map.index(pos_)].distortion;
      rate.lambda +=
          static_cast<Cost>(least<std::uint64_t>((left >> 4) * view_.caution >> 8, kMostCaution));
    }
    rate.coupled = true;
    rate.pulls[0] = view_.prior_vector({pos_.column + 1, pos_.row});
    rate.pulls[1] = view_.prior_vector({pos_.column, pos_.row + 1});
    rate.pulls[2] = median(near.left, near.up, earlier(-1, -1));
    return rate;
  }

 private:
  MVFIELD_SHARED bool has_prior() const { return view_.prior != nullptr; }

  /// For a block that comes before this one in raster order.
  MVFIELD_SHARED Vector earlier(int right, int down) const {
    const BlockPos pos{pos_.column + right, pos_.row + down};
    const bool in_patch = (right >= 0 || pos.column >= patch_.x) &&
                          (right <= 0 || pos.column < patch_.right()) &&
                          (down == 0 || pos.row >= patch_.y);
    return in_patch ? view_.results[view_.index(pos)].vector : view_.prior_vector(pos);
  }

  MVFIELD_SHARED Vector predictor(const Neighbours& near) const {
    if (view_.predictors != nullptr) return view_.predictors[view_.main_map.index(pos_)];
    if (view_.stage->predictor == PredictorRule::median) {
      return median(near.left, near.up, near.corner);
    }
    return view_.prior[view_.prior_map.index(pos_)].predictor;
  }

  const StageView& view_;
  Rect patch_;
  BlockPos pos_;
};

/// The rate of a block that is a patch by itself.
template <class Cost>
MVFIELD_SHARED Rate<Cost> lone_rate(const StageView& view, BlockPos pos) {
  const Surroundings surroundings(view, {pos.column, pos.row, 1, 1}, pos);
  return surroundings.rate<Cost>(surroundings.neighbours());
}

template <class Cost>
MVFIELD_SHARED Match match_of(const Choice<Cost>& choice, const Rate<Cost>& rate) {
  if (!choice.scored()) return {{}, rate.predictor, 0, kNoCost};
  const Cost distortion = choice.cost - rate(choice.vector);
  const Cost cost = rate.coupled ? distortion + rate.own(choice.vector) : choice.cost;
  return {choice.vector, rate.predictor, distortion, cost};
}

}  // namespace mvfield::search
