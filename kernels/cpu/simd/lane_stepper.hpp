// search::Stepper for a block in each lane. Where it branches, this masks lanes.
#pragma once

#include "kernels/cpu/simd/lane_scorer.hpp"
#include "search/plan/moves.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

template <class Scorer>
class LaneStepper {
 public:
  using Step = search::Step;
  using StepKind = search::StepKind;

  LaneStepper(const LanePatches& patches, const Blocks& blocks, Scorer& scorer)
      : patches_(patches),
        blocks_(blocks),
        scorer_(scorer),
        best_(patches.first_choice(blocks)),
        anchor_(best_.vector) {}

  Choices run(const search::Stage& stage) {
    Mask open = blocks_.present;
    for (const Step& step : std::span(stage.steps, stage.step_count)) {
      if (step.kind == StepKind::hints && !patches_.is_hinted()) continue;
      if (!joins_seeds(step)) score_seeds();
      if (step.terminates) open &= is_above_threshold(step);
      if (!any(open)) break;
      if (step.anchors) anchor_ = best_.vector;
      if (const Mask active = open & holds(step.when); any(active)) take(step, active);
    }
    score_seeds();
    return best_;
  }

 private:
  /// Whether a step can do without the scores of StepKind::near, and share a round with it.
  static bool joins_seeds(const Step& step) {
    return (step.kind == StepKind::around || step.kind == StepKind::hints) &&
           step.when == search::When::always && !step.terminates && !step.anchors;
  }

  static bool has_pattern(const Step& step, const std::array<Vector, 4>& pattern) {
    return step.count == 4 && std::memcmp(step.offsets, &pattern, sizeof pattern) == 0;
  }

  void score_seeds() {
    if (const auto slots = offer_.take(); !slots.empty()) scorer_.offer(slots, false, best_);
  }

  Mask is_above_threshold(const Step& step) const {
    return best_.cost >
           (blocks_.usual_cost >> 4) * step.relative_threshold + static_cast<int>(step.threshold);
  }

  Mask holds(search::When when) const {
    if (when == search::When::always) return blocks_.present;
    if (when == search::When::moved) return ~(best_.vector == anchor_);
    const Vectors away = minus(best_.vector, anchor_);
    const Mask within =
        Windows{both(-search::kWholePixel), both(search::kWholePixel)}.nearest(away) == away;
    return when == search::When::within_a_pixel ? within : ~within;
  }

  void take(const Step& step, Mask active) {
    const Windows limits = blocks_.limits.at_precision(step.precision);
    switch (step.kind) {
      case StepKind::near: return offer_near(step, limits, active);
      case StepKind::around: return offer_around(step, limits, active);
      case StepKind::hints: return offer_hints(step, limits, active);
      case StepKind::window: return scan(step, limits, active);
      case StepKind::probe: return send_probes(step, limits, active);
      case StepKind::rings: return offer_rings(step, limits, active);
      case StepKind::walk:
        if (has_pattern(step, search::kDiamond)) return walk_diamonds(step, limits, active);
        if (has_pattern(step, search::kDiagonals) && step.repeats == 1) {
          return offer_diagonals(step, limits, active);
        }
        [[fallthrough]];
      case StepKind::shrink:
      case StepKind::settle: return repeat_pattern(step, limits, active);
    }
  }

  void offer_near(const Step& step, const Windows& limits, Mask active) {
    LaneOffer::Near seeds{blocks_.rate.predictor, blocks_.left,  blocks_.up,
                          blocks_.corner,         blocks_.prior, Vectors{}};
    for (int i = 0; i < step.count; ++i)
      seeds[4 + i] = patches_.prior_vector(blocks_, step.offsets[i]);
    for (Vectors& seed : seeds) seed = limits.nearest(snap(seed, step.precision));
    offer_.add_near(seeds, best_.known(), active);
  }

  void offer_around(const Step& step, const Windows& limits, Mask active) {
    Vectors seeds[search::kMaxBatch];
    for (int i = 0; i < step.count; ++i) {
      seeds[i] =
          limits.nearest(snap(patches_.prior_vector(blocks_, step.offsets[i]), step.precision));
    }
    offer_.add_untried<true>({seeds, step.count}, best_.known(), active);
    score_seeds();
  }

  /// The first shares a round with the other seeds.
  [[gnu::noinline]] void offer_hints(const Step& step, const Windows& limits, Mask active) {
    const Ints first = patches_.hint_start(blocks_, 0);
    const Ints count = patches_.hint_start(blocks_, 1) - first;
    for (int i = 0; any(active &= count > i); ++i) {
      const Vectors hint = patches_.hints_at(select(active, first + i));
      const Vectors seed = limits.nearest(snap(hint, step.precision));
      offer_.add_untried<false>({&seed, 1}, best_.known(), active);
      if (i > 0) score_seeds();
    }
  }

  Diamond diamond_round_best(const Step& step, const Windows& limits) const {
    const Vectors centre = snap(best_.vector, step.precision);
    const Vectors stride = both(step.stride);
    return {limits.nearest(centre),
            {limits.nearest(minus(centre, stride)), limits.nearest(plus(centre, stride))}};
  }

  void offer_points(const Step& step, const Points& points, const Four<Mask>& wanted) {
    scorer_.offer(points, wanted, step.stride % search::kWholePixel != 0, best_);
  }

  Four<Mask> untried(const Points& points, Mask active) const {
    return four_of<Mask>([&](int i) { return offer_.untried(points.vectors.at[i], active); });
  }

