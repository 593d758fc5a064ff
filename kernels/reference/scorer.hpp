// The meaning of a distortion, sample by sample.
#pragma once

#include <cstdlib>

#include "search/rules/batches.hpp"
#include "search/rules/coarse_probe.hpp"
#include "search/rules/metrics.hpp"

namespace mvfield::kernels::reference {

template <class Sample>
class Scorer {
 public:
  using Cost = std::uint64_t;
  using Rate = search::Rate<Cost>;
  using Choice = search::Choice<Cost>;

  explicit Scorer(const search::StageView& view) : view_(view), rules_(*view.rules) {}

  void load(Rect area) { area_ = area; }
  void pair_with(Vector other) { other_ = other; }
  std::uint64_t scored() const { return scored_; }

  Cost distortion(Vector v) {
    ++scored_;
    const Cost luma = is_simple(v) ? simple_sad(v) : luma_distortion(v);
    return view_.stage->chroma ? luma + chroma_distortion(0, v) + chroma_distortion(1, v) : luma;
  }

  template <class Batch>
  void offer(const Batch& batch, const Rate& rate, Choice& best) {
    search::offer_in_turn(*this, batch, rate, best);
  }

  void scan(const search::Window& window, const Rate& rate, const Choice& floor, Choice& best) {
    search::scan_in_turn(*this, window, rate, floor, best);
  }

  static std::uint32_t probe(const search::CoarseProbe& probe) {
    return search::probe_in_turn<Sample>(probe);
  }

 private:
  /// `predict` takes a side and a vector. A joint stage averages the predictions of both sides.
  template <class Predict>
  int prediction(Vector v, Predict predict) const {
    const int side = view_.stage->side;
    if (view_.stage->kind != search::StageKind::joint) return predict(side, v);
    return search::average(predict(side, v), predict(1 - side, other_));
  }

  Cost luma_distortion(Vector v) const {
    const auto residual = [&](int x, int y) {
      if (search::is_masked(view_.mask(), x, y)) return 0;
      return *view_.current().template at<Sample>(x, y) -
             prediction(v, [&](int side, Vector u) { return luma(side, x, y, u); });
    };
    return search::block_distortion(view_.stage->metric, residual, area_);
  }

  int luma(int side, int x, int y, Vector v) const {
    const search::Extended<Sample> plane{view_.job->references[side].searched_by(*view_.stage),
                                         search::luma_outside(rules_)};
    const Size block = search::coded_size(*view_.stage, area_);
    return search::weighted(search::luma_sample(rules_, plane, block, x, y, v), view_.weight(side),
                            rules_.peak());
  }

  Cost chroma_distortion(int plane, Vector v) const {
    const auto residual = [&](int x, int y) {
      if (search::is_masked(view_.mask(), x << rules_.chroma_shift_x, y << rules_.chroma_shift_y)) {
        return 0;
      }
      return *view_.job->frame.chroma[plane].template at<Sample>(x, y) -
             prediction(v, [&](int side, Vector u) { return chroma(side, plane, x, y, u); });
    };
    return search::block_distortion(view_.stage->metric, residual,
                                    search::chroma_area(rules_, area_));
  }

  int chroma(int side, int plane, int x, int y, Vector v) const {
    const search::Extended<Sample> samples{view_.job->references[side].chroma[plane],
                                           search::chroma_outside(rules_)};
    return search::chroma_sample(rules_, samples, x, y, v);
  }

  // The commonest case, spelled out so that checking an exhaustive search takes seconds, not hours.
  bool is_simple(Vector v) const {
    const search::Window inside =
        search::limits_of(kAnyVector, Edge::inside, view_.grid.picture, area_);
    return view_.stage->metric == Metric::sad && view_.is_plain() && search::is_whole(v) &&
           inside.contains(v);
  }

  Cost simple_sad(Vector v) const {
    int sum = 0;
    for (int y = area_.y; y < area_.bottom(); ++y) {
      const auto* current = view_.current().template at<Sample>(area_.x, y);
      const auto* match = view_.reference().template at<Sample>(area_.x + v.x / 4, y + v.y / 4);
      for (int x = 0; x < area_.width; ++x) sum += std::abs(current[x] - match[x]);
    }
    return static_cast<Cost>(sum);
  }

  static constexpr search::Window kAnyVector{{INT16_MIN, INT16_MIN}, {INT16_MAX, INT16_MAX}};

  const search::StageView& view_;
  const search::Rules& rules_;
  Rect area_;
  Vector other_;
  std::uint64_t scored_ = 0;
};

}  // namespace mvfield::kernels::reference
