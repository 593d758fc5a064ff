#include "engine/analysis/thumbnails.hpp"

#include <algorithm>
#include <cmath>

#include "engine/pixels.hpp"

namespace mvfield::detail {
namespace {

/// At this size noise has averaged out, blur is small, and a search can cover a fifth of the
/// picture.
constexpr int kThumbnailSide = 160;

/// Levels by which noise and a codec may change a still part, or roughen a flat one.
constexpr float kSlack = 1.5F;

/// Upright video between bars has a third of a wide picture, and three lines of subtitles a sixth.
constexpr double kLeastSpan = 0.25;

/// Graphics may fill a fifth of what shows without counting against a cut.
constexpr double kAllowance = 1.25;

int factor_for(Size picture) {
  const int factor =
      (std::max(picture.width, picture.height) + kThumbnailSide / 2) / kThumbnailSide;
  return std::clamp(factor, 1, std::max(std::min(picture.width, picture.height), 1));
}

std::vector<float> differences(std::span<const float> a, std::span<const float> b, Size size) {
  std::vector<float> apart(a.size());
  std::ranges::transform(a, b, apart.begin(), [](float p, float q) { return std::abs(p - q); });
  return blurred(apart, size);
}

/// Which rows and columns hold a sample that is not marked.
struct Lines {
  Lines(const Mask& marked, Size size) : columns(size.width), rows(size.height) {
    for (int y = 0; y < size.height; ++y) {
      const std::span row = std::span(marked).subspan(y * columns.size(), columns.size());
      rows[y] = std::ranges::find(row, 0) != row.end() ? 1 : 0;
      std::ranges::transform(row, columns, columns.begin(),
                             [](auto mark, auto seen) { return seen | (mark == 0 ? 1 : 0); });
    }
  }

  static std::pair<int, int> ends_of(const Mask& lines) {
    return {std::ranges::find(lines, 1) - lines.begin(),
            lines.rend() - std::find(lines.rbegin(), lines.rend(), 1)};
  }

  Rect bounds() const {
    const auto [left, right] = ends_of(columns);
    const auto [top, bottom] = ends_of(rows);
    return right > left ? Rect{left, top, right - left, bottom - top} : Rect{};
  }

  double span() const {
    return static_cast<double>(std::ranges::count(columns, 1) * std::ranges::count(rows, 1)) /
           static_cast<double>(columns.size() * rows.size());
  }

  Mask columns;
  Mask rows;
};

/// Two samples each way: to the true edge of a still part, and over the sample that straddles it.
Mask widened(const Mask& marked, Size size) {
  const std::vector<float> near =
      blurred(blurred(std::vector<float>(marked.begin(), marked.end()), size), size);
  Mask wider(marked.size());
  std::ranges::transform(near, wider.begin(), [](float share) { return share > 0; });
  return wider;
}

}  // namespace

Size thumbnail_size(Size picture) {
  return {picture.width / factor_for(picture), picture.height / factor_for(picture)};
}

std::vector<Thumbnail> thumbnails_of(const Format& format, std::span<const PictureView> frames,
                                     kernels::PlaneKernels& kernels) {
  constexpr int kMaskPlane = 3;
  const int factor = factor_for(format.size);
  const Size size = thumbnail_size(format.size);
  const auto samples = static_cast<std::size_t>(size.width) * size.height;
  std::vector<kernels::Component> lumas;
  for (const PictureView& frame : frames) lumas.push_back(plane_of(format, frame, 0));
  std::vector<std::uint32_t> sums(frames.size() * samples);
  kernels.sum_squares(lumas, factor, sums);

  const float scale =
      std::ldexp(1 / float(factor * factor), 8 - format.depth - format.sample_shift());
  std::vector<Thumbnail> all(frames.size(), {size, std::vector<float>(samples), Mask(samples)});
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const std::span own = std::span(sums).subspan(i * samples, samples);
    std::ranges::transform(own, all[i].levels.begin(),
                           [&](auto sum) { return float(sum) * scale; });
    if (frames[i].mask.data == nullptr) continue;
    kernels.sum_squares(std::array{plane_of(format, frames[i], kMaskPlane)}, factor, own);
    std::ranges::transform(own, all[i].masked.begin(), [](auto sum) { return sum != 0; });
  }
  return all;
}

Tone tone_of(std::span<const float> levels, const Mask& ignored) {
  // In integers, which the compiler may add up in any order.
  constexpr float kSteps = 16;
  std::int64_t count = 0, sum = 0, squares = 0;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const int counts = ignored[i] == 0 ? 1 : 0;
    const int level = static_cast<int>(levels[i] * kSteps) * counts;
    count += counts, sum += level, squares += std::int64_t{level} * level;
  }
  const float unit = kSteps * float(std::max<std::int64_t>(count, 1));
  return {float(sum) / unit, std::sqrt(float(squares * count - sum * sum)) / unit};
}

std::vector<float> blurred(std::span<const float> values, Size size) {
  const std::ptrdiff_t width = size.width;
  std::vector<float> down(width + 2), result(values.size());
  for (int y = 0; y < size.height; ++y) {
    const float* row = &values[y * width];
    const float* above = y > 0 ? row - width : row;
    const float* below = y + 1 < size.height ? row + width : row;
    for (int x = 0; x < width; ++x) down[x + 1] = above[x] + row[x] + below[x];
    down[0] = down[1], down[width + 1] = down[width];
    for (int x = 0; x < width; ++x)
      result[y * width + x] = (down[x] + down[x + 1] + down[x + 2]) * (1.0F / 9);
  }
  return result;
}

/// A still part with detail speaks for one shot. A flat one, such as a bar, says nothing.
Change::Change(const Thumbnail& now, const Thumbnail& before) {
  const Size size = now.size;
  const std::vector<float> changes = differences(now.levels, before.levels, size);
  const std::vector<float> details = differences(now.levels, blurred(now.levels, size), size);
  Mask still(changes.size());
  int changed = 0, kept = 0;
  for (std::size_t i = 0; i < still.size(); ++i) {
    const int seen = 1 - (now.masked[i] | before.masked[i]);
    const int differs = changes[i] > kSlack ? seen : 0;
    changed += differs;
    kept += details[i] > kSlack ? seen - differs : 0;
    still[i] = static_cast<std::uint8_t>(1 - differs);
  }
  ignored = widened(still, size);
  bounds = Lines(ignored, size).bounds();
  extent = std::min(
      {1.0, Lines(still, size).span() / kLeastSpan, kAllowance * changed / (changed + kept + 1)});
}

double distance(const Thumbnail& a, const Thumbnail& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.levels.size(); ++i) {
    if ((a.masked[i] | b.masked[i]) == 0) sum += std::abs(a.levels[i] - b.levels[i]);
  }
  return sum / static_cast<double>(a.levels.size());
}

}  // namespace mvfield::detail
