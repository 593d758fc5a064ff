// StepKind::probe: a cheap look far afield for a block that matches badly.
//
// A few such blocks hold much of a field's cost, and what suits them best is often a long way from
// their neighbours' vectors. A probe slides a 4x4 thumbnail of the block over 16x16 positions of a
// coarse level, and the best of those becomes a candidate.
#pragma once

#include "search/rules/job.hpp"
#include "search/rules/samples.hpp"

namespace mvfield::search {

inline constexpr int kThumbnailSide = 4;
inline constexpr int kProbeSide = 16;

struct CoarseProbe {
  const Surface* current;
  const Surface* reference;
  int level;
  int shift;  ///< Only the top 8 bits of a sample count.
  int x;      ///< The thumbnail's corner.
  int y;
  int first_x;  ///< The first position, from there.
  int first_y;

  /// `offset` is the first position from `centre`, in samples of the level. The positions move as
  /// one to end within the stage's limits, so that they read no row that the stage could not.
  MVFIELD_SHARED CoarseProbe(const StageView& view, Rect area, Vector centre, Vector offset)
      : current(&view.job->frame.luma[view.stage->probe_level]),
        reference(&view.job->references[0].luma[view.stage->probe_level]),
        level(view.stage->probe_level),
        shift(view.rules->depth - 8),
        x(((area.x + area.width / 2) >> level) - kThumbnailSide / 2),
        y(((area.y + area.height / 2) >> level) - kThumbnailSide / 2),
        first_x(first(centre.x, offset.x, view.stage->limits.min.x, view.stage->limits.max.x)),
        first_y(first(centre.y, offset.y, view.stage->limits.min.y, view.stage->limits.max.y)) {}

  MVFIELD_SHARED static std::uint32_t key_of(int sad, int column, int row) {
    return static_cast<std::uint32_t>(sad << 8 | row << 4 | column);
  }

  /// The least key wins.
  template <class Sample>
  MVFIELD_SHARED std::uint32_t key(int column, int row) const {
    const Extended<Sample> thumbnail{*current};
    const Extended<Sample> picture{*reference};
    int sad = 0;
    for (int j = y; j < y + kThumbnailSide; ++j) {
      for (int i = x; i < x + kThumbnailSide; ++i) {
        sad += magnitude((thumbnail(i, j) >> shift) -
                         (picture(i + first_x + column, j + first_y + row) >> shift));
      }
    }
    return key_of(sad, column, row);
  }

  MVFIELD_SHARED Vector vector(std::uint32_t key) const {
    const int unit = kWholePixel << level;
    return vector_of((first_x + static_cast<int>(key & 15)) * unit,
                     (first_y + static_cast<int>(key >> 4 & 15)) * unit);
  }

 private:
  MVFIELD_SHARED int first(int centre, int offset, int low, int high) const {
    const int to_level = level + 2;
    return least(greatest((centre >> to_level) + offset, low >> to_level),
                 (high >> to_level) - (kProbeSide - 1));
  }
};

/// What Scorer::probe() means.
template <class Sample>
MVFIELD_SHARED std::uint32_t probe_in_turn(const CoarseProbe& probe) {
  std::uint32_t best = UINT32_MAX;
  for (int i = 0; i < kProbeSide * kProbeSide; ++i) {
    best = least(best, probe.key<Sample>(i % kProbeSide, i / kProbeSide));
  }
  return best;
}

}  // namespace mvfield::search
