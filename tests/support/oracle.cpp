#include "tests/support/oracle.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <tuple>

namespace mvfield::test {
namespace {

/// Whole samples around the one at (0, 0).
using Around = std::function<int(int, int)>;

int clip(int value, int depth) { return std::clamp(value, 0, (1 << depth) - 1); }

int round2(int value, int bits) { return bits == 0 ? value : (value + (1 << (bits - 1))) >> bits; }

/// H.264, clause 8.4.2.2.1, with its letters for the positions.
int h264(const Around& at, int x_fraction, int y_fraction, int depth) {
  const auto taps = [](auto of) {
    return of(-2) - 5 * of(-1) + 20 * of(0) + 20 * of(1) - 5 * of(2) + of(3);
  };
  const auto across = [&](int y) { return taps([&](int x) { return at(x, y); }); };
  const auto down = [&](int x) { return taps([&](int y) { return at(x, y); }); };
  const auto value = [&](char name) {
    switch (name) {
      case 'G': return at(0, 0);
      case 'H': return at(1, 0);
      case 'M': return at(0, 1);
      case 'b': return clip(round2(across(0), 5), depth);
      case 's': return clip(round2(across(1), 5), depth);
      case 'h': return clip(round2(down(0), 5), depth);
      case 'm': return clip(round2(down(1), 5), depth);
      default: return clip(round2(taps(down), 10), depth);
    }
  };
  constexpr const char* kMeanOf[4][4] = {{"GG", "Gb", "bb", "Hb"},
                                         {"Gh", "bh", "bj", "bm"},
                                         {"hh", "hj", "jj", "jm"},
                                         {"Mh", "hs", "js", "ms"}};
  const char* pair = kMeanOf[y_fraction][x_fraction];
  return round2(value(pair[0]) + value(pair[1]), 1);
}

template <class Of>
int convolve(const int (&taps)[8], Of of) {
  int sum = 0;
  for (int i = 0; i < 8; ++i) sum += taps[i] * of(i - 3);
  return sum;
}

/// HEVC's luma sample interpolation, then its default weighted prediction from one list.
int hevc(const Around& at, int x_fraction, int y_fraction, int depth) {
  constexpr int kTaps[4][8] = {{},
                               {-1, 4, -10, 58, 17, -5, 1, 0},
                               {-1, 4, -11, 40, 40, -11, 4, -1},
                               {0, 1, -5, 17, 58, -10, 4, -1}};
  const int shift1 = std::min(4, depth - 8);
  const auto across = [&](int y) {
    return convolve(kTaps[x_fraction], [&](int x) { return at(x, y); }) >> shift1;
  };
  int value = 0;
  if (y_fraction == 0) {
    value = across(0);
  } else if (x_fraction == 0) {
    value = convolve(kTaps[y_fraction], [&](int y) { return at(0, y); }) >> shift1;
  } else {
    value = convolve(kTaps[y_fraction], across) >> 6;
  }
  return clip(round2(value, std::max(2, 14 - depth)), depth);
}

/// AV1's block inter prediction process, with the regular filter and one reference.
int av1(const Around& at, int x_fraction, int y_fraction, int depth, Size block) {
  constexpr int kTaps[2][4][8] = {{{0, 0, 0, 128, 0, 0, 0, 0},
                                   {0, 2, -14, 110, 38, -10, 2, 0},
                                   {0, 2, -14, 76, 76, -14, 2, 0},
                                   {0, 2, -10, 38, 110, -14, 2, 0}},
                                  {{0, 0, 0, 128, 0, 0, 0, 0},
                                   {0, 0, -12, 110, 38, -8, 0, 0},
                                   {0, 0, -12, 76, 76, -12, 0, 0},
                                   {0, 0, -8, 38, 110, -12, 0, 0}}};
  const int round0 = depth >= 12 ? 5 : 3;
  const auto across = [&](int y) {
    return round2(
        convolve(kTaps[block.width <= 4 ? 1 : 0][x_fraction], [&](int x) { return at(x, y); }),
        round0);
  };
  return clip(round2(convolve(kTaps[block.height <= 4 ? 1 : 0][y_fraction], across), 14 - round0),
              depth);
}

/// The fractions are of `x_parts` and `y_parts`.
int bilinear(const Around& at, int x_fraction, int x_parts, int y_fraction, int y_parts) {
  const auto across = [&](int y) {
    return (x_parts - x_fraction) * at(0, y) + x_fraction * at(1, y);
  };
  const int parts = x_parts * y_parts;
  return ((y_parts - y_fraction) * across(0) + y_fraction * across(1) + parts / 2) / parts;
}

int modulo(int value, int divisor) { return (value % divisor + divisor) % divisor; }

int floor_of(int value, int divisor) { return (value - modulo(value, divisor)) / divisor; }

std::uint64_t transformed_sum(const Samples& residual, int left, int top) {
  constexpr int kHadamard[4][4] = {{1, 1, 1, 1}, {1, 1, -1, -1}, {1, -1, -1, 1}, {1, -1, 1, -1}};
  std::uint64_t sum = 0;
  for (int k = 0; k < 16; ++k) {
    int coefficient = 0;
    for (int y = top; y < std::min(top + 4, residual.size.height); ++y) {
      for (int x = left; x < std::min(left + 4, residual.size.width); ++x) {
        coefficient += kHadamard[k / 4][y - top] * kHadamard[k % 4][x - left] * residual.at(x, y);
      }
    }
    sum += std::abs(coefficient);
  }
  return sum;
}

int signed_golomb_length(int value) {
  int length = 1;
  for (int code = value > 0 ? 2 * value : 1 - 2 * value; code > 1; code /= 2) length += 2;
  return length;
}

bool hides(const Image& frame, int x, int y) {
  return !frame.mask.values.empty() && frame.mask.at(x, y) != 0;
}

}  // namespace

Oracle::Oracle(const Format& format, const Settings& settings,
               std::vector<std::uint16_t> vector_costs)
    : format_(format),
      settings_(resolved(settings)),
      depth_(settings.top_8_bits ? 8 : format.depth),
      vector_costs_(std::move(vector_costs)) {}

int Oracle::sample(const Image& image, int plane, int x, int y) const {
  const Samples& samples = image.planes[plane];
  const int near_x = std::clamp(x, 0, samples.size.width - 1);
  const int near_y = std::clamp(y, 0, samples.size.height - 1);
  int value = samples.at(near_x, near_y);
  if (settings_.edge == Edge::constant && (near_x != x || near_y != y)) {
    value = plane == 0 ? settings_.edge_value.value_or(0) : (image.peak() + 1) / 2;
  }
  return value >> (format_.depth - depth_);
}

int Oracle::luma(const Source& source, int x, int y, Size block) const {
  const std::array whole{x + floor_of(source.vector.x, 4), y + floor_of(source.vector.y, 4)};
  const int fx = modulo(source.vector.x, 4);
  const int fy = modulo(source.vector.y, 4);
  if (fx == 0 && fy == 0) return sample(source.image, 0, whole[0], whole[1]);
  const auto near = [&](int i, int j) {
    return sample(source.image, 0, whole[0] + i, whole[1] + j);
  };
  const Around at = std::ref(near);
  switch (settings_.filter) {
    case Filter::h264: return h264(at, fx, fy, depth_);
    case Filter::hevc: return hevc(at, fx, fy, depth_);
    case Filter::av1: return av1(at, fx, fy, depth_, block);
    default: return bilinear(at, fx, 4, fy, 4);
  }
}

int Oracle::chroma(const Source& source, int plane, int x, int y) const {
  const int x_parts = 4 << format_.chroma_shift_x();
  const int y_parts = 4 << format_.chroma_shift_y();
  const Vector v = source.vector;
  const auto near = [&](int i, int j) {
    return sample(source.image, plane, x + floor_of(v.x, x_parts) + i,
                  y + floor_of(v.y, y_parts) + j);
  };
  return bilinear(std::ref(near), modulo(v.x, x_parts), x_parts, modulo(v.y, y_parts), y_parts);
}

int Oracle::predict(std::span<const Source> sources, int plane, int x, int y, Size block) const {
  int sum = 0;
  for (const Source& source : sources) {
    sum += plane > 0 ? chroma(source, plane, x, y)
                     : clip(round2(luma(source, x, y, block) * source.weight.scale, 6) +
                                source.weight.offset,
                            depth_);
  }
  return sources.size() == 2 ? round2(sum, 1) : sum;
}

std::uint64_t Oracle::measure(const Samples& residual) const {
  std::uint64_t sum = 0;
  if (settings_.metric != Metric::satd) {
    for (const std::int64_t value : residual.values) {
      sum += settings_.metric == Metric::sad ? std::abs(value) : value * value;
    }
    return sum;
  }
  for (int y = 0; y < residual.size.height; y += 4) {
    for (int x = 0; x < residual.size.width; x += 4) sum += transformed_sum(residual, x, y);
  }
  return sum / 2;
}

std::uint64_t Oracle::distortion(const Image& frame, Rect area, std::span<const Source> sources,
                                 Size block) const {
  std::uint64_t sum = 0;
  for (int plane = 0; plane < (settings_.chroma ? 3 : 1); ++plane) {
    const int wide = plane > 0 ? 1 << format_.chroma_shift_x() : 1;
    const int tall = plane > 0 ? 1 << format_.chroma_shift_y() : 1;
    const int left = area.x / wide;
    const int top = area.y / tall;
    Samples residual({(area.right() - 1) / wide + 1 - left, (area.bottom() - 1) / tall + 1 - top});
    for (int y = top; y < top + residual.size.height; ++y) {
      for (int x = left; x < left + residual.size.width; ++x) {
        if (hides(frame, x * wide, y * tall)) continue;
        residual.at(x - left, y - top) =
            sample(frame, plane, x, y) - predict(sources, plane, x, y, block);
      }
    }
    sum += measure(residual);
  }
  return sum;
}

std::uint64_t Oracle::distortion(const Image& frame, Rect area, const Source& source) const {
  return distortion(frame, area, {&source, 1}, settings_.block.value_or(Size{}));
}

std::uint64_t Oracle::intra_cost(const Image& frame, Rect area) const {
  const auto at = [&](int x, int y) { return sample(frame, 0, area.x + x, area.y + y); };
  const int stand_in =
      area.x > 0 ? sample(frame, 0, area.x - 1, 0) : (area.y > 0 ? at(0, -1) : 1 << (depth_ - 1));
  const auto above = [&](int x) { return area.y > 0 ? at(x, -1) : stand_in; };
  const auto left = [&](int y) { return area.x > 0 ? at(-1, y) : stand_in; };
  const int corner = area.x > 0 && area.y > 0 ? at(-1, -1) : stand_in;
  int border = 0;
  for (int x = 0; x < area.width; ++x) border += above(x);
  for (int y = 0; y < area.height; ++y) border += left(y);
  const int mean = (border + (area.width + area.height) / 2) / (area.width + area.height);

  std::vector<Samples> residuals(4, Samples({area.width, area.height}));
  for (int i = 0; i < area.width * area.height; ++i) {
    const auto [y, x] = std::div(i, area.width);
    const int modes[] = {mean, above(x), left(y), clip(above(x) + left(y) - corner, depth_)};
    if (hides(frame, area.x + x, area.y + y)) continue;
    for (int mode = 0; mode < 4; ++mode) residuals[mode].at(x, y) = at(x, y) - modes[mode];
  }
  std::uint64_t least = UINT64_MAX;
  for (const Samples& residual : residuals) least = std::min(least, measure(residual));
  return least;
}

std::uint64_t Oracle::rate(Vector v, Vector predictor, int lambda) const {
  if (!vector_costs_.empty()) {
    const auto cost = [&](int difference) -> std::uint64_t {
      return vector_costs_[std::min<std::size_t>(std::abs(difference), vector_costs_.size() - 1)];
    };
    return cost(v.x - predictor.x) + cost(v.y - predictor.y);
  }
  const std::uint64_t price = std::uint64_t(lambda) << (depth_ - 8);
  return (settings_.metric == Metric::ssd ? price * price : price) *
         (signed_golomb_length(v.x - predictor.x) + signed_golomb_length(v.y - predictor.y));
}

bool Oracle::allows(Rect area, Vector v) const {
  const auto fits = [&](int part, const std::optional<Interval>& limit, int start, int end,
                        int side) {
    return std::abs(part) <= 4 * settings_.range.value_or(0) &&
           (!limit || (part >= limit->min && part <= limit->max)) &&
           (settings_.edge != Edge::inside ||
            (4 * start + part >= 0 && 4 * end + part <= 4 * side));
  };
  return fits(v.x, settings_.limit_x, area.x, area.right(), format_.size.width) &&
         fits(v.y, settings_.limit_y, area.y, area.bottom(), format_.size.height);
}

std::vector<Match> Oracle::brute_force(const Image& frame, const Image& reference, Rect area,
                                       Vector predictor, int lambda, Weight weight) const {
  const int reach = 4 * settings_.range.value_or(0);
  std::vector<Match> all;
  for (int y = -reach; y <= reach; y += 4) {
    for (int x = -reach; x <= reach; x += 4) {
      const Vector v{static_cast<std::int16_t>(x), static_cast<std::int16_t>(y)};
      if (!allows(area, v)) continue;
      const std::uint64_t sum = distortion(frame, area, {reference, v, weight});
      all.push_back({v, predictor, sum, sum + rate(v, predictor, lambda)});
    }
  }
  std::ranges::sort(all, {}, [](const Match& match) {
    const Vector v = match.vector;
    return std::tuple(match.cost, std::abs(v.x) + std::abs(v.y), v.y, v.x);
  });
  return all;
}

}  // namespace mvfield::test
