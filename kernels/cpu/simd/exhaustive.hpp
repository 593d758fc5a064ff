// InstructionSet::exhaustive.
#pragma once

#include "kernels/cpu/simd/block_scorer.hpp"
#include "kernels/cpu/simd/elimination.hpp"
#include "kernels/host/sweep.hpp"
#include "search/plan/moves.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// The search of one block. Guesses only set the first bar, and cannot change the result.
template <class Sample>
class Scan {
 public:
  Scan(const search::StageView& view, search::BlockPos pos, const Rate& rate,
       BlockScorer<Sample>& scorer)
      : task_(view, pos, rate),
        scorer_(scorer),
        rate_shift_(search::traits_of(view.stage->metric).bound_shift()) {
    scorer.load(task_.area);
  }

  const search::Exhaustive<Cost>& task() const { return task_; }
  const Choice& best() const { return best_; }

  void score(Vector v) {
    if (!best_.scored() || v != best_.vector) admit(v, scorer_.distortion(v));
  }

  void score(Survivors cluster) {
    cluster.bits &= ~bit_of_best(cluster.corner);
    if (cluster.bits == 0) return;
    if (scorer_.is_plain()) return score_tiled(cluster);
    for_each_bit(cluster.bits,
                 [&](std::size_t i) { admit(cluster[i], scorer_.distortion(cluster[i])); });
  }

  void guess(Vector v) { score(task_.window.nearest(search::snap(v, search::kWholePixel))); }

  void descend() {
    for (Cost before = Choice::kUnscored; best_.cost < before;) {
      before = best_.cost;
      const Vector centre = best_.vector;
      for (const Vector step : search::kDiamond)
        guess(search::vector_of(centre.x + 4 * step.x, centre.y + 4 * step.y));
    }
  }

  /// What is left of the window. At a cost of zero, only a shorter vector can still win.
  search::Window reach() const {
    if (best_.cost != 0) return affordable(task_.window, task_.rate, best_.cost);
    const int length = std::abs(best_.vector.x) + std::abs(best_.vector.y);
    return task_.window.cut(-length, -length, length, length);
  }

  void scan_all() { scorer_.scan(reach(), task_.rate, task_.floor, best_); }

  void admit(Vector v, Cost distortion) {
    if (distortion > best_.cost || !task_.window.contains(v)) return;
    search::admit<Cost>({v, distortion + task_.rate.own(v)}, task_.floor, best_);
  }

 private:
  std::uint32_t bit_of_best(Vector corner) const {
    const auto x = static_cast<unsigned>(best_.vector.x - corner.x);
    const auto y = static_cast<unsigned>(best_.vector.y - corner.y);
    return static_cast<std::uint32_t>(best_.scored() & ((x | y) < 16)) << ((y + x / 4) & 15);
  }

  void score_tiled(const Survivors& cluster) {
    TileBuffer<Sample, kMaxBlockSide + 16, kMaxBlockSide + 3> spare;
    const Rows<const Sample> strip = scorer_.match_at(cluster.corner, {8, 3}, spare.rows());
    ClusterSums sums;
    if (std::popcount(cluster.bits) > 2 && scorer_.slide_cluster(strip, sums)) {
      for_each_bit(
          cluster.bits & bits_at_most(adds_u16(load<V32>(&sums), cluster.rates), cluster.limit),
          [&](std::size_t i) { admit(cluster[i], sums.at[i]); });
      return;
    }
    store(&sums, right_u16(cluster.rates, rate_shift_));
    const int* distortions = scorer_.distortions_in_cluster(strip, cluster.bits);
    for_each_bit(cluster.bits, [&](std::size_t i) {
      const auto distortion = static_cast<Cost>(distortions[i]);
      if (distortion + sums.at[i] <= best_.cost) admit(cluster[i], distortion);
    });
  }

  search::Exhaustive<Cost> task_;
  BlockScorer<Sample>& scorer_;
  int rate_shift_;
  Choice best_;
};