  void offer_diagonals(const Step& step, const Windows& limits, Mask active) {
    if (step.stride < step.precision) return;
    const Points points = diamond_round_best(step, limits).diagonals(blocks_.rate);
    offer_points(step, points, untried(points, active));
  }

  void walk_diamonds(const Step& step, const Windows& limits, Mask active) {
    if (step.stride < step.precision) return;
    Vectors before = each(kNoVector);
    for (int round = 0; round < step.repeats && any(active); ++round) {
      const Choices start = best_;
      const Diamond diamond = diamond_round_best(step, limits);
      const Points points = diamond.points(blocks_.rate);
      const Mask rest = step.stride == search::kWholePixel
                            ? scorer_.offer_at_once(diamond, points, active, best_)
                            : active;
      if (any(rest)) {
        const auto onward = [&](int i) { return unless_equal(rest, points.vectors.at[i], before); };
        offer_points(step, points, round == 0 ? untried(points, rest) : four_of<Mask>(onward));
      }
      active &= best_.cost < start.cost;
      before = start.known();
    }
  }

  static Vectors point_of(const Step& step, int i, Vectors centre, Vectors stride) {
    return plus(centre, times(each(step.offsets[i]), stride));
  }

  void offer_rings(const Step& step, const Windows& limits, Mask active) {
    const Vectors centre = snap(anchor_, step.precision);
    for (int ring = 1; ring <= step.repeats && step.stride >= step.precision; ++ring) {
      for (int i = 0; i < step.count; ++i) {
        offer_.add(limits.nearest(point_of(step, i, centre, both(ring * step.stride))), active);
      }
      scorer_.offer(offer_.take(), true, best_);
    }
  }

  void send_probes(const Step& step, const Windows& limits, Mask active) {
    for (const Vector offset : std::span(step.offsets, step.count)) {
      Vectors found{};
      for_each_bit(bits_of(active), [&](std::size_t lane) {
        found.set(lane, scorer_.probe(lane, vector_in(anchor_[lane]), offset));
      });
      offer_.add(limits.nearest(found), active);
    }
    scorer_.offer(offer_.take(), true, best_);
  }

  void offer_pattern(const Step& step, Vectors stride, const Windows& limits, Mask active) {
    const Vectors centre = snap(best_.vector, step.precision);
    Vectors points[search::kMaxBatch];
    for (int i = 0; i < step.count; ++i)
      points[i] = limits.nearest(point_of(step, i, centre, stride));
    offer_.add_untried<false>({points, step.count}, best_.known(), active);
    scorer_.offer(offer_.take(), false, best_);
  }

  void repeat_pattern(const Step& step, const Windows& limits, Mask active) {
    Ints stride = each(step.stride);
    for (int round = 0; round < step.repeats; ++round) {
      active &= stride > step.precision - 1;
      if (!any(active)) break;
      const Ints before = best_.cost;
      offer_pattern(step, stride * 0x10001, limits, active);
      const Mask centre_won = best_.cost == before;
      if (step.kind == StepKind::walk) {
        active &= ~centre_won;
      } else {
        stride =
            step.kind == StepKind::shrink ? stride >> 1 : select(centre_won, stride >> 1, stride);
      }
    }
  }

  void scan(const Step& step, const Windows& limits, Mask active) {
    const Vectors centre = snap(best_.vector, search::kWholePixel);
    const auto corner = [&](Vector offset) {
      return limits.nearest(plus(centre, times(each(offset), both(search::kWholePixel))));
    };
    const Windows windows{corner(step.offsets[0]), corner(step.offsets[1])};
    for_each_bit(bits_of(active), [&](std::size_t lane) {
      const Rate rate{vector_in(blocks_.rate.predictor[lane]),
                      static_cast<Cost>(blocks_.rate.lambda[lane] >> 16), blocks_.rate.table};
      Choice best{vector_in(best_.vector[lane]), static_cast<Cost>(best_.cost[lane])};
      scorer_.single(lane).scan({vector_in(windows.min[lane]), vector_in(windows.max[lane])}, rate,
                                {}, best);
      best_.vector.set(lane, best.vector);
      best_.cost.set(lane, static_cast<int>(best.cost));
    });
  }

  const LanePatches& patches_;
  const Blocks& blocks_;
  Scorer& scorer_;
  LaneOffer offer_;
  Choices best_;
  Vectors anchor_;
};

template <class Sample>
[[gnu::flatten]] std::uint64_t sweep_in_lanes(const InstructionSet& set, const Share& share) {
  const search::Stage& stage = *share.view.stage;
  LaneScorer<Sample> scorer(set, share);
  LanePatches patches(share.view);
  Blocks blocks;
  for (int first = 0; first < share.patches.width * share.patches.height; first += kLanes) {
    patches.begin(share.patches, first);
    for (int row = 0; row < stage.patch.height; ++row) {
      for (int column = 0; column < stage.patch.width && patches.look(column, row, blocks);
           ++column) {
        scorer.turn_to(blocks);
        patches.store(column, row, blocks, LaneStepper(patches, blocks, scorer).run(stage));
      }
    }
  }
  return scorer.scored();
}

/// InstructionSet::steps.
inline std::uint64_t run_steps(const InstructionSet& set, const Share& share) {
  return share.view.rules->depth > 8 ? sweep_in_lanes<std::uint16_t>(set, share)
                                     : sweep_in_lanes<std::uint8_t>(set, share);
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
