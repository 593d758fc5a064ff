// Reads noise and fades from the probes of a plane.
//
// Noise is measured by what motion does not explain. Unlike a picture's finest detail, that also
// shows noise that scaling or a codec has made coarse. Wrong matches only ever add to it, so the
// tiles that match best tell the truth.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/predict/blend.hpp"

namespace mvfield::detail {
namespace {

using kernels::NoiseProbe;

constexpr double kQuantile = 0.3;
// What that quantile is of the variance, for Gaussian noise: chi-squared over its 63 or 16 degrees.
constexpr double kOfResiduals = 0.899;
constexpr double kOfDiagonals = 0.789;

/// Lets the bound by a tile's own variance pass where both are only noise.
constexpr double kOwnMargin = 1.3;

/// A variance, in 8-bit levels. Bars and clipped highlights have less, and say nothing of the rest.
constexpr double kFlat = 0.25;
/// A tile with more is text or a drawing. Noise of one level leaves nine.
constexpr int kMostTies = 16;

/// The share of white noise's variance that interpolation leaves.
double noise_gain(const search::Rules& rules, Vector vector) {
  const search::Taps taps =
      search::taps_for(rules, {kernels::kBlendBlock, kernels::kBlendBlock}, vector);
  const auto energy = [](const std::int8_t* filter) {
    return std::inner_product(filter, filter + search::kTaps, filter, 0) / 4096.0;
  };
  return energy(taps.across) * energy(taps.down);
}

/// By the probes of one neighbour, which start at `first`.
double variance_by(const kernels::Probing& probing, std::span<const NoiseProbe> probes, int first) {
  constexpr double kDegrees = kernels::kTileSamples - 1;
  const kernels::Neighbourhood& around = probing.around;
  const double unit = std::ldexp(1, 2 * (around.rules.depth - 8));
  const auto variance_in = [&](int index) {
    const NoiseProbe& probe = probes[index];
    if (probe.ties > kMostTies) return 0.0;
    if (around.count == 0) return probe.diagonal / (kernels::kTileSamples * kOfDiagonals);
    const Rect tile = probing.tile(index);
    const Vector vector = around.vector_at(first / probing.place_count(), tile.x, tile.y);
    const double residual = probe.residual / (1 + noise_gain(around.rules, vector));
    // Noise that is not in the tile itself is a wrong match, or another frame's.
    return std::min(residual, kOwnMargin * probe.own) / (kDegrees * kOfResiduals);
  };
  std::vector<double> variances;
  for (int i = first; i < first + probing.place_count(); ++i) {
    if (probes[i].own >= kFlat * kDegrees * unit) variances.push_back(variance_in(i) / unit);
  }
  if (variances.empty()) return 0;
  const auto rank = static_cast<std::ptrdiff_t>(kQuantile * static_cast<double>(variances.size()));
  std::ranges::nth_element(variances, variances.begin() + rank);
  return variances[rank];
}

}  // namespace

double noise_level(const kernels::Probing& probing, std::span<const NoiseProbe> probes) {
  constexpr int kNearest = 6;  // The neighbours come nearest first.
  std::vector<double> variances;
  const int end = std::min(probing.count(), kNearest * probing.place_count());
  for (int first = 0; first < end; first += probing.place_count()) {
    variances.push_back(variance_by(probing, probes, first));
  }
  // The median, because a repeated frame shows no noise, and a distant one too much.
  std::ranges::sort(variances);
  return std::min<double>(std::sqrt(variances[(variances.size() - 1) / 2]), kMaxSigma);
}

/// A fade changes white by twice as much as the median, and black not at all.
int fade_to(const kernels::Probing& probing, std::span<const NoiseProbe> probes, int neighbour) {
  std::vector<int> drifts;
  const auto places = static_cast<std::size_t>(probing.place_count());
  for (const NoiseProbe& probe : probes.subspan(neighbour * places, places)) {
    if (probe.own > 0) drifts.push_back(probe.drift);
  }
  if (drifts.empty()) return 0;
  const auto median = drifts.begin() + std::ssize(drifts) / 2;
  std::ranges::nth_element(drifts, median);
  const int scale = 1 << (kernels::kBlendDepth - probing.around.rules.depth);
  return std::clamp(2 * *median * scale / kernels::kTileSide, -kernels::kOne, +kernels::kOne);
}

}  // namespace mvfield::detail