inline Vector median_of(const Match& left, const Match& up, const Match& corner) {
  const V16 a = load8(&left);
  const V16 b = load8(&up);
  const V16 median = max_i16(min_i16(a, b), min_i16(max_i16(a, b), load8(&corner)));
  return std::bit_cast<Vector>(Lanes<int, 16>(median)[0]);
}

template <class Sample>
class EliminatingSweep {
 public:
  EliminatingSweep(const InstructionSet& set, const Share& share, BlockScorer<Sample>& scorer)
      : set_(set),
        share_(share),
        view_(share.view),
        scorer_(scorer),
        sums_(BoxSums::of_thread(sums_layout(share))),
        rates_(view_.stage->limits, sums_.pitch()),
        resumes_(view_.prior != nullptr && view_.stage->resumes) {}

  [[gnu::flatten]] void search(search::BlockPos pos) {
    Match& result = view_.results[view_.index(pos)];
    prefetch(&result, view_.grid.columns * std::ptrdiff_t{sizeof result});
    const Rate rate = search::rate_from<Cost>(predictor_of(pos), view_, pos);
    if (is_unbeatable(pos, rate)) {
      const Cost distortion = seed_of(pos).distortion;
      result = {rate.predictor, rate.predictor, distortion, distortion + 2 * rate.lambda};
      return;
    }
    Scan scan(view_, pos, rate, scorer_);
    if (!scan.task().exhausted) {
      guess_well(scan, pos);
      finish(scan);
    }
    result = search::match_of(scan.best(), scan.task().rate);
  }

 private:
  const Match& seed_of(search::BlockPos pos) const { return view_.prior[view_.index(pos)]; }

  /// That of search::lone_rate(), which need not map blocks if the seeds have the same grid.
  Vector predictor_of(search::BlockPos pos) const {
    const int columns = view_.grid.columns;
    const bool usual = resumes_ && view_.predictors == nullptr &&
                       view_.stage->predictor == search::PredictorRule::median && pos.row > 0 &&
                       pos.column > 0 && pos.column + 1 < columns;
    if (!usual) return any_predictor_of(pos);
    const Match* seed = &seed_of(pos);
    prefetch(seed, columns * std::ptrdiff_t{sizeof *seed});
    return median_of(seed[-1], seed[-columns], seed[1 - columns]);
  }

  [[gnu::noinline]] Vector any_predictor_of(search::BlockPos pos) const {
    return search::lone_rate<Cost>(view_, pos).predictor;
  }

  /// Every other whole pixel takes six more bits than the predictor does.
  bool is_unbeatable(search::BlockPos pos, const Rate& rate) const {
    return resumes_ && seed_of(pos).distortion < 6 * rate.lambda &&
           seed_of(pos).vector == rate.predictor && view_.stage->other_slot < 0 &&
           rate.table.entries == nullptr;
  }

  void guess_well(Scan<Sample>& scan, search::BlockPos pos) const {
    if (resumes_) return scan.admit(seed_of(pos).vector, seed_of(pos).distortion);
    guess_afresh(scan, pos);
  }

  [[gnu::noinline]] void guess_afresh(Scan<Sample>& scan, search::BlockPos pos) const {
    scan.guess(view_.prior_vector(pos));
    if (view_.prior != nullptr && view_.stage->prior.shape == view_.stage->shape) return;
    // Other threads may be writing the blocks outside the share.
    const Match* here = view_.results + view_.index(pos);
    const Size patch = view_.stage->patch;
    if (pos.column > share_.patches.x * patch.width) scan.guess(here[-1].vector);
    if (pos.row > share_.patches.y * patch.height) scan.guess(here[-view_.grid.columns].vector);
    scan.descend();
  }

  void finish(Scan<Sample>& scan) {
    const Rect area = scan.task().area;
    const search::Window reach = scan.reach();
    if (reach.min == reach.max) return scan.score(reach.min);
    if (area.width < 8 || area.height < 8 || scorer_.is_masked()) return scan.scan_all();
    hold_sums_from(area.y / 4 + (view_.stage->limits.min.y >> kClusterShift));
    const int side = area.width == area.height ? area.width : 0;
    if (side == 8) return eliminate<8>(scan, reach);
    if (side == 16) return eliminate<16>(scan, reach);
    if (side == 32) return eliminate<32>(scan, reach);
    eliminate<0>(scan, reach);
  }

