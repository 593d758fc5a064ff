// Runs a stage's steps for one block. Every back end compiles this around a Scorer of its own:
//
//   using Cost;                   uint32_t or uint64_t
//   load(area)                    names the block that the calls below are about
//   pair_with(vector)             joint stages: the fixed vector into the other reference
//   distortion(vector)
//   offer(batch, rate, best)                as offer_in_turn()
//   scan(window, rate, floor, best)         as scan_in_turn()
//   probe(probe)                            as probe_in_turn()
//
// A GPU's Scorer names its `Isa`. It is offered only StepBatch, and has in place of probe():
//
//   probes(batch)                           StepBatch::probed
#pragma once

#include "search/rules/batches.hpp"
#include "search/rules/coarse_probe.hpp"

namespace mvfield::search {

template <class Scorer>
class Stepper {
 public:
  using Cost = typename Scorer::Cost;

  MVFIELD_SHARED Stepper(const StageView& view, Scorer& scorer, BlockPos pos, const Window& limits,
                         const Rate<Cost>& rate, const Neighbours& near, std::uint64_t usual_cost)
      : view_(view),
        scorer_(scorer),
        pos_(pos),
        limits_(limits),
        rate_(rate),
        near_(near),
        usual_cost_(usual_cost) {}

  /// Improves on `start`, which may be a mere position that is not scored yet.
  MVFIELD_SHARED Choice<Cost> run(const Choice<Cost>& start) {
    const Step* step = view_.stage->steps;
    const Step* end = step + view_.stage->step_count;
    best_ = start;
    anchor_ = start.vector;
    for (; step != end; ++step) {
      if (step->kind == StepKind::hints && !view_.hinted) continue;
      if (step->terminates && best_.cost <= threshold_of(*step)) break;
      if (step->anchors) anchor_ = best_.vector;
      if (step->when == When::always || holds(step->when)) take(*step);
    }
    return best_;
  }

 private:
  /// The waves of a GPU are all at different steps, and share a small cache of instructions.
  static constexpr bool kOffersOnce = requires { typename Scorer::Isa; };

  MVFIELD_SHARED std::uint64_t threshold_of(const Step& step) const {
    return step.threshold +
           (usual_cost_ >> 4) * static_cast<std::uint64_t>(step.relative_threshold);
  }

  MVFIELD_SHARED bool holds(When when) const {
    if (when == When::moved) return best_.vector != anchor_;
    const int distance =
        greatest(magnitude(best_.vector.x - anchor_.x), magnitude(best_.vector.y - anchor_.y));
    return (distance > kWholePixel) == (when == When::beyond_a_pixel);
  }

  MVFIELD_SHARED void take(const Step& step) {
    const Window limits =
        step.precision == view_.stage->precision ? limits_ : limits_.at_precision(step.precision);
    if (step.kind == StepKind::window) return scan(step, limits);
    if constexpr (!kOffersOnce) {
      if (step.kind == StepKind::near || step.kind == StepKind::around) {
        const SeedBatch batch{&view_, &step, pos_, rate_.predictor, near_, limits};
        return scorer_.offer(batch, rate_, best_);
      }
      if (step.kind == StepKind::probe) return send_probes(step, limits);
    }
    repeat_pattern(step, limits);
  }

  MVFIELD_SHARED void repeat_pattern(const Step& step, const Window& limits) {
    int stride = step.stride;
    for (int round = 0; round < step.repeats && stride >= step.precision; ++round) {
      const Cost before = best_.cost;
      const Vector centre = step.kind == StepKind::rings ? anchor_ : best_.vector;
      const PatternBatch pattern{&step, snap(centre, step.precision), stride, limits};
      if constexpr (kOffersOnce) {
        StepBatch batch{pattern, &view_, pos_, rate_.predictor, near_, anchor_, 0, round};
        if (batch.is_hints() && batch.size() <= 0) return;
        if (step.kind == StepKind::probe) batch.probed = scorer_.probes(batch);
        scorer_.offer(batch, rate_, best_);
      } else if (step.kind == StepKind::hints) {
        const HintBatch batch(view_, pattern, pos_, round);
        if (batch.size() <= 0) return;
        scorer_.offer(batch, rate_, best_);
      } else {
        scorer_.offer(pattern, rate_, best_);
      }
      stride = next_stride(step, stride, best_.cost == before);
    }
  }

  /// 0 ends the step.
  MVFIELD_SHARED static int next_stride(const Step& step, int stride, bool centre_won) {
    switch (step.kind) {
      case StepKind::walk: return centre_won ? 0 : stride;
      case StepKind::shrink: return stride >> 1;
      case StepKind::settle: return centre_won ? stride >> 1 : stride;
      case StepKind::rings: return stride + step.stride;
      case StepKind::hints: return stride;
      case StepKind::near:
      case StepKind::around:
      case StepKind::window:
      case StepKind::probe: break;
    }
    return 0;
  }

  MVFIELD_SHARED void scan(const Step& step, const Window& limits) {
    const Vector centre = snap(best_.vector, kWholePixel);
    const Window window = limits.cut(
        centre.x + step.offsets[0].x * kWholePixel, centre.y + step.offsets[0].y * kWholePixel,
        centre.x + step.offsets[1].x * kWholePixel, centre.y + step.offsets[1].y * kWholePixel);
    scorer_.scan(window, rate_, Choice<Cost>{}, best_);
  }

  MVFIELD_SHARED void send_probes(const Step& step, const Window& limits) {
    for (int i = 0; i < step.count; ++i) {
      const CoarseProbe probe(view_, view_.area(pos_), anchor_, step.offsets[i]);
      scorer_.offer(LoneBatch{limits.nearest(probe.vector(scorer_.probe(probe)))}, rate_, best_);
    }
  }

  const StageView& view_;
  Scorer& scorer_;
  BlockPos pos_;
  Window limits_;
  const Rate<Cost>& rate_;
  Neighbours near_;
  std::uint64_t usual_cost_;
  Choice<Cost> best_;
  Vector anchor_;
};

}  // namespace mvfield::search
