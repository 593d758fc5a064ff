// search::Stepper for a block in each lane. Where it branches, this masks lanes.
#pragma once

#include "kernels/cpu/simd/lane_scorer.hpp"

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
      if (step.gated) open &= is_above_gate(step);
      if (!any(open)) break;
      if (step.anchors) anchor_ = best_.vector;
      if (const Mask active = open & holds(step.when); any(active)) take(step, active);
    }
    return best_;
  }

 private:
  Mask is_above_gate(const Step& step) const {
    return best_.cost >
           static_cast<int>(step.gate) + (blocks_.usual_cost >> 4) * int{step.relative_gate};
  }

  Mask holds(search::When when) const {
    if (when == search::When::always) return each(-1);
    if (when == search::When::moved) return best_.vector != anchor_;
    const Vectors away = minus(best_.vector, anchor_);
    const Mask within =
        Windows{both(-search::kWholePixel), both(search::kWholePixel)}.nearest(away) == away;
    return when == search::When::within_a_pixel ? within : ~within;
  }

  void take(const Step& step, Mask active) {
    const Windows limits = blocks_.limits.on_grain(step.grain);
    if (step.kind == StepKind::near || step.kind == StepKind::around)
      return offer_seeds(step, limits, active);
    if (step.kind == StepKind::window) return scan(step, limits, active);
    if (step.kind == StepKind::scout) return send_scouts(step, limits, active);
    if (step.kind == StepKind::rings) return offer_rings(step, limits, active);
    repeat_pattern(step, limits, active);
  }

  void offer_seeds(const Step& step, const Windows& limits, Mask active) {
    int slots = 0;
    const auto put = [&](Vectors seed) {
      scorer_[slots++] = limits.nearest(snap(seed, step.grain));
    };
    if (step.kind == StepKind::near) {
      for (const Vectors& seed : {blocks_.rate.predictor, blocks_.left, blocks_.up, blocks_.corner,
                                  blocks_.prior, Vectors{}})
        put(seed);
    }
    for (const Vector away : std::span(step.offsets, step.count))
      put(patches_.prior_vector(blocks_, away));
    scorer_.offer(slots, Spread::seeds, active, best_);
  }

  void put_pattern(const Step& step, Vectors centre, Vectors stride, const Windows& limits) {
    centre = snap(centre, step.grain);
    for (int slot = 0; slot < step.count; ++slot) {
      scorer_[slot] = limits.nearest(plus(centre, times(each(step.offsets[slot]), stride)));
    }
  }

  void offer_rings(const Step& step, const Windows& limits, Mask active) {
    for (int ring = 1; ring <= step.repeats && step.stride >= step.grain; ++ring) {
      put_pattern(step, anchor_, both(ring * step.stride), limits);
      scorer_.offer(step.count, Spread::distant, active, best_);
    }
  }

  void send_scouts(const Step& step, const Windows& limits, Mask active) {
    for (int slot = 0; slot < step.count; ++slot) {
      Vectors found{};
      for_each_bit(bits_of(active), [&](std::size_t lane) {
        found[lane] =
            std::bit_cast<int>(scorer_.scout(lane, vector_in(anchor_[lane]), step.offsets[slot]));
      });
      scorer_[slot] = limits.nearest(found);
    }
    scorer_.offer(step.count, Spread::distant, active, best_);
  }

  void repeat_pattern(const Step& step, const Windows& limits, Mask active) {
    Ints stride = each(step.stride);
    for (int round = 0; round < step.repeats; ++round) {
      active &= stride >= int{step.grain};
      if (!any(active)) break;
      const Ints before = best_.cost;
      put_pattern(step, best_.vector, stride | stride << 16, limits);
      scorer_.offer(step.count, Spread::close, active, best_);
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
                      static_cast<Cost>(blocks_.rate.lambda[lane] >> 16)};
      Choice best{vector_in(best_.vector[lane]), static_cast<Cost>(best_.cost[lane])};
      scorer_.single(lane).scan({vector_in(windows.min[lane]), vector_in(windows.max[lane])}, rate,
                                {}, best);
      best_.vector[lane] = std::bit_cast<int>(best.vector);
      best_.cost[lane] = static_cast<int>(best.cost);
    });
  }

  const LanePatches& patches_;
  const Blocks& blocks_;
  Scorer& scorer_;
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