  void hold_sums_from(int row) {
    if (sums_.holds(row)) return;
    sums_.hold(row, view_.reference(), *view_.rules, view_.weight(0), set_.table.of<Sample>(),
               set_.tuned.of<Sample>().boxes);
  }

  template <int Side>
  [[gnu::flatten, gnu::noinline]] void eliminate(Scan<Sample>& scan, const search::Window& reach) {
    const Rect area = scan.task().area;
    const Rate& rate = scan.task().rate;
    const search::MetricTraits metric = search::traits_of(view_.stage->metric);
    // Only SAD is in the units of the bounds. The others do without the rate, or with less of it.
    const int shift = sizeof(Sample) == 1 ? 0 : box_shift(view_.rules->depth);
    const bool has_rate = !metric.squares && rate.table.entries == nullptr;
    const Cost lambda = has_rate ? rate.lambda << metric.bound_shift() >> shift : 0;
    rates_.set(reach, rate.predictor, static_cast<int>(std::min<Cost>(lambda, kMostWordLambda)));
    const BlockBounds<Sample, Side> bounds(rows_of<Sample>(view_.current(), area.x, area.y),
                                           {area.width, area.height},
                                           sums_.at(area.x / 4 + (reach.min.x >> kClusterShift),
                                                    area.y / 4 + (reach.min.y >> kClusterShift)),
                                           sums_.pitch(), shift);
    SuccessiveElimination(bounds, rates_, metric, area.width * area.height, shift)
        .scan(scan.best(), [&](const Survivors& cluster) { scan.score(cluster); });
  }

  const InstructionSet& set_;
  const Share& share_;
  const search::StageView& view_;
  BlockScorer<Sample>& scorer_;
  BoxSums& sums_;
  ClusterRates rates_;
  bool resumes_;
};

/// It goes down one stripe of the picture at a time, so that the sums stay in a cache of 512 KB.
template <class Sample>
void sweep_eliminating(const InstructionSet& set, const Share& share, BlockScorer<Sample>& scorer) {
  const search::StageView& view = share.view;
  const Rect all = share.patches;
  const int stripe_width = std::max(640, 8 * view.stage->limits.columns());
  const int stripes =
      search::divide_up(all.width * view.stage->patch.width * view.grid.step.width, stripe_width);
  for (int i = 0; i < stripes; ++i) {
    const int left = all.width * i / stripes;
    const Rect patches{all.x + left, all.y, all.width * (i + 1) / stripes - left, all.height};
    const Share stripe{view, patches, share.job_serial, share.references};
    EliminatingSweep<Sample> sweep(set, stripe, scorer);
    for_each_block(stripe, [&](Rect /*patch*/, search::BlockPos pos) { sweep.search(pos); });
  }
}

template <class Sample>
Match search_every_position(const search::StageView& view, search::BlockPos pos,
                            BlockScorer<Sample>& scorer) {
  Scan scan(view, pos, search::lone_rate<Cost>(view, pos), scorer);
  if (!scan.task().exhausted) {
    scan.guess(scan.task().rate.predictor);
    scan.scan_all();
  }
  return search::match_of(scan.best(), scan.task().rate);
}

template <class Sample>
std::uint64_t sweep_exhaustively(const InstructionSet& set, const Share& share) {
  const search::StageView& view = share.view;
  BlockScorer<Sample> scorer(set, share);
  if (can_eliminate(view)) {
    sweep_eliminating(set, share, scorer);
  } else {
    for_each_block(share, [&](Rect /*patch*/, search::BlockPos pos) {
      view.results[view.index(pos)] = search_every_position(view, pos, scorer);
    });
  }
  return scorer.scored();
}

inline std::uint64_t run_exhaustive(const InstructionSet& set, const Share& share) {
  return share.view.rules->depth > 8 ? sweep_exhaustively<std::uint16_t>(set, share)
                                     : sweep_exhaustively<std::uint8_t>(set, share);
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
