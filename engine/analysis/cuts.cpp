
#include "engine/analysis/cuts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "search/rules/job.hpp"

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

/// The sums of the luma over squares with a side of `factor`.
template <class Sample>
std::vector<double> square_sums(PlaneView plane, Size size, int factor) {
  const search::Surface luma{plane.data, plane.stride / std::ptrdiff_t{sizeof(Sample)}, {}};
  std::vector<std::uint32_t> columns(static_cast<std::size_t>(size.width) * factor);
  std::vector<double> sums;
  for (int y = 0; y < size.height * factor; ++y) {
    std::transform(columns.begin(), columns.end(), luma.at<Sample>(0, y), columns.begin(),
                   std::plus());
    if ((y + 1) % factor != 0) continue;
    for (auto first = columns.begin(); first != columns.end(); first += factor) {
      sums.push_back(std::accumulate(first, first + factor, 0.0));
    }
    std::ranges::fill(columns, 0);
  }
  return sums;
}

/// A [1 2 1] filter along lines of `length` samples that lie `step` apart. Without it, detail finer
/// than a thumbnail's pixel would change with every fraction of a pixel that it moves.
std::vector<double> softened(const std::vector<double>& values, std::size_t step,
                             std::size_t length) {
  std::vector<double> result(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t place = i / step % length;
    result[i] = (values[place > 0 ? i - step : i] + 2 * values[i] +
                 values[place + 1 < length ? i + step : i]) /
                4;
  }
  return result;
}

/// All thumbnails have one mean and one contrast, so neither fades nor depths show in them.
struct Thumbnail {
  std::vector<std::uint8_t> samples;
  double contrast = 0;  ///< That of the picture.

  Thumbnail(const Format& format, PlaneView luma, Size size, int factor) {
    const auto sum_up = format.depth > 8 ? square_sums<std::uint16_t> : square_sums<std::uint8_t>;
    const std::vector<double> sums =
        softened(softened(sum_up(luma, size, factor), 1, size.width), size.width, size.height);
    const auto count = static_cast<double>(sums.size());
    const double mean = std::accumulate(sums.begin(), sums.end(), 0.0) / count;
    double squares = 0;
    for (const double sum : sums) squares += (sum - mean) * (sum - mean);
    const double deviation = std::sqrt(squares / count);
    const int bits = format.depth + format.sample_shift();
    contrast = std::ldexp(deviation / (factor * factor), 8 - bits);
    const double gain = deviation > 0 ? kCommonContrast / deviation : 0;
    for (const double sum : sums) {
      samples.push_back(
          static_cast<std::uint8_t>(std::clamp(128.5 + (sum - mean) * gain, 0.0, 255.0)));
    }
  }
};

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

CutDetector::CutDetector(const Format& format, const Execution& execution)
    : format_(format),
      factor_(factor_for(format.size)),
      estimator_({{format.size.width / factor_, format.size.height / factor_}}, kSearch,
                 execution) {}

double CutDetector::novelty(const PictureView& frame, const PictureView& previous) const {
  const Size size = estimator_.format().size;
  const Thumbnail now(format_, frame.planes[0], size, factor_);
  const Thumbnail before(format_, previous.planes[0], size, factor_);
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
