// StageKind::weigh. It makes two sweeps over the stage's blocks, each displaced by its prior
// vector:
//
//   weight = weight_from(the sum of block_moments())
//   tally.weights[0] = vetted(weight, the sum of block_trial(weight))
#pragma once

#include "search/rules/job.hpp"
#include "search/rules/samples.hpp"

namespace mvfield::search {

struct Moments {
  std::uint64_t count = 0;
  std::uint64_t current = 0;
  std::uint64_t current_squares = 0;
  std::uint64_t reference = 0;
  std::uint64_t reference_squares = 0;

  MVFIELD_SHARED void operator+=(const Moments& other) {
    count += other.count;
    current += other.current;
    current_squares += other.current_squares;
    reference += other.reference;
    reference_squares += other.reference_squares;
  }
};

/// SADs without and with a weight.
struct Trial {
  std::uint64_t plain = 0;
  std::uint64_t weighted = 0;

  MVFIELD_SHARED void operator+=(const Trial& other) {
    plain += other.plain;
    weighted += other.weighted;
  }
};

/// The part of a block that has a match inside the picture, and how many pixels away that is.
struct MatchedArea {
  Rect area;
  int dx;
  int dy;
};

MVFIELD_SHARED MatchedArea matched_area(const StageView& view, BlockPos pos) {
  const Rect area = view.area(pos);
  const Vector v = view.prior_vector(pos);
  const int dx = v.x >> 2;
  const int dy = v.y >> 2;
  const int left = greatest(area.x, -dx);
  const int top = greatest(area.y, -dy);
  const int right = least(area.right(), view.grid.picture.width - dx);
  const int bottom = least(area.bottom(), view.grid.picture.height - dy);
  return {{left, top, right - left, bottom - top}, dx, dy};
}

/// Calls visit(current, reference) for each sample of matched_area() that is not masked.
template <class Sample, class Visit>
MVFIELD_SHARED void for_matched_samples(const StageView& view, BlockPos pos, Visit visit) {
  const auto [area, dx, dy] = matched_area(view, pos);
  for (int y = area.y; y < area.bottom(); ++y) {
    for (int x = area.x; x < area.right(); ++x) {
      if (is_masked(view.mask(), x, y)) continue;
      visit(*view.current().at<Sample>(x, y), *view.reference().at<Sample>(x + dx, y + dy));
    }
  }
}

template <class Sample>
MVFIELD_SHARED Moments block_moments(const StageView& view, BlockPos pos) {
  Moments sum;
  for_matched_samples<Sample>(view, pos, [&](std::uint64_t current, std::uint64_t reference) {
    sum += {1, current, current * current, reference, reference * reference};
  });
  return sum;
}

template <class Sample>
MVFIELD_SHARED Trial block_trial(const StageView& view, BlockPos pos, Weight weight) {
  Trial sum;
  for_matched_samples<Sample>(view, pos, [&](int current, int reference) {
    sum += {std::uint64_t(magnitude(current - reference)),
            std::uint64_t(magnitude(current - weighted(reference, weight, view.rules->peak())))};
  });
  return sum;
}

/// The sum of squared distances from the mean, in an order that cannot overflow.
MVFIELD_SHARED std::uint64_t spread(std::uint64_t count, std::uint64_t sum, std::uint64_t squares) {
  const std::uint64_t mean = sum / count;
  const std::uint64_t rest = sum % count;
  return squares - (sum + rest) * mean - rest * rest / count;
}

/// 64 * sqrt(current / reference), rounded, and 255 at most.
MVFIELD_SHARED int contrast_ratio(std::uint64_t current, std::uint64_t reference) {
  while ((current | reference) >> 40 != 0) current >>= 1, reference >>= 1;
  if (reference == 0) return 64;
  int scale = 0;
  for (int bit = 128; bit != 0; bit >>= 1) {
    const auto halves = static_cast<std::uint64_t>(2 * (scale + bit) - 1);
    if (halves * halves * reference <= current * 128 * 128) scale += bit;
  }
  return scale;
}

/// The weight that gives the reference the frame's mean and contrast.
MVFIELD_SHARED Weight weight_from(const Moments& m) {
  if (m.count == 0) return {};
  const int scale = contrast_ratio(spread(m.count, m.current, m.current_squares),
                                   spread(m.count, m.reference, m.reference_squares));
  const auto excess =
      std::int64_t(64 * m.current) - std::int64_t(std::uint64_t(scale) * m.reference);
  const auto offset = int((std::uint64_t(magnitude(excess)) + 32 * m.count) / (64 * m.count));
  return {scale, excess < 0 ? -offset : offset};
}

/// Content that enters or leaves shifts the moments too, so a weight has to earn its place.
MVFIELD_SHARED Weight vetted(Weight weight, const Trial& trial) {
  return trial.weighted < trial.plain - trial.plain / 32 ? weight : Weight{};
}

}  // namespace mvfield::search
