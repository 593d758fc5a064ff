// What the tuned stages are built from, against the rules in search/.
#include "kernels/cpu/avx2/box_sums.hpp"
#include "kernels/cpu/avx2/square.hpp"
#include "search/metrics.hpp"
#include "search/rate.hpp"
#include "tests/kernels/cpu/harness.hpp"

// Vectors cannot pass between functions that are compiled for different processors.
MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {
namespace {

template <class Sample, int Side>
void slide_into(const Square<Sample, Side>& square, Rows<const Sample> strip, std::uint16_t* sads) {
  store16(sads, square.slide(strip));
}

void golomb_bits_into(const std::int16_t* values, std::int16_t* bits) {
  store32(bits, golomb_bits(load32(values)));
}

void rates_into(int difference, int lambda, std::uint16_t* rates) {
  store16(rates, rates_from(difference, lambda));
}

}  // namespace
}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2

namespace mvfield::test {
namespace {

namespace avx2 = cpu::avx2;

using Avx2Helpers = Avx2Only;

/// Calls test(bench, trial) at each depth up to `deepest`.
template <class Test>
void run_up_to(int deepest, int trials, Test test) {
  const auto run_at = [&]<class Sample>(const PixelKernels<Sample>& kernels, int depth) {
    Bench<Sample> bench{kernels, depth};
    for (int trial = 0; trial < trials && !testing::Test::HasFailure(); ++trial) {
      SCOPED_TRACE("depth " + std::to_string(depth) + ", trial " + std::to_string(trial));
      test(bench, trial);
    }
  };
  run_at(avx2::table().shallow, 8);
  for (const int depth : {10, 12, 16}) {
    if (depth <= deepest) run_at(avx2::table().deep, depth);
  }
}

template <int Side, class Sample>
void check_square(Bench<Sample>& bench, int trial) {
  constexpr Size kSize{Side, Side};
  const Corner corner = kCorners[trial / 64 % 2];
  const Plane block = bench.plane(kSize, kMetricFills[trial % 4]);
  const Plane strip = bench.plane({Side + cpu::kSlide, Side}, kMetricFills[trial / 4 % 4]);
  const Plane other = bench.plane(kSize, kMetricFills[trial / 16 % 4]);
  const auto sad = [&](auto prediction, Rect area = {0, 0, Side, Side}) {
    const auto residual = [&](int x, int y) { return block(x, y) - prediction(x, y); };
    return search::block_distortion(Metric::sad, residual, area);
  };
  avx2::Square<Sample, Side> square;
  square.load(bench.second.copy(block, kSize, corner));

  const Rows match = bench.first.copy(strip, kSize, corner);
  EXPECT_EQ(square.sad(match), sad(strip));
  EXPECT_EQ(square.sad_of_upper_half(match), sad(strip, {0, 0, Side, Side / 2}));
  EXPECT_EQ(square.sad_of_lower_half(match), sad(strip, {0, Side / 2, Side, Side / 2}));

  Fenced<Sample> same_stride(2);
  EXPECT_EQ(
      square.sad_of_average(match.data, same_stride.copy(other, kSize, corner).data, match.stride),
      sad([&](int x, int y) { return search::average(strip(x, y), other(x, y)); }));

  const Plane<std::uint16_t> expected({cpu::kSlide, 1}, [&](int shift, int /*y*/) {
    return std::min<std::uint64_t>(sad([&](int x, int y) { return strip(x + shift, y); }), 0xffff);
  });
  std::uint16_t sads[cpu::kSlide];
  avx2::slide_into<Sample>(square, bench.first.copy(strip, strip.size, corner), sads);
  EXPECT_TRUE(same_samples(expected, {sads, 0}, expected.size));
}

TEST_F(Avx2Helpers, SquareOf8) {
  run_up_to(avx2::kSquareDepth, 128, [](auto& bench, int trial) { check_square<8>(bench, trial); });
}

TEST_F(Avx2Helpers, SquareOf16) {
  run_up_to(avx2::kSquareDepth, 128,
            [](auto& bench, int trial) { check_square<16>(bench, trial); });
}

TEST_F(Avx2Helpers, GatherExtended) {
  run_up_to(16, kTrials, []<class Sample>(Bench<Sample>& bench, int trial) {
    constexpr int kSamples = 16 / sizeof(Sample);
    const Plane plane = bench.plane({kSamples + trial, 1 + trial % 9 * 7}, Fill::noise);
    const int reach = trial % 8 == 7 ? kMaxRange : kMaxBlockSide;
    const int left = bench.random.between(-reach, plane.size.width + reach / 8);
    const int top = bench.random.between(-reach, plane.size.height + reach / 8);
    const search::Extended<Sample> source{{plane.samples.data(), plane.size.width, plane.size}};
    const Plane<Sample> expected(kLargest, [&](int x, int y) { return source(left + x, top + y); });
    const search::Surface fenced = bench.second.surface(plane, kCorners[trial % 2]);
    for_each_size(trial, [&](Size size, Corner corner) {
      const int written = search::divide_up(size.width, kSamples) * kSamples;
      const Rows to = bench.output.blank({written, size.height}, corner);
      avx2::gather_extended(fenced, {left, top, size.width, size.height}, to);
      EXPECT_TRUE(same_samples(expected, to, size));
    });
  });
}

TEST_F(Avx2Helpers, GolombBitsOfEveryValue) {
  for (int first = INT16_MIN; first < INT16_MAX; first += 16) {
    std::int16_t values[16];
    std::int16_t bits[16];
    for (int i = 0; i < 16; ++i) values[i] = static_cast<std::int16_t>(first + i);
    avx2::golomb_bits_into(values, bits);
    for (int i = 0; i < 16; ++i) ASSERT_EQ(bits[i], search::golomb_bits(values[i])) << values[i];
  }
}

TEST_F(Avx2Helpers, RatesOfEveryDifference) {
  constexpr int kReach = 2 * kMaxRange * search::kWholePixel;
  for (const int lambda : {0, 1, 4, avx2::kLaneLambda}) {
    for (int first = -kReach; first <= kReach; ++first) {
      std::uint16_t rates[8];
      avx2::rates_into(first, lambda, rates);
      for (int i = 0; i < 8; ++i) {
        ASSERT_EQ(rates[i], lambda * search::golomb_bits(first + i * search::kWholePixel)) << first;
      }
    }
  }
}

template <class Source>
int box_sum(const Source& at, int left, int top, int side) {
  int sum = 0;
  for (int i = 0; i < side * side; ++i) sum += at(left + i % side, top + i / side);
  return sum;
}

template <class Source>
void check_cell(const Source& at, const avx2::SumRow& sums, int column, int row) {
  SCOPED_TRACE("cell " + std::to_string(column) + ", " + std::to_string(row));
  const std::uint16_t* large = sums.large[column].at;
  for (int i = 0; i < 16; ++i) {
    ASSERT_EQ(sums.small[column].at[i], box_sum(at, 4 * column + i % 4, 4 * row + i / 4, 4));
    ASSERT_EQ(large[i], box_sum(at, 4 * column + i % 4, 4 * row + i / 4, 8));
  }
  EXPECT_EQ(sums.least[column], *std::min_element(large, large + 16));
  EXPECT_EQ(sums.greatest[column], *std::max_element(large, large + 16));
}

// All rows of a run are asked for before any is read, and runs jump about to stir the ring.
TEST_F(Avx2Helpers, BoxSums) {
  run_up_to(avx2::kBoxDepth, 24, []<class Sample>(Bench<Sample>& bench, int trial) {
    Random& random = bench.random;
    const Size size{random.between(1, 40), random.pick({1, 7, 30, 149, 160})};
    const Plane plane = bench.plane(size, kMetricFills[trial % 4]);
    const search::Extended<Sample> source{bench.second.surface(plane, kCorners[trial / 4 % 2]),
                                          {trial % 3 == 0, random.between(0, bench.peak())}};
    const int reach = random.pick({0, 5, 32});
    std::vector<avx2::SumRow> rows(random.pick({1, 6, 14}));
    const int count = static_cast<int>(rows.size());
    avx2::BoxSums& sums = avx2::BoxSums::of_thread(new_key(), source.surface, source.outside,
                                                   sizeof(Sample) == 2, reach, count);
    for (int turn = 0; turn < 6; ++turn) {
      const int first = random.between(-12, size.height / 4 + 4);
      for (int i = 0; i < count; ++i) rows[i] = sums.row(first + i);
      for (int column = -reach >> 2; column <= (size.width - 1 + reach) / 4; ++column) {
        for (int i = 0; i < count && !HasFailure(); ++i)
          check_cell(source, rows[i], column, first + i);
      }
    }
  });
}

}  // namespace
}  // namespace mvfield::test
