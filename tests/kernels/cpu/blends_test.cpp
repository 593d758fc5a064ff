// The kernels that mix samples without taps, against search/rules/samples.hpp.
#include "tests/kernels/cpu/harness.hpp"

namespace mvfield::test {
namespace {

using Blends = Kernels;
INSTANTIATE_TEST_SUITE_P(Cpu, Blends, all_sets(), set_name);

/// rule(a, b, x, y) is a sample of the output. The kernel writes beside its inputs, and over each.
template <class Sample, class Rule, class Kernel>
void check_blend(Bench<Sample>& bench, int trial, Rule rule, Kernel kernel) {
  const Plane a = bench.plane(kLargest, kMetricFills[trial % 4]);
  const Plane b = bench.plane(kLargest, kMetricFills[trial / 4 % 4]);
  const Plane<Sample> expected(kLargest,
                               [&](int x, int y) { return rule(a(x, y), b(x, y), x, y); });
  for_each_size(trial, [&](Size size, Corner corner) {
    for (int target = 0; target < 3; ++target) {
      const Rows<Sample> inputs[] = {bench.first.copy(a, size, corner),
                                     bench.second.copy(b, size, corner)};
      const Rows to = target < 2 ? inputs[target] : bench.output.blank(size, corner);
      kernel(inputs[0], inputs[1], to, size, corner);
      EXPECT_TRUE(same_samples(expected, to, size)) << "target " << target;
    }
  });
}

TEST_P(Blends, Average) {
  run(kTrials, [](auto& bench, int trial) {
    check_blend(
        bench, trial, [](int a, int b, int /*x*/, int /*y*/) { return search::average(a, b); },
        [&](auto a, auto b, auto to, Size size, Corner) { bench.kernels.average(a, b, to, size); });
  });
}

Weight random_weight(Random& random, int peak) {
  const int reach = 4 * (peak + 1);
  if (random.percent(25)) return {random.pick({0, 255}), random.pick({-reach, 0, reach})};
  const int scale = random.between(0, 255);
  return {scale, random.between(-peak * scale / 64, peak / 2)};
}

TEST_P(Blends, Weigh) {
  run(kTrials, [](auto& bench, int trial) {
    const Weight weight = random_weight(bench.random, bench.peak());
    check_blend(
        bench, trial,
        [&](int a, int /*b*/, int /*x*/, int /*y*/) {
          return search::weighted(a, weight, bench.peak());
        },
        [&](auto a, auto /*b*/, auto to, Size size, Corner) {
          bench.kernels.weigh(a, to, size, weight, bench.peak());
        });
  });
}

TEST_P(Blends, WeighTakesMoreThanABlock) {
  run(8, []<class Sample>(Bench<Sample>& bench, int trial) {
    const Weight weight = random_weight(bench.random, bench.peak());
    const Plane source = bench.plane({130 + trial, 127}, Fill::noise);
    const Plane<Sample> expected(source.size, [&](int x, int y) {
      return search::weighted(source(x, y), weight, bench.peak());
    });
    const Rows rows = bench.first.copy(source, source.size, kCorners[trial % 2]);
    bench.kernels.weigh(rows, rows, source.size, weight, bench.peak());
    EXPECT_TRUE(same_samples(expected, rows, source.size));
  });
}

TEST_P(Blends, Hide) {
  Fenced<std::uint8_t> masks(5);
  run(kTrials, [&](auto& bench, int trial) {
    const Plane<std::uint8_t> mask(
        kLargest, [&](int /*x*/, int /*y*/) { return bench.random.pick({0, 0, 0, 1, 128, 255}); });
    check_blend(
        bench, trial, [&](int a, int b, int x, int y) { return mask(x, y) != 0 ? b : a; },
        [&](auto a, auto b, auto to, Size size, Corner corner) {
          bench.kernels.hide(a, b, masks.copy(mask, size, corner), to, size);
        });
  });
}

// The last row of a picture of odd height is paired with itself, and one that is a single sample
// wide has no pairs.
TEST_P(Blends, Halve) {
  constexpr int kMost = 200;
  run(8, []<class Sample>(Bench<Sample>& bench, int trial) {
    const int rows = trial < 4 ? 2 : 1;
    const Plane source = bench.plane({2 * kMost, rows}, kMetricFills[trial % 4]);
    const auto at = [&](int x, int y) { return source(x, y % rows); };
    const Plane<Sample> expected({kMost, 1},
                                 [&](int x, int y) { return search::halved(at, x, y); });
    for (int count = 0; count <= kMost; ++count) {
      for (const Corner corner : kCorners) {
        const Rows from = bench.second.copy(source, {2 * count, rows}, corner);
        const Rows to = bench.output.blank({count, 1}, corner);
        bench.kernels.halve(from[0], from[rows - 1], to[0], count);
        ASSERT_TRUE(same_samples(expected, to, {count, 1}));
      }
    }
  });
}

}  // namespace
}  // namespace mvfield::test
