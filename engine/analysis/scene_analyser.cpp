#include <algorithm>

#include "engine/analysis/cuts.hpp"
#include "engine/analysis/global_motion.hpp"
#include "engine/checks.hpp"
#include "engine/engine.hpp"
#include "engine/pixels.hpp"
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
double share_badly_matched(std::span<const Layer> layers) {
  double bad = 0, all = 0;
  for (const Layer& layer : layers) {
    for (int i = 0; i < layer.grid().count(); ++i, ++all) {
      const Block block = layer.block(i);
      const auto samples = static_cast<std::uint64_t>(block.area.width) * block.area.height;
      bad += block.match.distortion > block.intra_cost + samples ? 1 : 0;
    }
  }
  return bad / all;
}

/// A thousand blocks give a share to about 1%, so of a large picture only some rows are searched.
std::vector<Rect> sampled_rows(const Grid& grid) {
  constexpr int kEnoughBlocks = 960, kLeastRows = 8;
  const int count = std::max(search::divide_up(kEnoughBlocks, grid.columns), kLeastRows);
  if (2 * count > grid.rows) return {Rect{}};
  std::vector<Rect> rows(count);
  for (int i = 0; i < count; ++i) {
    const Rect first = grid.area(0, (2 * i + 1) * grid.rows / (2 * count));
    rows[i] = {0, first.y, grid.picture.width, first.height};
  }
  return rows;
}

/// Each row has a weight of its own. This is the one whose change of mid-grey is the median.
Weight usual_weight(std::span<const Field> fields) {
  std::vector<Weight> weights;
  for (const Field& field : fields) weights.push_back(field.weight());
  std::ranges::stable_sort(weights, {},
                           [](Weight weight) { return 2 * weight.scale + weight.offset; });
  return weights[weights.size() / 2];
}

}  // namespace

struct SceneAnalyser::State {
  Estimator estimator;
  detail::CutDetector cuts;

  std::vector<double> novelties(std::span<const PictureView> frames) const {
    for (const PictureView& frame : frames) detail::check_picture(frame, estimator.format(), false);
    kernels::Executor* executor = detail::Engine::core_of(estimator)->executor.get();
    return cuts.novelties(frames, detail::kernels_for(executor, frames));
  }

  FrameStats stats_of(const Pair& pair, std::span<const Field> rows, double novelty) const {
    constexpr std::size_t kMostTracks = 256;
    std::vector<Layer> layers;
    for (const Field& row : rows) layers.push_back(row.best());
    const Weight weight = usual_weight(rows);
    std::vector<Track> tracks = detail::tracks_of(layers, kMostTracks);
    refine(estimator, pair, weight, tracks);
    return {.scene_cut = detail::CutDetector::is_cut(novelty),
            .badly_matched = share_badly_matched(layers),
            .motion = detail::fit_motion(tracks, layers),
            .weight = weight,
            .novelty = novelty};
  }
};

SceneAnalyser::SceneAnalyser(const Format& format, const Execution& execution)
    : state_(std::make_shared<State>(
          State{Estimator(format, kSearch, execution), {format, execution}})) {}

bool SceneAnalyser::is_cut(const PictureView& frame, const PictureView& previous) const {
  return detail::CutDetector::is_cut(state_->novelties(std::array{previous, frame}).front());
}

FrameStats SceneAnalyser::analyse(const PictureView& frame, const PictureView& previous) const {
  return analyse(std::array{previous, frame}).front();
}

std::vector<FrameStats> SceneAnalyser::analyse(std::span<const PictureView> frames) const {
  if (frames.size() < 2) return {};
  const Estimator& estimator = state_->estimator;
  const std::vector<double> novelties = state_->novelties(frames);
  const std::vector<Rect> rows = sampled_rows(estimator.grid());
  std::vector<Pair> pairs;
  for (Frame before = estimator.prepare(frames[0]); const PictureView& view : frames.subspan(1)) {
    const Frame frame = estimator.prepare(view);
    for (const Rect row : rows) pairs.push_back({frame, before, row});
    before = frame;
  }
  std::vector<Field> fields(pairs.size());
  estimator.estimate(pairs, fields);
  std::vector<FrameStats> stats(novelties.size());
  for (std::size_t i = 0; i < stats.size(); ++i) {
    stats[i] =
        state_->stats_of(pairs[i * rows.size()],
                         std::span(fields).subspan(i * rows.size(), rows.size()), novelties[i]);
  }
  return stats;
}

}  // namespace mvfield
