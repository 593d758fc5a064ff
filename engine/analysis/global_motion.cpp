#include "engine/analysis/global_motion.hpp"

#include <algorithm>
#include <numbers>
#include <optional>
#include <random>

#include "search/text.hpp"

namespace mvfield::detail {
namespace {

/// If a fifth of the tracks follow the camera, all of this many pairs miss them once in 30,000
/// fits.
constexpr int kGuesses = 256;

/// A block follows a motion if its vector is within this many pixels of it.
constexpr double kTolerance = 1;

constexpr int kMostByChance = 7;

/// A match beyond the picture is with samples that are made up, and a block that its own frame
/// predicts as well as the reference does would match anywhere.
bool is_evidence(const Block& block, Size picture, bool has_intra) {
  const int x = block.area.x + block.match.vector.x / 4;
  const int y = block.area.y + block.match.vector.y / 4;
  return x >= 0 && y >= 0 && x + block.area.width <= picture.width &&
         y + block.area.height <= picture.height &&
         (!has_intra || block.intra_cost > block.match.distortion + block.match.distortion / 4);
}

/// The least-squares fit to the tracks that are within `reach` of a guess.
Similarity refit(std::span<const Track> tracks, const Similarity& guess, double reach) {
  double count = 0;
  double spread = 0;
  Point place, shift, product;
  for (const Track& track : tracks) {
    if (guess.squared_miss(track) > reach * reach) continue;
    ++count;
    place += track.place;
    shift += track.shift;
    spread += std::norm(track.place);
    product += std::conj(track.place) * track.shift;
  }
  if (count == 0) return guess;
  spread -= std::norm(place) / count;
  const Point growth = spread > 1 ? (product - std::conj(place) * shift / count) / spread : Point{};
  return {(shift - growth * place) / count, growth};
}

/// It stops once the sum has reached `enough`.
double discord(std::span<const Track> tracks, const Similarity& guess, double enough) {
  double sum = 0;
  for (auto track = tracks.begin(); track != tracks.end() && sum < enough; ++track) {
    sum += std::min(guess.squared_miss(*track), kTolerance * kTolerance);
  }
  return sum;
}

/// Two tracks fix a similarity. This returns the one, of many pairs, with which the rest agree
/// best.
Similarity consensus(std::span<const Track> tracks) {
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same fit every time.
  Similarity best{tracks.front().shift, {}};
  double least = discord(tracks, best, HUGE_VAL);
  for (int i = 0; i < kGuesses; ++i) {
    const Track& a = tracks[random() % tracks.size()];
    const Track& b = tracks[random() % tracks.size()];
    const Point growth = &a == &b ? Point{} : (a.shift - b.shift) / (a.place - b.place);
    const Similarity guess{a.shift - growth * a.place, growth};
    if (const double sum = discord(tracks, guess, least); sum < least) least = sum, best = guess;
  }
  return best;
}

/// Three times the median miss of the followers, but no less than quarter pixels themselves
/// scatter.
double reach_of(std::span<const Track> tracks, const Similarity& fit) {
  std::vector<double> misses{0};
  for (const Track& track : tracks) {
    if (const double miss = fit.squared_miss(track); miss <= kTolerance * kTolerance)
      misses.push_back(miss);
  }
  const auto median = misses.begin() + std::ssize(misses) / 2;
  std::ranges::nth_element(misses, median);
  return std::clamp(3 * std::sqrt(*median), 0.4, kTolerance);
}

template <class Wanted>
std::vector<Track> sample_of(std::span<const Track> tracks, std::size_t most, Wanted wanted) {
  std::vector<Track> all;
  std::ranges::copy_if(tracks, std::back_inserter(all), wanted);
  std::vector<Track> sample(std::min(all.size(), most));
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = all[i * all.size() / sample.size()];
  return sample;
}

bool follows(const Track& track, const Similarity& fit) {
  return fit.squared_miss(track) <= kTolerance * kTolerance;
}

std::ptrdiff_t followers(std::span<const Track> tracks, const Similarity& fit) {
  return std::ranges::count_if(tracks, [&](const Track& track) { return follows(track, fit); });
}

/// Any two tracks follow some motion, and among noise so do a few neighbours that the rate has
/// drawn together. `blocks` is how many were searched.
std::optional<Similarity> common_motion(std::span<const Track> tracks, std::size_t blocks) {
  if (tracks.empty()) return std::nullopt;
  Similarity fit = refit(tracks, consensus(tracks), kTolerance);
  for (int round = 0; round < 4; ++round) fit = refit(tracks, fit, reach_of(tracks, fit));
  const auto by_chance = std::min<std::ptrdiff_t>(kMostByChance, std::ptrdiff_t(blocks) / 4);
  if (followers(tracks, fit) <= std::max(by_chance, std::ssize(tracks) / 20)) return std::nullopt;
  return fit;
}

/// Text and logos are sharper than a dim picture, so they may be most of the evidence, but they
/// cover less.
std::optional<Similarity> camera_motion(std::span<const Track> evidence,
                                        std::span<const Track> tracks, const Poll& poll) {
  constexpr std::size_t kMostRivals = 256;
  const std::optional<Similarity> first = common_motion(evidence, tracks.size());
  if (!first || std::abs(first->pan) > kTolerance / 4) return first;
  // The poll checks a rival, so if need be even faint blocks may propose one.
  for (const std::span<const Track> voters : {evidence, tracks}) {
    const auto second = common_motion(
        sample_of(voters, kMostRivals, [&](const Track& track) { return !follows(track, *first); }),
        tracks.size());
    if (second && poll(*second)) return second;
  }
  return first;
}

/// A block that was uncovered finds some match, but not the one that its neighbours do.
bool has_company(std::span<const Track> tracks, std::size_t i) {
  const auto agrees = [&](std::size_t other) {
    return other < tracks.size() &&
           std::norm(tracks[other].shift - tracks[i].shift) <= 4 + std::norm(tracks[i].shift) / 16;
  };
  return agrees(i - 1) || agrees(i + 1);
}

/// A block without evidence is taken to move with the camera.
void measure_amount(std::span<const Track> tracks, const Similarity& camera, MotionStats& stats) {
  std::vector<double> lengths;
  for (const Track& track : tracks) {
    const bool believed = track.is_evidence && has_company(tracks, lengths.size());
    lengths.push_back(std::sqrt(std::norm(believed ? track.shift : camera.shift_at(track.place))));
    stats.mean += lengths.back() / static_cast<double>(tracks.size());
  }
  const auto high = lengths.begin() + std::ssize(lengths) * 95 / 100;
  std::ranges::nth_element(lengths, high);
  stats.percentile_95 = *high;
}

}  // namespace

void check_pixel_aspect(double aspect) {
  if (!(aspect >= 0.01 && aspect <= 100)) {
    reject("a pixel's aspect cannot be {}; give its width over its height, such as 1", aspect);
  }
}

std::vector<Track> tracks_of(std::span<const Layer> layers, double pixel_aspect) {
  std::vector<Block> blocks;
  for (const Layer& layer : layers) {
    for (int i = 0; i < layer.grid().count(); ++i) blocks.push_back(layer.block(i));
  }
  const Size picture = layers.front().grid().picture;
  const bool has_intra = std::ranges::any_of(blocks, &Block::intra_cost);
  std::vector<Track> tracks(blocks.size());
  std::ranges::transform(blocks, tracks.begin(), [&](const Block& block) {
    const Rect area = block.area;
    const Vector v = block.match.vector;
    return Track{area,
                 v,
                 {pixel_aspect * (area.x + (area.width - picture.width) / 2.0),
                  area.y + (area.height - picture.height) / 2.0},
                 {pixel_aspect * v.x / 4, v.y / 4.0},
                 is_evidence(block, picture, has_intra)};
  });
  return tracks;
}

std::vector<Track> evidence_in(std::span<const Track> tracks, std::size_t most) {
  return sample_of(tracks, most, &Track::is_evidence);
}

MotionStats fit_motion(std::span<const Track> evidence, std::span<const Track> tracks,
                       double pixel_aspect, const Poll& poll) {
  const std::optional<Similarity> fit = camera_motion(evidence, tracks, poll);
  if (!fit) return {};
  const Point factor = 1.0 + fit->growth;
  MotionStats stats{
      {fit->pan.real() / pixel_aspect, fit->pan.imag(), std::abs(factor),
       std::arg(factor) * 180 / std::numbers::pi,
       static_cast<double>(followers(tracks, *fit)) / static_cast<double>(tracks.size())}};
  measure_amount(tracks, *fit, stats);
  return stats;
}

}  // namespace mvfield::detail

mvfield::MotionStats mvfield::motion_stats(const Field& field, double pixel_aspect) {
  using namespace detail;
  constexpr std::size_t kMostTracks = 1024;
  check_pixel_aspect(pixel_aspect);
  const std::vector<Track> tracks = tracks_of(std::array{uniform_layer(field)}, pixel_aspect);
  return fit_motion(
      evidence_in(tracks, kMostTracks), tracks, pixel_aspect,
      [&](const Similarity& rival) { return followers(tracks, rival) > followers(tracks, {}); });
}

mvfield::GlobalMotion mvfield::global_motion(const Field& field) {
  return motion_stats(field).global;
}
