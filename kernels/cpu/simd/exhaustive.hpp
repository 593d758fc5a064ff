// InstructionSet::exhaustive.
#pragma once

#include "kernels/cpu/simd/block_scorer.hpp"
#include "kernels/cpu/simd/pruner.hpp"
#include "kernels/host/sweep.hpp"
#include "search/moves.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// The search of one block. Guesses only set the first bar, and cannot change the result.
template <class Sample>
class Scan {
 public:
  Scan(const search::StageView& view, search::Cell cell, const Rate& rate,
       BlockScorer<Sample>& scorer)
      : task_(view, cell, rate),
        scorer_(scorer),
        rate_shift_(view.stage->metric == Metric::satd ? 1 : 0) {
    scorer.turn_to(task_.area);
  }

  const search::Exhaustive<Cost>& task() const { return task_; }
  const Choice& best() const { return best_; }

  void score(Vector v) {
    if (!best_.scored() || v != best_.vector) admit(v, scorer_.distortion(v));
  }

  void score(Survivors cell) {
    cell.bits &= ~bit_of_best(cell.corner);
    if (cell.bits == 0) return;
    if (scorer_.is_tiled()) return score_tiled(cell);
    for_each_bit(cell.bits, [&](std::size_t i) { admit(cell[i], scorer_.distortion(cell[i])); });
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

  void score_tiled(const Survivors& cell) {
    TileBuffer<Sample, kMaxBlockSide + 16, kMaxBlockSide + 3> spare;
    const Rows<const Sample> strip = scorer_.match_at(cell.corner, {8, 3}, spare.rows());
    CellSums sums;
    if (std::popcount(cell.bits) > 2 && scorer_.slide_cell(strip, sums)) {
      for_each_bit(cell.bits & bits_at_most(adds_u16(load<V32>(&sums), cell.rates), cell.limit),
                   [&](std::size_t i) { admit(cell[i], sums.at[i]); });
      return;
    }
    store(&sums, right_u16(cell.rates, rate_shift_));
    const int* distortions = scorer_.distortions_in_cell(strip, cell.bits);
    for_each_bit(cell.bits, [&](std::size_t i) {
      const auto distortion = static_cast<Cost>(distortions[i]);
      if (distortion + sums.at[i] <= best_.cost) admit(cell[i], distortion);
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
class PrunedSweep {
 public:
  PrunedSweep(const InstructionSet& set, const Share& share, BlockScorer<Sample>& scorer)
      : set_(set),
        share_(share),
        view_(share.view),
        scorer_(scorer),
        sums_(BoxSums::of_thread(sums_layout(share))),
        rates_(view_.stage->limits, sums_.pitch()),
        resumes_(view_.prior != nullptr && view_.stage->resumes) {}

  [[gnu::flatten]] void search(search::Cell cell) {
    Match& result = view_.results[view_.index(cell)];
    prefetch(&result, view_.grid.columns * std::ptrdiff_t{sizeof result});
    const Rate rate{predictor_of(cell), search::lambda_of<Cost>(view_, cell)};
    if (is_unbeatable(cell, rate)) {
      const Cost distortion = seed_of(cell).distortion;
      result = {rate.predictor, rate.predictor, distortion, distortion + 2 * rate.lambda};
      return;
    }
    Scan scan(view_, cell, rate, scorer_);
    if (!scan.task().exhausted) {
      guess_well(scan, cell);
      finish(scan);
    }
    result = search::match_of(scan.best(), scan.task().rate);
  }

 private:
  const Match& seed_of(search::Cell cell) const { return view_.prior[view_.index(cell)]; }

  /// That of search::lone_rate(), which need not map cells if the seeds have the same grid.
  Vector predictor_of(search::Cell cell) const {
    const int columns = view_.grid.columns;
    const bool usual = resumes_ && view_.predictors == nullptr &&
                       view_.stage->predictor == search::PredictorRule::median && cell.row > 0 &&
                       cell.column > 0 && cell.column + 1 < columns;
    if (!usual) return any_predictor_of(cell);
    const Match* seed = &seed_of(cell);
    prefetch(seed, columns * std::ptrdiff_t{sizeof *seed});
    return median_of(seed[-1], seed[-columns], seed[1 - columns]);
  }

  [[gnu::noinline]] Vector any_predictor_of(search::Cell cell) const {
    return search::lone_rate<Cost>(view_, cell).predictor;
  }

  /// Every other whole pixel takes six more bits than the predictor does.
  bool is_unbeatable(search::Cell cell, const Rate& rate) const {
    return resumes_ && seed_of(cell).distortion < 6 * rate.lambda &&
           seed_of(cell).vector == rate.predictor && view_.stage->other_slot < 0;
  }

  void guess_well(Scan<Sample>& scan, search::Cell cell) const {
    if (resumes_) return scan.admit(seed_of(cell).vector, seed_of(cell).distortion);
    guess_afresh(scan, cell);
  }

  [[gnu::noinline]] void guess_afresh(Scan<Sample>& scan, search::Cell cell) const {
    scan.guess(view_.prior_vector(cell));
    if (view_.prior != nullptr && view_.stage->prior.shape == view_.stage->shape) return;
    // Other threads may be writing the blocks outside the share.
    const Match* here = view_.results + view_.index(cell);
    const Size patch = view_.stage->patch;
    if (cell.column > share_.patches.x * patch.width) scan.guess(here[-1].vector);
    if (cell.row > share_.patches.y * patch.height) scan.guess(here[-view_.grid.columns].vector);
    scan.descend();
  }

  void finish(Scan<Sample>& scan) {
    const Rect area = scan.task().area;
    const search::Window reach = scan.reach();
    if (reach.min == reach.max) return scan.score(reach.min);
    if (area.width < 8 || area.height < 8) return scan.scan_all();
    hold_sums_from(area.y / 4 + (view_.stage->limits.min.y >> kCellShift));
    const int side = area.width == area.height ? area.width : 0;
    if (side == 8) return prune<8>(scan, reach);
    if (side == 16) return prune<16>(scan, reach);
    if (side == 32) return prune<32>(scan, reach);
    prune<0>(scan, reach);
  }

  void hold_sums_from(int row) {
    if (sums_.holds(row)) return;
    sums_.hold(row, view_.reference(), search::luma_outside(*view_.rules), set_.table.of<Sample>(),
               set_.tuned.of<Sample>().boxes);
  }

  template <int Side>
  [[gnu::flatten, gnu::noinline]] void prune(Scan<Sample>& scan, const search::Window& reach) {
    const Rect area = scan.task().area;
    const Rate& rate = scan.task().rate;
    const Metric metric = view_.stage->metric;
    // Only SAD is in the units of the bounds. The others do without the rate, or with less of it.
    const Cost lambda = metric == Metric::ssd ? 0 : rate.lambda << (metric == Metric::satd ? 1 : 0);
    rates_.set(reach, rate.predictor, static_cast<int>(std::min<Cost>(lambda, kMostWordLambda)));
    const BlockBounds<Sample, Side> bounds(rows_of<Sample>(view_.current(), area.x, area.y),
                                           {area.width, area.height},
                                           sums_.at(area.x / 4 + (reach.min.x >> kCellShift),
                                                    area.y / 4 + (reach.min.y >> kCellShift)),
                                           sums_.pitch());
    Pruner(bounds, rates_, metric, area.width * area.height)
        .scan(scan.best(), [&](const Survivors& cell) { scan.score(cell); });
  }

  const InstructionSet& set_;
  const Share& share_;
  const search::StageView& view_;
  BlockScorer<Sample>& scorer_;
  BoxSums& sums_;
  CellRates rates_;
  bool resumes_;
};

/// It goes down one stripe of the picture at a time, so that the sums stay in a cache of 512 KB.
template <class Sample>
void sweep_pruned(const InstructionSet& set, const Share& share, BlockScorer<Sample>& scorer) {
  const search::StageView& view = share.view;
  const Rect all = share.patches;
  const int stripe_width = std::max(640, 8 * view.stage->limits.columns());
  const int stripes =
      search::divide_up(all.width * view.stage->patch.width * view.grid.step.width, stripe_width);
  for (int i = 0; i < stripes; ++i) {
    const int left = all.width * i / stripes;
    const Rect patches{all.x + left, all.y, all.width * (i + 1) / stripes - left, all.height};
    const Share stripe{view, patches, share.job_serial};
    PrunedSweep<Sample> sweep(set, stripe, scorer);
    for_each_cell(stripe, [&](Rect /*patch*/, search::Cell cell) { sweep.search(cell); });
  }
}

template <class Sample>
Match search_unpruned(const search::StageView& view, search::Cell cell,
                      BlockScorer<Sample>& scorer) {
  Scan scan(view, cell, search::lone_rate<Cost>(view, cell), scorer);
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
  if (can_prune(view)) {
    sweep_pruned(set, share, scorer);
  } else {
    for_each_cell(share, [&](Rect /*patch*/, search::Cell cell) {
      view.results[view.index(cell)] = search_unpruned(view, cell, scorer);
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
