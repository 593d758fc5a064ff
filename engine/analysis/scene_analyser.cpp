#include <algorithm>

#include "engine/analysis/cuts.hpp"
#include "engine/analysis/global_motion.hpp"
#include "engine/checks.hpp"
#include "engine/engine.hpp"
#include "engine/pixels.hpp"
#include "search/rules/vectors.hpp"
#include "search/text.hpp"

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

struct Scorer {
  const Estimator& estimator;
  const Pair& pair;
  Weight weight;
  double pixel_aspect;

  std::vector<Match> operator()(std::span<const Candidate> candidates) const {
    std::vector<Match> matches(candidates.size());
    estimator.score(pair.frame, pair.reference, candidates, matches, weight);
    return matches;
  }
};

/// A block that is too faint to find its own vector can still choose between two. Both are whole
/// pixels, since a fraction would win by blurring the noise.
bool moves_more_than_not(const Scorer& scorer, std::span<const Track> tracks,
                         const detail::Similarity& motion) {
  const auto whole = [](double pixels) {
    return 4 * static_cast<int>(std::lround(std::clamp<double>(pixels, -kMaxRange, kMaxRange)));
  };
  std::vector<Candidate> candidates;
  for (const Track& track : tracks) {
    const detail::Point shift = motion.shift_at(track.place);
    candidates.push_back({track.area, {}});
    candidates.push_back({track.area, search::vector_of(whole(shift.real() / scorer.pixel_aspect),
                                                        whole(shift.imag()))});
  }
  const std::vector<Match> matches = scorer(candidates);
  const auto beats = [](const Match& a, const Match& b) {
    return a.distortion + a.distortion / 8 < b.distortion ? 1 : 0;
  };
  int lead = 0;
  for (std::size_t i = 0; i < matches.size(); i += 2) {
    lead += beats(matches[i + 1], matches[i]) - beats(matches[i], matches[i + 1]);
  }
  return lead > 0;
}

/// In a pure pan, all blocks round to the same quarter pixel, so no average removes that error.
void refine(const Scorer& scorer, std::span<Track> tracks) {
  std::vector<Candidate> candidates;
  for (const Track& track : tracks) {
    for (const Vector probe : kProbes) {
      candidates.push_back(
          {track.area, search::vector_of(track.vector.x + probe.x, track.vector.y + probe.y)});
    }
  }
  const std::vector<Match> matches = scorer(candidates);
  for (const Match* probes = matches.data(); Track& track : tracks) {
    track.shift += detail::Point(scorer.pixel_aspect * dip(probes[1], probes[0], probes[2]),
                                 dip(probes[3], probes[0], probes[4]));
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
  detail::NoveltyMeter meter;
  double pixel_aspect = 1;

  detail::CutFinder cuts_in(std::span<const PictureView> frames, int first, int count) const {
    if (first < 1 || count < 0 || count > std::ssize(frames) - first) {
      detail::reject("of {} frames, {} from number {} cannot be analysed; each needs one before it",
                     frames.size(), count, first);
    }
    for (const PictureView& frame : frames) detail::check_picture(frame, estimator.format(), false);
    kernels::Executor* executor = detail::Engine::core_of(estimator)->executor.get();
    detail::CutFinder cuts(meter, estimator.format(), frames,
                           detail::kernels_for(executor, frames));
    cuts.look_at(first - 1, count + 1);
    return cuts;
  }

  MotionStats motion_of(const Pair& pair, std::span<const Layer> layers, Weight weight) const {
    constexpr std::size_t kMostTracks = 256;
    const Scorer scorer{estimator, pair, weight, pixel_aspect};
    const std::vector<Track> tracks = detail::tracks_of(layers, pixel_aspect);
    std::vector<Track> evidence = detail::evidence_in(tracks, kMostTracks);
    refine(scorer, evidence);
    return detail::fit_motion(evidence, tracks, pixel_aspect,
                              std::bind_front(moves_more_than_not, scorer, std::span(tracks)));
  }

  FrameStats stats_of(const Pair& pair, std::span<const Field> rows, detail::Novelty novelty,
                      bool is_cut) const {
    std::vector<Layer> layers;
    for (const Field& row : rows) layers.push_back(row.best());
    const Weight weight = usual_weight(rows);
    const MotionStats motion =
        is_cut || novelty.is_high() ? MotionStats{} : motion_of(pair, layers, weight);
    return {.scene_cut = is_cut,
            .badly_matched = share_badly_matched(layers),
            .motion = motion.global,
            .weight = weight,
            .novelty = novelty.value,
            .mean_motion = motion.mean,
            .motion_95 = motion.percentile_95};
  }
};

SceneAnalyser::SceneAnalyser(const Format& format, const Execution& execution)
    : state_(std::make_shared<State>(
          State{Estimator(format, kSearch, execution), {format.size, execution}})) {}

SceneAnalyser SceneAnalyser::with_pixel_aspect(double aspect) const {
  detail::check_pixel_aspect(aspect);
  SceneAnalyser copy = *this;
  copy.state_ = std::make_shared<State>(State{state_->estimator, state_->meter, aspect});
  return copy;
}

bool SceneAnalyser::is_cut(const PictureView& frame, const PictureView& previous) const {
  return is_cut(std::array{previous, frame}, 1, true) == true;
}

std::optional<bool> SceneAnalyser::is_cut(std::span<const PictureView> frames, int frame,
                                          bool complete) const {
  detail::CutFinder cuts = state_->cuts_in(frames, frame, 1);
  if (complete || frame + kFramesAfter < std::ssize(frames)) return cuts.is_cut(frame);
  return cuts.surely_follows(frame) ? std::optional(false) : std::nullopt;
}

FrameStats SceneAnalyser::analyse(const PictureView& frame, const PictureView& previous) const {
  return analyse(std::array{previous, frame}).front();
}

std::vector<FrameStats> SceneAnalyser::analyse(std::span<const PictureView> frames) const {
  if (frames.size() < 2) return {};
  return analyse(frames, 1, static_cast<int>(frames.size()) - 1);
}

std::vector<FrameStats> SceneAnalyser::analyse(std::span<const PictureView> frames, int first,
                                               int count) const {
  const Estimator& estimator = state_->estimator;
  detail::CutFinder cuts = state_->cuts_in(frames, first, count);
  const std::vector<Rect> rows = sampled_rows(estimator.grid());
  std::vector<Pair> pairs;
  Frame before = estimator.prepare(frames[first - 1]);
  for (const PictureView& view : frames.subspan(first, count)) {
    const Frame frame = estimator.prepare(view);
    for (const Rect row : rows) pairs.push_back({frame, before, row});
    before = frame;
  }
  std::vector<Field> fields(pairs.size());
  estimator.estimate(pairs, fields);
  std::vector<FrameStats> stats(count);
  for (int i = 0, frame = first; i < count; ++i, ++frame) {
    stats[i] = state_->stats_of(pairs[i * rows.size()],
                                std::span(fields).subspan(i * rows.size(), rows.size()),
                                cuts.novelty(frame, frame - 1), cuts.is_cut(frame));
  }
  return stats;
}

}  // namespace mvfield
