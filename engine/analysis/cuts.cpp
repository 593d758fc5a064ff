
#include "engine/analysis/cuts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "engine/pixels.hpp"

namespace mvfield::detail {
namespace {

/// At this size noise has averaged out, blur is small, and a search can cover a fifth of the
/// picture.
constexpr int kThumbnailSide = 160;

// Contrasts are standard deviations of luma, in 8-bit levels.
constexpr double kBlankContrast = 2;  ///< Below this, rounding and noise are most of a picture.
constexpr double kFullContrast = 32;  ///< A fade takes several frames to get here from blank.
constexpr double kCommonContrast = 40;

/// Exhaustive, so that no preset's tuning can move a cut.
constexpr Settings kSearch{
    .method = Method::full, .range = 32, .subpel = 1, .lambda = 0, .intra = true};

int factor_for(Size picture) {
  const int factor =
      (std::max(picture.width, picture.height) + kThumbnailSide / 2) / kThumbnailSide;
  return std::clamp(factor, 1, std::max(std::min(picture.width, picture.height), 1));
}

/// A [1 2 1] filter, across and then down. Without it, detail finer than a thumbnail's pixel would
/// change with every fraction of a pixel that it moves.
std::vector<double> softened(const std::uint32_t* sums, Size size) {
  const std::ptrdiff_t width = size.width;
  std::vector<double> across(width * size.height);
  std::vector<double> result(across.size());
  for (int y = 0; y < size.height; ++y, sums += width) {
    for (std::ptrdiff_t x = 0; x < width; ++x) {
      across[y * width + x] =
          2.0 * sums[x] + sums[x > 0 ? x - 1 : x] + sums[x + 1 < width ? x + 1 : x];
    }
  }
  for (int y = 0; y < size.height; ++y) {
    const double* row = &across[y * width];
    const double* above = y > 0 ? row - width : row;
    const double* below = y + 1 < size.height ? row + width : row;
    for (int x = 0; x < width; ++x) result[y * width + x] = (above[x] + 2 * row[x] + below[x]) / 16;
  }
  return result;
}

/// Thumbnails are searched in less time than they would take to reach a GPU.
Execution on_the_host(const Execution& execution) {
  const bool reference = execution.backend == Backend::reference;
  return {.backend = reference ? Backend::reference : Backend::cpu,
          .threads = 1,
          .simd = execution.simd};
}

struct Totals {
  double distortion = 0;
  double intra_cost = 0;
};

Totals totals_of(const Field& field) {
  Totals totals;
  for (int i = 0; i < field.grid().count(); ++i) {
    const Block block = field.best().block(i);
    totals.distortion += static_cast<double>(block.match.distortion);
    totals.intra_cost += static_cast<double>(block.intra_cost);
  }
  return totals;
}

}  // namespace

/// All thumbnails have one mean and one contrast, so neither fades nor depths show in them.
struct CutDetector::Thumbnail {
  std::vector<std::uint8_t> samples;
  double contrast = 0;  ///< That of the picture.

  /// A sum of `scale` stands for one 8-bit level.
  Thumbnail(const std::vector<double>& sums, double scale) : samples(sums.size()) {
    const auto count = static_cast<double>(sums.size());
    const double mean = std::accumulate(sums.begin(), sums.end(), 0.0) / count;
    double squares = 0;
    for (const double sum : sums) squares += (sum - mean) * (sum - mean);
    const double deviation = std::sqrt(squares / count);
    contrast = deviation / scale;
    const double gain = deviation > 0 ? kCommonContrast / deviation : 0;
    std::ranges::transform(sums, samples.begin(), [&](double sum) {
      return static_cast<std::uint8_t>(std::clamp(128.5 + (sum - mean) * gain, 0.0, 255.0));
    });
  }
};

CutDetector::CutDetector(const Format& format, const Execution& execution)
    : format_(format),
      factor_(factor_for(format.size)),
      estimator_({{format.size.width / factor_, format.size.height / factor_}}, kSearch,
                 on_the_host(execution)) {}

std::vector<double> CutDetector::novelties(std::span<const PictureView> frames,
                                           kernels::PlaneKernels& kernels) const {
  const Size size = estimator_.format().size;
  const auto samples = static_cast<std::size_t>(size.width) * size.height;
  std::vector<kernels::Component> lumas;
  for (const PictureView& frame : frames) lumas.push_back(plane_of(format_, frame, 0));
  std::vector<std::uint32_t> sums(frames.size() * samples);
  kernels.sum_squares(lumas, factor_, sums);

  const double scale = std::ldexp(factor_ * factor_, format_.depth + format_.sample_shift() - 8);
  std::vector<double> novelties;
  std::optional<Thumbnail> before;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    Thumbnail now(softened(&sums[i * samples], size), scale);
    if (before) novelties.push_back(novelty(now, *before));
    before = std::move(now);
  }
  return novelties;
}

double CutDetector::novelty(const Thumbnail& now, const Thumbnail& before) const {
  const Size size = estimator_.format().size;
  if (std::min(now.contrast, before.contrast) < kBlankContrast) {
    return std::max(now.contrast, before.contrast) >= kFullContrast ? 1 : 0;
  }
  const std::vector<std::uint8_t> turned(before.samples.rbegin(), before.samples.rend());
  const auto prepare = [&](const std::vector<std::uint8_t>& samples) {
    return estimator_.prepare({{{{samples.data(), size.width}}}});
  };
  const Frame current = prepare(now.samples);
  const Totals matched = totals_of(estimator_.estimate({current, prepare(before.samples)}));
  const Totals control = totals_of(estimator_.estimate({current, prepare(turned)}));
  // A symmetric picture is its own control, but no unrelated one predicts much better than intra.
  // And in the dark both searches leave little more than noise: a level of the source a sample.
  const double noise = kCommonContrast / now.contrast * static_cast<double>(now.samples.size());
  return matched.distortion / std::max({control.distortion, matched.intra_cost / 3, noise});
}

}  // namespace mvfield::detail
