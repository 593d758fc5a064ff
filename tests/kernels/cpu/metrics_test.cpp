// The kernels that compare samples, against search/rules/metrics.hpp and
// search/rules/coarse_probe.hpp.
#include "search/rules/metrics.hpp"

#include "tests/kernels/cpu/harness.hpp"

namespace mvfield::test {
namespace {

using Metrics = Kernels;
INSTANTIATE_TEST_SUITE_P(Cpu, Metrics, all_sets(), set_name);

template <class Sample>
std::uint64_t distortion_of(Metric metric, const Plane<Sample>& a, const Plane<Sample>& b,
                            Size size, int shift = 0) {
  const auto residual = [&](int x, int y) { return a(x, y) - b(x + shift, y); };
  return search::block_distortion(metric, residual, {0, 0, size.width, size.height});
}

template <class Sample>
void check_metric(Bench<Sample>& bench, int trial, Metric metric) {
  const Plane a = bench.plane(kLargest, kMetricFills[trial % 4]);
  const Plane b = bench.plane(kLargest, kMetricFills[trial / 4 % 4]);
  const auto kernel = bench.kernels.distortion[static_cast<int>(metric)];
  std::uint64_t expected = 0;
  for_each_size(trial, [&](Size size, Corner corner) {
    if (corner == kCorners[0]) expected = distortion_of(metric, a, b, size);
    EXPECT_EQ(kernel(bench.first.copy(a, size, corner), bench.second.copy(b, size, corner), size),
              expected)
        << name_of(size);
  });
}

TEST_P(Metrics, Sad) {
  run(kTrials, [](auto& bench, int trial) { check_metric(bench, trial, Metric::sad); });
}

TEST_P(Metrics, Ssd) {
  run(kTrials, [](auto& bench, int trial) { check_metric(bench, trial, Metric::ssd); });
}

TEST_P(Metrics, Satd) {
  run(kTrials, [](auto& bench, int trial) { check_metric(bench, trial, Metric::satd); });
}

// A bent pattern has all 16 coefficients at 4 times the peak, which is the most that a cell can.
TEST_P(Metrics, TheLargestSatdDoesNotOverflow) {
  run(1, []<class Sample>(Bench<Sample>& bench, int /*trial*/) {
    const auto bent = [](int x, int y) { return (x & y & 1) ^ (x & y & 2) / 2; };
    const Plane<Sample> a(kLargest, [&](int x, int y) { return bent(x, y) * bench.peak(); });
    const Plane<Sample> b(kLargest, [&](int x, int y) { return bench.peak() - a(x, y); });
    EXPECT_EQ(
        bench.kernels.distortion[static_cast<int>(Metric::satd)](a.rows(), b.rows(), kLargest),
        std::uint64_t{64} * 64 * 2 * bench.peak());
  });
}

/// The SADs at one position of all sizes at once, as running sums.
template <class Sample>
Plane<std::uint32_t> sads_by_size(const Plane<Sample>& block, const Plane<Sample>& strip,
                                  int shift) {
  std::array<std::uint32_t, kMaxBlockSide> above{};
  std::uint32_t left = 0;
  return {kLargest, [&](int x, int y) {
            left = (x == 0 ? 0 : left) + std::abs(block(x, y) - strip(x + shift, y));
            return above[x] += left;
          }};
}

TEST_P(Metrics, SlidingSad) {
  Fenced<std::uint32_t> results(2);
  run(kTrials, [&](auto& bench, int trial) {
    const int count = cpu::kSlide * (trial % 31 == 0 ? 8 : trial % 5 == 0 ? 2 : 1);
    const auto strip_for = [&](Size size) {
      return Size{count + size.width + cpu::kSlide, size.height};
    };
    const Plane block = bench.plane(kLargest, kMetricFills[trial % 4]);
    const Plane strip = bench.plane(strip_for(kLargest), kMetricFills[trial / 4 % 4]);
    std::vector<Plane<std::uint32_t>> sads;
    sads.reserve(count);
    for (int i = 0; i < count; ++i) sads.push_back(sads_by_size(block, strip, i));
    ASSERT_EQ(sads.back()(63, 63), distortion_of(Metric::sad, block, strip, kLargest, count - 1));

    for_each_size(trial, [&](Size size, Corner corner) {
      const Plane<std::uint32_t> expected(
          {count, 1}, [&](int i, int /*y*/) { return sads[i](size.width - 1, size.height - 1); });
      const Rows sums = results.blank(expected.size, corner);
      bench.kernels.sliding_sad(bench.first.copy(block, size, corner),
                                bench.second.copy(strip, strip_for(size), corner), size, count,
                                sums.data);
      EXPECT_TRUE(same_samples(expected, sums, expected.size)) << name_of(size);
    });
  });
}

template <class Sample>
std::uint32_t probed(const Plane<Sample>& thumbnail, const Plane<Sample>& tile, int depth) {
  const search::Rules rules{.picture = tile.size, .depth = depth};
  const Size block = thumbnail.size;
  const search::Stage stage{.shape = {0, block, block}, .limits = {{0, 0}, {400, 400}}};
  search::Job job{.region = {0, 0, block.width, block.height}};
  job.frame.luma[0] = {thumbnail.samples.data(), block.width, block};
  job.references[0].luma[0] = {tile.samples.data(), tile.size.width, tile.size};
  return search::probe_in_turn<Sample>({search::StageView(rules, stage, job), job.region, {}, {}});
}

// After the pairs of fills, the thumbnail is planted at each position in turn.
TEST_P(Metrics, CoarseProbe) {
  constexpr int kPositions = search::kProbeSide * search::kProbeSide;
  run(kTrials + kPositions, []<class Sample>(Bench<Sample>& bench, int trial) {
    constexpr Size kThumbnail{search::kThumbnailSide, search::kThumbnailSide};
    const int position = trial - kTrials;
    const Plane tile = bench.plane(cpu::kProbeTile, kMetricFills[position < 0 ? trial % 4 : 0]);
    const auto planted = [&](int x, int y) {
      return tile(x + position % search::kProbeSide, y + position / search::kProbeSide);
    };
    const Plane thumbnail = position < 0 ? bench.plane(kThumbnail, kMetricFills[trial / 4 % 4])
                                         : Plane<Sample>(kThumbnail, planted);
    const std::uint32_t expected = probed(thumbnail, tile, bench.depth);
    for (const Corner corner : kCorners) {
      EXPECT_EQ(bench.kernels.probe(bench.first.copy(thumbnail, kThumbnail, corner),
                                    bench.second.copy(tile, tile.size, corner), bench.depth - 8),
                expected)
          << "trial " << trial;
    }
  });
}

}  // namespace
}  // namespace mvfield::test
