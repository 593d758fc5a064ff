#include "engine/analysis/cuts.hpp"

#include "mvfield/analysis.hpp"

namespace mvfield::detail {
namespace {

constexpr int kLongestDisturbance = SceneAnalyser::kFramesAfter;
static_assert(SceneAnalyser::kFramesBefore > kLongestDisturbance);

/// From a frame that is half of each of two shots to either, novelty is at least this.
constexpr double kHalfNew = 0.3;

/// What is left of a picture without its detail. Snow and glitches keep it from frame to frame.
Thumbnail outline_of(Thumbnail thumbnail) {
  constexpr int kRounds = 48;
  for (int i = 0; i < kRounds; ++i) thumbnail.levels = blurred(thumbnail.levels, thumbnail.size);
  return thumbnail;
}

}  // namespace

void CutFinder::look_at(int first, int count) {
  std::ranges::move(thumbnails_of(format_, frames_.subspan(first, count), kernels_),
                    seen_.begin() + first);
}

const Thumbnail& CutFinder::thumbnail(int frame) {
  if (!seen_[frame]) look_at(frame, 1);
  return seen_[frame].value();  // NOLINT(bugprone-unchecked-optional-access)
}

const Novelty& CutFinder::novelty(int frame, int earlier) {
  const auto [place, is_new] = novelties_.try_emplace({frame, earlier});
  if (is_new) place->second = meter_.measure(thumbnail(frame), thumbnail(earlier));
  return place->second;
}

/// A fade nears a blank frame in even steps, so the frame beyond is well further from it.
bool CutFinder::breaks(int frame) {
  const Novelty& step = novelty(frame, frame - 1);
  if (step.blank == Novelty::Blank::neither) return step.is_high();
  const bool ends_blank = step.blank == Novelty::Blank::now;
  const int blank = ends_blank ? frame : frame - 1, way = ends_blank ? -1 : 1;
  if (!has(blank + 2 * way)) return step.is_high();
  const double near = apart(blank + way, blank);
  if (apart(blank + 2 * way, blank) > 1.4 * near) return false;
  // The same on the other side, where a fade has passed from blank into the faintest picture.
  return !has(blank - way) || apart(blank - way, blank) < near / 2 ||
         novelty(std::max(blank, blank - way), std::min(blank, blank - way)).value > 0;
}

/// Whether it lies on the way from the frame before to a new shot in the next, and near neither.
bool CutFinder::is_mixed(int frame) {
  if (!has(frame - 1) || novelty(frame + 1, frame).value < kHalfNew) return false;
  const double first = apart(frame - 1, frame), second = apart(frame, frame + 1);
  const double whole = apart(frame - 1, frame + 1);
  if (first + second > 1.2 * whole || std::min(first, second) < whole / 4) return false;
  const Novelty& across = novelty(frame + 1, frame - 1);
  return across.is_high() && across.blank == Novelty::Blank::neither;
}

/// Whether a frame from here on shows what one before did, with only a short disturbance between.
bool CutFinder::is_bridged(int frame) {
  for (int gap = 2; gap <= kLongestDisturbance + 1; ++gap) {
    for (int earlier = frame - gap; earlier < frame; ++earlier) {
      if (!has(earlier) || !has(earlier + gap)) continue;
      const Novelty& across = novelty(earlier + gap, earlier);
      if (!across.is_high() && across.blank == Novelty::Blank::neither) return true;
    }
  }
  return false;
}

/// Whether the frames on both sides are new as well, as far as there are any, and it differs from
/// the one before in little but detail.
bool CutFinder::goes_on_with_noise(int frame) {
  const auto is_new = [&](int n) { return !has(n - 1) || !has(n) || novelty(n, n - 1).is_high(); };
  return (has(frame - 2) || has(frame + 1)) && is_new(frame - 1) && is_new(frame + 1) &&
         distance(outline_of(thumbnail(frame)), outline_of(thumbnail(frame - 1))) <
             apart(frame, frame - 1) / 2;
}

bool CutFinder::surely_follows(int frame) {
  const Novelty& step = novelty(frame, frame - 1);
  return !step.is_high() && step.blank == Novelty::Blank::neither && !is_mixed(frame - 1);
}

bool CutFinder::is_cut(int frame) {
  if (surely_follows(frame)) return false;
  // Of a mixed frame and the next, the first that breaks with the old shot is the cut.
  const bool starts = is_mixed(frame - 1) ? !breaks(frame - 1) : breaks(frame);
  return starts && !goes_on_with_noise(frame) && !is_bridged(frame);
}

}  // namespace mvfield::detail
