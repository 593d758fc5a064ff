#include "tools/me-encode/decide/residual.hpp"

#include <cmath>
#include <numbers>

namespace mvfield::encode {
namespace {

// The price of a bit, for a quantiser step of 1. They are close to x265's own.
constexpr float kBitInSquares = 0.1F;
constexpr float kBitInSad = 0.32F;

/// In steps. A smaller coefficient is dropped, and costs its square.
constexpr float kDeadZone = 0.77F;
/// A larger one costs bits, which grow slowly: by this squared error for each step more.
constexpr float kSlope = 0.2F;
constexpr float kTransformBits = 6;

/// Prices::quiet(), in squared steps.
constexpr float kQuiet = 3;
constexpr float kQuietPerSample = 0.003F;

constexpr int kLanes = 4;
using Lanes [[gnu::vector_size(kLanes * sizeof(float))]] = float;

template <int N>
using Line = std::array<Lanes, N>;

template <int N>
const std::array<Lanes, N / 2> kOddScales = [] {
  std::array<Lanes, N / 2> scales{};
  for (int i = 0; i < N / 2; ++i) {
    scales[i] += static_cast<float>(0.5 / std::cos((i + 0.5) * std::numbers::pi / N));
  }
  return scales;
}();

/// Lee's fast DCT-II, without normalisation.
template <int N>
[[gnu::always_inline]] inline void dct(Line<N>& line) {
  if constexpr (N > 1) {
    Line<N / 2> even;
    Line<N / 2> odd;
#pragma GCC unroll 16
    for (int i = 0; i < N / 2; ++i) {
      even[i] = line[i] + line[N - 1 - i];
      odd[i] = (line[i] - line[N - 1 - i]) * kOddScales<N>[i];
    }
    dct<N / 2>(even);
    dct<N / 2>(odd);
#pragma GCC unroll 16
    for (int i = 0; i < N / 2; ++i) {
      line[2 * i] = even[i];
      line[2 * i + 1] = i + 1 < N / 2 ? odd[i] + odd[i + 1] : odd[i];
    }
  }
}

/// Each coefficient comes out sqrt(N / 2) times as large as in an orthonormal transform.
template <int N>
void transform(Line<N>& line) {
  dct<N>(line);
  line[0] *= std::numbers::sqrt2_v<float> / 2;
}

void transpose(const Lanes* from, Lanes* to) {
  const Lanes a = __builtin_shufflevector(from[0], from[1], 0, 4, 1, 5);
  const Lanes b = __builtin_shufflevector(from[0], from[1], 2, 6, 3, 7);
  const Lanes c = __builtin_shufflevector(from[2], from[3], 0, 4, 1, 5);
  const Lanes d = __builtin_shufflevector(from[2], from[3], 2, 6, 3, 7);
  to[0] = __builtin_shufflevector(a, c, 0, 1, 4, 5);
  to[1] = __builtin_shufflevector(a, c, 2, 3, 6, 7);
  to[2] = __builtin_shufflevector(b, d, 0, 1, 4, 5);
  to[3] = __builtin_shufflevector(b, d, 2, 3, 6, 7);
}

/// Calls visit(the sizes of some coefficients), with the gain of transform() in both directions.
template <int N, class Visit>
[[gnu::always_inline]] inline void for_each_coefficient(
    const std::array<std::int16_t, N * N>& errors, const Visit& visit) {
  std::array<float, N * N> samples;
  std::ranges::copy(errors, samples.begin());
  std::array<Line<N>, N / kLanes> rows;
  for (int x = 0; x < N; x += kLanes) {
    Line<N> column;
    for (int y = 0; y < N; ++y) std::memcpy(&column[y], &samples[y * N + x], sizeof(Lanes));
    transform<N>(column);
    for (int y = 0; y < N; y += kLanes) transpose(&column[y], &rows[y / kLanes][x]);
  }
  for (Line<N>& row : rows) {
    transform<N>(row);
    for (const Lanes coefficient : row)
      visit(coefficient > -coefficient ? coefficient : -coefficient);
  }
}

template <int N>
float transform_cost(const std::array<std::int16_t, N * N>& errors, const Prices& prices) {
  constexpr float kGain = N / 2.0F;
  const Lanes dead_zone = Lanes{} + kDeadZone * kGain * prices.step;
  Lanes squares{};
  Lanes excess{};
  for_each_coefficient<N>(errors, [&](Lanes size) {
    const Lanes lost = size < dead_zone ? size : dead_zone;
    squares += lost * lost;
    excess += size - lost;
  });
  const Lanes sum = squares / (kGain * kGain) + excess * (kSlope * prices.step / kGain);
  return sum[0] + sum[1] + sum[2] + sum[3] + kTransformBits * prices.bit;
}

template <int N>
ResidualCost cost_of(const std::array<std::int16_t, N * N>& errors, const Prices& prices) {
  int sum = 0;
  for (const std::int16_t error : errors) sum += error * error;
  const auto skipped = static_cast<float>(sum);
  if (skipped < prices.quiet(N * N)) return {skipped, skipped};
  return {skipped, std::min(skipped, transform_cost<N>(errors, prices))};
}

}  // namespace

Prices::Prices(double qp)
    : step(std::exp2(static_cast<float>(qp - 4) / 6)),
      bit(kBitInSquares * step * step),
      bit_for_sad(kBitInSad * step) {}

float Prices::quiet(int samples) const {
  return (kQuiet + kQuietPerSample * static_cast<float>(samples)) * step * step;
}

template <int Side>
ResidualCost residual_cost(const Samples<Side>& current, const Samples<Side>& prediction,
                           const Prices& prices) {
  constexpr int kSide = std::min(Side, 32);
  ResidualCost sum;
  for (int top = 0; top < Side; top += kSide) {
    for (int left = 0; left < Side; left += kSide) {
      std::array<std::int16_t, kSide * kSide> errors;
      constexpr int kRun = Side > kSide ? kSide : Side * Side;
      for (int run = 0; run < kSide * kSide / kRun; ++run) {
        const int from = (top + run) * Side + left;
        for (int i = 0; i < kRun; ++i) {
          errors[run * kRun + i] =
              static_cast<std::int16_t>(current[from + i] - prediction[from + i]);
        }
      }
      const ResidualCost part = cost_of<kSide>(errors, prices);
      sum.skipped += part.skipped;
      sum.coded += part.coded;
    }
  }
  return sum;
}

float bits_at_most(const std::array<std::int16_t, 64>& errors, float step) {
  constexpr float kGain = 4, kLeastCoded = 0.6F, kBitsOfOne = 4.5F, kBitsOfADoubling = 1.5F;
  float bits = 0;
  for_each_coefficient<8>(errors, [&](Lanes sizes) {
    for (int i = 0; i < kLanes; ++i) {
      const float level = sizes[i] / (kGain * step);
      if (level > kLeastCoded)
        bits += kBitsOfOne + kBitsOfADoubling * std::log2(level + 1 - kLeastCoded);
    }
  });
  return bits;
}

template ResidualCost residual_cost(const Samples<8>&, const Samples<8>&, const Prices&);
template ResidualCost residual_cost(const Samples<16>&, const Samples<16>&, const Prices&);
template ResidualCost residual_cost(const Samples<32>&, const Samples<32>&, const Prices&);
template ResidualCost residual_cost(const Samples<64>&, const Samples<64>&, const Prices&);

}  // namespace mvfield::encode
