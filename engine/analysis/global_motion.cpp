
#include "engine/analysis/global_motion.hpp"

#include <algorithm>
#include <numbers>
#include <random>

namespace mvfield::detail {
namespace {

/// If a fifth of the tracks follow the camera, all of this many pairs miss them once in 30,000
/// fits.
constexpr int kGuesses = 256;

/// A block follows a motion if its vector is within this many pixels of it.
constexpr double kTolerance = 1;

struct Similarity {
  Point pan;
  Point growth;  ///< The zoom and rotation, less one.

  double squared_miss(const Track& track) const {
    const Point miss = track.shift - pan - growth * track.place;
    return miss.real() * miss.real() + miss.imag() * miss.imag();
  }
};

Track track_of(const Grid& grid, const Block& block) {
  const Rect area = block.area;
  const Vector v = block.match.vector;
  return {area,
          v,
          {area.x + (area.width - grid.picture.width) / 2.0,
           area.y + (area.height - grid.picture.height) / 2.0},
          {v.x / 4.0, v.y / 4.0}};
}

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

}  // namespace

std::vector<Track> tracks_of(std::span<const Layer> layers, std::size_t most) {
  std::vector<Block> blocks;
  for (const Layer& layer : layers) {
    for (int i = 0; i < layer.grid().count(); ++i) blocks.push_back(layer.block(i));
  }
  const Grid& grid = layers.front().grid();
  const bool has_intra = std::ranges::any_of(blocks, &Block::intra_cost);
  std::erase_if(blocks, [&](const Block& b) { return !is_evidence(b, grid.picture, has_intra); });
  std::vector<Track> tracks(std::min(blocks.size(), most));
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    tracks[i] = track_of(grid, blocks[i * blocks.size() / tracks.size()]);
  }
  return tracks;
}

GlobalMotion fit_motion(std::span<const Track> tracks, std::span<const Layer> layers) {
  Similarity fit;
  if (!tracks.empty()) fit = refit(tracks, consensus(tracks), kTolerance);
  for (int round = 0; round < 4; ++round) fit = refit(tracks, fit, reach_of(tracks, fit));

  double followers = 0, blocks = 0;
  for (const Layer& layer : layers) {
    for (int i = 0; i < layer.grid().count(); ++i, ++blocks) {
      const Track track = track_of(layer.grid(), layer.block(i));
      followers += fit.squared_miss(track) <= kTolerance * kTolerance ? 1 : 0;
    }
  }
  const Point factor = 1.0 + fit.growth;
  return {fit.pan.real(), fit.pan.imag(), std::abs(factor),
          std::arg(factor) * 180 / std::numbers::pi, followers / blocks};
}

}  // namespace mvfield::detail

mvfield::GlobalMotion mvfield::global_motion(const Field& field) {
  constexpr std::size_t kMostTracks = 1024;
  const std::array layers{detail::uniform_layer(field)};
  return detail::fit_motion(detail::tracks_of(layers, kMostTracks), layers);
}
