// One pair as a kernel sees it, and a stage applied to it. All pointers are to the back end's own
// memory.
#pragma once

#include <cstddef>

#include "mvfield/match.hpp"
#include "search/rules/stage.hpp"

namespace mvfield::search {

/// A plane of uint8_t, or of uint16_t where Rules::depth is above 8. Masks are always uint8_t.
struct Surface {
  const void* data = nullptr;
  std::ptrdiff_t stride = 0;  ///< In samples.
  Size size;

  template <class Sample>
  MVFIELD_SHARED const Sample* at(int x, int y) const {
    return static_cast<const Sample*>(data) + y * stride + x;
  }
};

struct FramePlanes {
  Surface luma[kMaxLevels];
  Surface detail[kMaxLevels];  ///< See detail_of(). Null unless the plan reads it.
  Surface mask[kMaxLevels];    ///< Null where the frame has none.
  Surface chroma[2];

  MVFIELD_SHARED const Surface& searched_by(const Stage& stage) const {
    return stage.on_detail ? detail[stage.shape.level] : luma[stage.shape.level];
  }
};

/// What a job returns besides its matches. It starts as zero candidates and the task's weights.
struct Tally {
  std::uint64_t scored = 0;
  Weight weights[2];
};

struct Job {
  FramePlanes frame;
  FramePlanes references[2];  ///< The second is for joint stages.
  Rect region;
  bool seeded = false;  ///< Seeding stages run. Without them, predictors are the caller's or zero.
  Match* matches = nullptr;
  Tally* tally = nullptr;
  const Vector* predictors = nullptr;
  const std::uint16_t* lambdas = nullptr;
  const int* hint_starts = nullptr;  ///< Block i has hints[hint_starts[i]] up to those of i + 1.
  const Vector* hints = nullptr;
  CostTable costs{};
  bool weighted = false;  ///< The tally starts with a weight.
};

/// Finds the blocks of another grid from those of the stage.
struct GridMap {
  Mapping column{};
  Mapping row{};
  int columns = 0;
  int rows = 0;

  GridMap() = default;
  MVFIELD_SHARED GridMap(const Source& source, const Grid& from, const Grid& to)
      : column{source.column.scale, source.column.bias + from.first_column * source.column.scale -
                                        to.first_column * 65536},
        row{source.row.scale,
            source.row.bias + from.first_row * source.row.scale - to.first_row * 65536},
        columns(to.columns),
        rows(to.rows) {}

  /// The index of the block under `pos`, or of one that lies some blocks away from it.
  MVFIELD_SHARED int index(BlockPos pos, Vector away = {}) const {
    return clamp(row(pos.row) + away.y, 0, rows - 1) * columns +
           clamp(column(pos.column) + away.x, 0, columns - 1);
  }
};

MVFIELD_SHARED bool runs(const Stage& stage, const Job& job) {
  return !stage.seeding || job.seeded;
}

struct StageView {
  const Rules* rules;
  const Stage* stage;
  const Job* job;
  Grid grid;
  Match* results;
  const Match* prior = nullptr;
  GridMap prior_map;
  int prior_scale = 1;
  GridMap main_map;
  const Vector* predictors = nullptr;
  const std::uint16_t* lambdas = nullptr;
  CostTable costs{};
  bool coupled = false;  ///< The stage's, unless the predictors are the caller's.
  int caution = 0;       ///< The stage's, unless the rate is the caller's.
  bool hinted = false;

  MVFIELD_SHARED StageView(const Rules& plan_rules, const Stage& plan_stage, const Job& pair)
      : rules(&plan_rules),
        stage(&plan_stage),
        job(&pair),
        grid(grid_of(plan_rules.picture, plan_stage.shape, pair.region)),
        results(pair.matches + plan_stage.slot) {
    if (stage->prior.slot >= 0 && (job->seeded || !stage->prior_is_seeding)) {
      prior = job->matches + stage->prior.slot;
      prior_map = map_to(stage->prior);
      prior_scale = 1 << (stage->prior.shape.level - stage->shape.level);
    }
    if (stage->main.slot >= 0 && (job->predictors != nullptr || job->lambdas != nullptr)) {
      main_map = map_to(stage->main);
      predictors = job->predictors;
      lambdas = job->lambdas;
    }
    if (stage->main.slot >= 0) costs = job->costs;
    coupled = stage->coupled && predictors == nullptr;
    if (lambdas == nullptr && costs.entries == nullptr) caution = stage->caution;
    hinted = job->hint_starts != nullptr && stage->hint_table >= 0;
  }

  /// This view, moved to copies of its rules and stage, and to a job with the same region and the
  /// same kinds of input. It spares a GPU the divisions of the constructor.
  MVFIELD_SHARED StageView moved_to(const Rules& same_rules, const Stage& same_stage,
                                    const Job& pair) const {
    StageView view = *this;
    view.rules = &same_rules;
    view.stage = &same_stage;
    view.job = &pair;
    view.results = pair.matches + same_stage.slot;
    if (prior != nullptr) view.prior = pair.matches + same_stage.prior.slot;
    if (predictors != nullptr) view.predictors = pair.predictors;
    if (lambdas != nullptr) view.lambdas = pair.lambdas;
    if (costs.entries != nullptr) view.costs = pair.costs;
    return view;
  }

  MVFIELD_SHARED int index(BlockPos pos) const { return pos.row * grid.columns + pos.column; }
  MVFIELD_SHARED Rect area(BlockPos pos) const { return grid.area(pos.column, pos.row); }
  MVFIELD_SHARED Window limits(Rect area) const {
    return limits_of(stage->limits, rules->edge, grid.picture, area);
  }

  /// A vector of the prior field, at this stage's scale.
  MVFIELD_SHARED Vector prior_vector(BlockPos pos, Vector away = {}) const {
    if (prior == nullptr) return {};
    const Vector v = prior[prior_map.index(pos, away)].vector;
    return vector_of(v.x * prior_scale, v.y * prior_scale);
  }

  MVFIELD_SHARED const Surface& current() const { return job->frame.searched_by(*stage); }
  MVFIELD_SHARED const Surface& mask() const { return job->frame.mask[stage->shape.level]; }
  MVFIELD_SHARED const Surface& reference() const {
    return job->references[stage->side].searched_by(*stage);
  }
  MVFIELD_SHARED Weight weight(int side) const {
    return stage->on_detail ? Weight{} : job->tally->weights[side];
  }

  /// Distortions are the metric on luma and nothing else: what the tuned kernels cover.
  MVFIELD_SHARED bool is_plain() const {
    return stage->kind != StageKind::joint && !stage->chroma && mask().data == nullptr &&
           weight(0) == Weight{};
  }

 private:
  MVFIELD_SHARED GridMap map_to(const Source& source) const {
    return {source, grid, grid_of(rules->picture, source.shape, job->region)};
  }
};

}  // namespace mvfield::search
