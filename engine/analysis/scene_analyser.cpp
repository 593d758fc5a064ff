#include <algorithm>

#include "engine/analysis/cuts.hpp"
#include "engine/analysis/global_motion.hpp"
#include "engine/checks.hpp"
#include "search/rules/vectors.hpp"

namespace mvfield {
namespace {

using detail::Track;

/// A low lambda, because the rate term pulls a vector towards its neighbours' errors.
constexpr Settings kSearch{.lambda = 1, .top_8_bits = true, .fades = true, .intra = true};

/// Half a pixel each way. Opposite probes have the same fraction, and so the same blur.
constexpr Vector kProbes[] = {{0, 0}, {-2, 0}, {2, 0}, {0, -2}, {0, 2}};

/// Where the V through three SADs has its point, in pixels from the middle one.
double dip(const Match& before, const Match& middle, const Match& after) {
  const auto sad = [](const Match& match) { return static_cast<double>(match.distortion); };
  const double slope = std::max(sad(before), sad(after)) - sad(middle);
  return slope > 0 ? std::clamp((sad(before) - sad(after)) / (4 * slope), -0.5, 0.5) : 0;
}

/// In a pure pan, all blocks round to the same quarter pixel, so no average removes that error.
void refine(const Estimator& estimator, const Pair& pair, Weight weight, std::span<Track> tracks) {
  std::vector<Candidate> candidates;
  for (const Track& track : tracks) {
    for (const Vector probe : kProbes) {
      candidates.push_back(
          {track.area, search::vector_of(track.vector.x + probe.x, track.vector.y + probe.y)});
    }
  }
  std::vector<Match> matches(candidates.size());
  estimator.score(pair.frame, pair.reference, candidates, matches, weight);
  for (const Match* probes = matches.data(); Track & track : tracks) {
    track.shift +=
        detail::Point(dip(probes[1], probes[0], probes[2]), dip(probes[3], probes[0], probes[4]));
    probes += std::size(kProbes);
  }
}

/// A match is bad if an encoder would do better without it, by more than a level a sample.
double share_badly_matched(const Layer& layer) {
  double count = 0;
  for (int i = 0; i < layer.grid().count(); ++i) {
    const Block block = layer.block(i);
    const auto samples = static_cast<std::uint64_t>(block.area.width) * block.area.height;
    count += block.match.distortion > block.intra_cost + samples ? 1 : 0;
  }
  return count / layer.grid().count();
}

}  // namespace

struct SceneAnalyser::State {
  Estimator estimator;
  detail::CutDetector cuts;
};

SceneAnalyser::SceneAnalyser(const Format& format, const Execution& execution)
    : state_(std::make_shared<State>(
          State{Estimator(format, kSearch, execution), {format, execution}})) {}

bool SceneAnalyser::is_cut(const PictureView& frame, const PictureView& previous) const {
  for (const PictureView* picture : {&frame, &previous}) {
    detail::check_on_host(*picture);
    detail::check_picture(*picture, state_->estimator.format(), false);
  }
  return detail::CutDetector::is_cut(state_->cuts.novelty(frame, previous));
}

FrameStats SceneAnalyser::analyse(const PictureView& frame, const PictureView& previous) const {
  detail::check_on_host(frame);
  detail::check_on_host(previous);
  const Estimator& estimator = state_->estimator;
  const Pair pair{estimator.prepare(frame), estimator.prepare(previous)};
  const Field field = estimator.estimate(pair);
  std::vector<Track> tracks = detail::tracks_of(field.best());
  refine(estimator, pair, field.weight(), tracks);
  const double novelty = state_->cuts.novelty(frame, previous);
  return {.scene_cut = detail::CutDetector::is_cut(novelty),
          .badly_matched = share_badly_matched(field.best()),
          .motion = detail::fit_motion(tracks, field.best()),
          .weight = field.weight(),
          .novelty = novelty};
}

}  // namespace mvfield
