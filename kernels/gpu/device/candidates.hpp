// Estimator::score(): a wave for each of the caller's candidates, and a lane for each of its cells.
#pragma once

#include "kernels/gpu/device/stages.hpp"

namespace mvfield::kernels::gpu {

/// A block is scored once, so it is not staged. It may be larger than the plan's blocks, for which
/// the borders are made, so each cell finds its own place in the planes.
template <class Isa, class Sample>
class Score {
 public:
  using Launch = ScoreLaunch;
  using Shared = Nothing;
  using Cost = Wide;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    const search::StageView view = view_of(launch.search, 0);
    const ScoreRequest request = launch.requests[Isa::group_x()];
    Score scorer(launch, view);
    const Vector other = launch.others != nullptr ? launch.others[Isa::group_x()] : Vector{};
    const Match match = search::score_candidate(view, request.area, request.vector,
                                                request.predictor, other, scorer);
    if (Isa::lane() == 0) launch.matches[Isa::group_x()] = match;
  }

  MVFIELD_DEVICE void load(Rect area) {
    const bool hides = mask_touches<Isa>(view_.mask(), area);
    coded_ = search::coded_size(*view_.stage, area);
    grid_ = {area, hides};
    chroma_.load(area, hides);
  }

  MVFIELD_DEVICE void pair_with(Vector other) { other_ = other; }

  MVFIELD_DEVICE Cost distortion(Vector v) const {
    const Metric metric = view_.stage->metric;
    const int sides = view_.stage->kind == search::StageKind::joint ? 2 : 1;
    const Plane frame(view_.current(), rules_.picture, launch_.search.border);
    Cost sum = 0;
    MVFIELD_KEEP_LOOP
    for (int i = Isa::lane(); i < grid_.count(); i += Isa::kWave) {
      const Cell keep = grid_.keep(i, view_.mask());
      Cell predicted{};
      MVFIELD_KEEP_LOOP
      for (int side = 0; side < sides; ++side) {
        const Cell cell = Math::weighted(predict(view_.job->references[side].luma[0], grid_.x(i),
                                                 grid_.y(i), side == 0 ? v : other_),
                                         view_.job->tally->weights[side], rules_.peak());
        predicted = side == 0 ? cell : Math::average(predicted, cell);
      }
      sum += Math::distortion(metric, Math::kept(predicted, keep),
                              Math::kept(frame.at(grid_.x(i), grid_.y(i)).cell(0, 0), keep));
    }
    if (view_.stage->chroma) {
      sum += chroma_.template part<Cost>(metric, sides, v, other_, Isa::lane(), Isa::kWave);
    }
    return Wave<Isa>::sum(sum);
  }

 private:
  using Cell = PackedCell<Sample>;
  using Math = CellMath<Isa, Sample>;
  using Plane = BorderedPlane<Isa, Sample>;
  using Prediction = LumaPrediction<Isa, Sample>;

  MVFIELD_DEVICE Score(const Launch& launch, const search::StageView& view)
      : launch_(launch), view_(view), rules_(*view.rules), chroma_(launch.search, view) {}

  /// A search of whole pixels prepares no fractions, and AV1 has other taps for narrow blocks.
  MVFIELD_DEVICE bool is_prepared(Vector v) const {
    if (search::is_whole(v)) return true;
    if (launch_.filtered_for == Size{}) return false;
    const search::Taps wanted = search::taps_for(rules_, coded_, v);
    const search::Taps made = search::taps_for(rules_, launch_.filtered_for, v);
    return rules_.filter != Filter::av1 ||
           (wanted.across == made.across && wanted.down == made.down);
  }

  MVFIELD_DEVICE Cell predict(const search::Surface& reference, int x, int y, Vector v) const {
    const Plane plane(reference, rules_.picture, launch_.search.border);
    if (is_prepared(v)) {
      return Prediction(plane, x, y, v, Prediction::needs_blend(rules_, v)).cell();
    }
    const search::Extended<Sample> source{reference, search::luma_outside(rules_)};
    Cell cell{};
    MVFIELD_KEEP_LOOP
    for (int i = 0; i < kCellSide * kCellSide; ++i) {
      cell.shift_in(search::luma_sample(rules_, source, coded_, x + i % 4, y + i / 4, v));
    }
    return cell;
  }

  const Launch& launch_;
  const search::StageView& view_;
  const search::Rules& rules_;
  Size coded_;
  Vector other_;
  CellGrid<Sample> grid_;
  ChromaBlock<Isa, Sample> chroma_;
};

}  // namespace mvfield::kernels::gpu
