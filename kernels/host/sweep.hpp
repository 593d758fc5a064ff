// Visits the blocks of a share with any scorer.
#pragma once

#include "kernels/host/kernels.hpp"
#include "search/rules/block_search.hpp"
#include "search/rules/fades.hpp"

namespace mvfield::kernels {

/// Calls visit(patch, block). It goes along whole rows of blocks, not patch by patch: each patch
/// still sees its own raster order, and the pixels stream through the cache.
template <class Visit>
[[gnu::always_inline]] inline void for_each_block(const Share& share, Visit visit) {
  const Grid& grid = share.view.grid;
  const Size size = share.view.stage->patch;
  const int end_row = std::min(share.patches.bottom() * size.height, grid.rows);
  for (int row = share.patches.y * size.height; row < end_row; ++row) {
    const int patch_row = row / size.height;
    for (int patch_column = share.patches.x; patch_column < share.patches.right(); ++patch_column) {
      const Rect patch = search::patch_at(grid, size, patch_column, patch_row);
      for (int column = patch.x; column < patch.right(); ++column) {
        visit(patch, search::BlockPos{column, row});
      }
    }
  }
}

/// Runs a stage of any kind that compares two frames.
template <class Scorer>
void sweep(const Share& share, Scorer& scorer) {
  const search::StageView& view = share.view;
  for_each_block(share, [&](Rect patch, search::BlockPos pos) {
    Match& result = view.results[view.index(pos)];
    if (view.stage->kind == search::StageKind::steps) {
      result = search::search_by_steps(view, patch, pos, scorer);
    } else if (view.stage->kind == search::StageKind::exhaustive) {
      result = search::search_exhaustively(view, pos, scorer);
    } else if (view.stage->kind == search::StageKind::ranking) {
      search::search_ranks(view, pos, scorer, [](Match* place, Match match) { *place = match; });
    } else {
      const search::JointMatch joint = search::search_jointly(view, pos, scorer);
      result = joint.own;
      view.job->matches[view.stage->other_slot + view.index(pos)] = joint.other;
    }
  });
}

template <class Scorer>
void score_each(const search::StageView& view, const Scoring& scoring, int first, int end,
                Scorer& scorer) {
  for (int i = first; i < end; ++i) {
    const auto& [area, vector, predictor] = scoring.candidates[i];
    const Vector other = scoring.others.empty() ? Vector{} : scoring.others[i];
    scoring.matches[i] = search::score_candidate(view, area, vector, predictor, other, scorer);
  }
}

/// StageKind::weigh, from functions that are given a block, and the second also a weight.
template <class Moments, class Trial>
Weight weigh_blocks(const Grid& grid, Moments block_moments, Trial block_trial) {
  const auto sum_over_blocks = [&](auto sum, auto of_block) {
    for (int row = 0; row < grid.rows; ++row) {
      for (int column = 0; column < grid.columns; ++column) sum += of_block({column, row});
    }
    return sum;
  };
  const Weight weight = search::weight_from(sum_over_blocks(search::Moments{}, block_moments));
  if (weight == Weight{}) return weight;
  const auto trial = [&](search::BlockPos pos) { return block_trial(pos, weight); };
  return search::vetted(weight, sum_over_blocks(search::Trial{}, trial));
}

}  // namespace mvfield::kernels
