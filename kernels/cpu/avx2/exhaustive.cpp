#include "kernels/cpu/avx2/pruner.hpp"
#include "kernels/cpu/avx2/square_scorer.hpp"
#include "kernels/cpu/avx2/tuned.hpp"
#include "kernels/host/sweep.hpp"
#include "search/moves.hpp"

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {
namespace {

using Task = search::Exhaustive<Cost>;

/// Windows up to this wide are scored in full sooner than their sums are made.
constexpr int kUnprunedColumns = 9;

bool can_prune(const search::StageView& view) {
  const Grid& grid = view.grid;
  return view.stage->shape.level == 0 && view.rules->depth <= kBoxDepth &&
         view.mask().data == nullptr && view.job->tally->weights[0] == Weight{} &&
         grid.step.width % 4 == 0 && grid.step.height % 4 == 0 &&
         std::min(grid.block.width, grid.block.height) >= 8 &&
         view.stage->limits.columns() > kUnprunedColumns;
}

/// The search of one block. Guesses only set the first bar, and cannot change the result.
template <class Distortions>
class Scan {
 public:
  Scan(const search::StageView& view, search::Cell cell, Distortions& distortions)
      : task_(view, cell), distortions_(distortions) {
    distortions.load(task_.area);
  }

  const Task& task() const { return task_; }
  const Choice& best() const { return best_; }

  void score(Vector v) {
    if (best_.scored() && v == best_.vector) return;
    const Cost distortion = distortions_.distortion(v);
    if (distortion <= best_.cost)
      search::admit<Cost>({v, distortion + task_.rate.own(v)}, task_.floor, best_);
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

  void scan_all() { distortions_.scan(reach(), task_.rate, task_.floor, best_); }

 private:
  Task task_;
  Distortions& distortions_;
  Choice best_;
};

template <class Distortions>
void guess_well(Scan<Distortions>& scan, const Share& share, search::Cell cell) {
  const search::StageView& view = share.view;
  scan.guess(view.prior_vector(cell));
  if (view.prior != nullptr && view.stage->prior.shape == view.stage->shape) return;
  // Other threads may be writing the blocks outside the share.
  const Match* here = view.results + view.index(cell);
  if (cell.column > share.patches.x * view.stage->patch.width) scan.guess(here[-1].vector);
  if (cell.row > share.patches.y * view.stage->patch.height)
    scan.guess(here[-view.grid.columns].vector);
  scan.descend();
}

template <class Sample>
BoxSums& box_sums_for(const Share& share) {
  const search::StageView& view = share.view;
  const search::Window& limits = view.stage->limits;
  return BoxSums::of_thread(share.job_serial, view.reference(), search::luma_outside(*view.rules),
                            sizeof(Sample) == 2, std::max(-limits.min.x, +limits.max.x) / 4,
                            (limits.rows() + view.grid.block.height) / 4 + 2);
}

template <class Sample, int Side, class Distortions>
void prune(Pruner<Sample, Side>& pruner, const search::Surface& current, Scan<Distortions>& scan) {
  const Rect area = scan.task().area;
  pruner.load(rows_of<Sample>(current, area.x, area.y), area);
  pruner.scan(scan.reach(), scan.task().rate, scan.best(), [&](Vector v) { scan.score(v); });
}

template <class Sample, class Distortions>
class PrunedSweep {
 public:
  PrunedSweep(const Share& share, Distortions& distortions)
      : share_(share),
        distortions_(distortions),
        usual_(box_sums_for<Sample>(share), share.view.stage->metric),
        any_(box_sums_for<Sample>(share), share.view.stage->metric) {}

  Match search(search::Cell cell) {
    Scan scan(share_.view, cell, distortions_);
    if (!scan.task().exhausted) {
      guess_well(scan, share_, cell);
      finish(scan);
    }
    return search::match_of(scan.best(), scan.task().rate);
  }

 private:
  void finish(Scan<Distortions>& scan) {
    const Rect area = scan.task().area;
    if (const search::Window reach = scan.reach(); reach.min == reach.max)
      return scan.score(reach.min);
    if constexpr (std::is_same_v<Distortions, SquareScorer<Sample, 16>>) {
      if (area.width == 16 && area.height == 16) return finish_usual(scan);
    }
    if (area.width < 8 || area.height < 8) return scan.scan_all();
    prune(any_, share_.view.current(), scan);
  }

  [[gnu::flatten, gnu::noinline]] void finish_usual(Scan<Distortions>& scan) {
    prune(usual_, share_.view.current(), scan);
  }

  const Share& share_;
  Distortions& distortions_;
  Pruner<Sample, 16> usual_;
  Pruner<Sample, 0> any_;
};

template <class Sample, class Distortions>
void sweep_pruned(const Share& share, Distortions& distortions) {
  PrunedSweep<Sample, Distortions> sweep(share, distortions);
  for_each_cell(share, [&](Rect /*patch*/, search::Cell cell) {
    share.view.results[share.view.index(cell)] = sweep.search(cell);
  });
}

template <class Distortions>
void sweep_unpruned(const Share& share, Distortions& distortions) {
  for_each_cell(share, [&](Rect /*patch*/, search::Cell cell) {
    Scan scan(share.view, cell, distortions);
    if (!scan.task().exhausted) {
      scan.guess(scan.task().rate.predictor);
      scan.scan_all();
    }
    share.view.results[share.view.index(cell)] = search::match_of(scan.best(), scan.task().rate);
  });
}

/// Calls work() with the fastest source of distortions that covers the stage.
template <class Sample, class Work>
std::uint64_t with_distortions(const Share& share, Work work) {
  const search::StageView& view = share.view;
  Scorer<Sample> generic(view, table().of<Sample>(), share.job_serial);
  const bool plain = has_plain_squares(view);
  if (plain && view.grid.block == Size{16, 16}) {
    SquareScorer<Sample, 16> squares(view, generic);
    return work(squares);
  }
  if (plain && view.grid.block == Size{8, 8}) {
    SquareScorer<Sample, 8> squares(view, generic);
    return work(squares);
  }
  return work(generic);
}

template <class Sample>
std::uint64_t exhaustive_of(const Share& share) {
  return with_distortions<Sample>(share, [&](auto& distortions) {
    if (can_prune(share.view)) {
      sweep_pruned<Sample>(share, distortions);
    } else {
      sweep_unpruned(share, distortions);
    }
    return distortions.scored();
  });
}

}  // namespace
}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2

std::uint64_t mvfield::kernels::cpu::avx2::run_exhaustive(const Share& share) {
  return share.view.rules->depth > 8 ? exhaustive_of<std::uint16_t>(share)
                                     : exhaustive_of<std::uint8_t>(share);
}
