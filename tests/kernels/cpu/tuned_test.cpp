// What the tuned stages are built from, against the rules in search/.
#include "search/plan/moves.hpp"
#include "search/rules/metrics.hpp"
#include "tests/kernels/cpu/harness.hpp"

namespace mvfield::test {
namespace {

using Tuned = Kernels;
INSTANTIATE_TEST_SUITE_P(Cpu, Tuned, vector_sets(), set_name);

template <class Block, class Match>
std::uint64_t distortion_of(Metric metric, const Block& block, const Match& match, Size size) {
  return search::block_distortion(metric, [&](int x, int y) { return block(x, y) - match(x, y); },
                                  {0, 0, size.width, size.height});
}

template <class Sample>
void check_tile(Bench<Sample>& bench, const cpu::TileKernels<Sample>& kernels, Metric metric,
                Size size, int trial) {
  SCOPED_TRACE(name_of(size) + ", metric " + std::to_string(static_cast<int>(metric)));
  const Corner corner = kCorners[trial / 64 % 2];
  const Plane tile = bench.plane(size, kMetricFills[trial % 4]);
  const Plane first = bench.plane(size, kMetricFills[trial / 4 % 4]);
  const Plane second = bench.plane(size, kMetricFills[trial / 16 % 4]);
  const auto average = [&](int x, int y) { return search::average(first(x, y), second(x, y)); };
  alignas(64) Sample packed[kMaxBlockSide * kMaxBlockSide];
  kernels.pack(bench.second.copy(tile, size, corner), packed);

  // Tuned stages never meet the SSD that wraps.
  const Rows match = bench.first.copy(first, size, corner);
  EXPECT_EQ(kernels.distortion(packed, match),
            static_cast<std::uint32_t>(distortion_of(metric, tile, first, size)));
  Fenced<Sample> same_stride(2);
  EXPECT_EQ(kernels.of_average(packed, match, same_stride.copy(second, size, corner).data),
            static_cast<std::uint32_t>(distortion_of(metric, tile, average, size)));

  const Weight weight{bench.random.between(0, 255),
                      bench.random.between(-bench.peak(), bench.peak())};
  const auto counts = [](int x, int y) { return (3 * x + y) % 5 != 0; };
  const Plane<Sample> mask(size, [&](int x, int y) { return counts(x, y) ? -1 : 0; });
  const auto blended = [&](int x, int y) {
    const int weighted = search::weighted(first(x, y), weight, bench.peak());
    return counts(x, y) ? search::average(weighted, second(x, y)) : tile(x, y);
  };
  alignas(64) Sample others[2][kMaxBlockSide * kMaxBlockSide];
  kernels.pack({second.samples.data(), size.width}, others[0]);
  kernels.pack({mask.samples.data(), size.width}, others[1]);
  EXPECT_EQ(kernels.of_blend(packed, match, nullptr, {weight, bench.peak(), others[0], others[1]}),
            static_cast<std::uint32_t>(distortion_of(metric, tile, blended, size)));
}

TEST_P(Tuned, Tiles) {
  const auto test = []<class Sample>(Bench<Sample>& bench, int trial) {
    for (const Metric metric : {Metric::sad, Metric::ssd, Metric::satd}) {
      for (int kind = 0; kind < cpu::kTileKinds; ++kind) {
        check_tile(bench, set().tuned.of<Sample>().tiles[static_cast<int>(metric)][kind], metric,
                   cpu::kTileSizes[kind], trial % 64 + trial % 2 * 64);
      }
    }
  };
  run(64, test, cpu::kTileDepth);
}

TEST_P(Tuned, Diamonds) {
  Bench<std::uint8_t> bench{set().table.shallow, 8};
  for (int trial = 0; trial < 64; ++trial) {
    const int kind = trial % 2 * 2;
    const auto& kernels = set().tuned.shallow.tiles[static_cast<int>(Metric::sad)][kind];
    const Size size = cpu::kTileSizes[kind];
    const Size around{size.width + 2, size.height + 2};
    const Plane tile = bench.plane(size, kMetricFills[trial / 2 % 4]);
    const Plane reference = bench.plane(around, kMetricFills[trial / 8 % 4]);
    alignas(64) std::uint8_t packed[kMaxBlockSide * kMaxBlockSide];
    kernels.pack({tile.samples.data(), size.width}, packed);
    const Rows plane = bench.first.copy(reference, around, kCorners[trial / 32]);
    int sums[4] = {};
    kernels.score_diamonds(1, {packed, 0}, {plane.at(1, 1), {}}, sums);
    for (int i = 0; const Vector point : search::kDiamond) {
      const auto match = [&](int x, int y) { return reference(x + 1 + point.x, y + 1 + point.y); };
      EXPECT_EQ(sums[i++], static_cast<int>(distortion_of(Metric::sad, tile, match, size)))
          << trial;
    }
  }
}

TEST_P(Tuned, DeepestSads) {
  Bench<std::uint16_t> bench{set().table.deep, 16};
  for (int trial = 0; trial < 64 * cpu::kTileKinds; ++trial) {
    const int kind = trial / 64;
    check_tile(bench, set().tuned.deep.deepest_sads[kind], Metric::sad, cpu::kTileSizes[kind],
               trial);
  }
}

/// The SADs at each position, plus `start`, saturated.
template <class Sample>
Plane<std::uint16_t> slid(const Plane<Sample>& block, const Plane<Sample>& strip, Size positions,
                          int start = 0) {
  return {positions, [&](int left, int top) {
            const auto match = [&](int x, int y) { return strip(left + x, top + y); };
            return std::min<std::uint64_t>(
                start + distortion_of(Metric::sad, block, match, block.size), 0xffff);
          }};
}

TEST_P(Tuned, SlideTile) {
  const auto test = []<class Sample>(Bench<Sample>& bench, int trial) {
    const Corner corner = kCorners[trial / 16 % 2];
    const Size positions{cpu::kSlide, 1 + trial % 5};
    const Plane tile = bench.plane({8, 8}, kMetricFills[trial % 4]);
    const Plane strip = bench.plane({16, positions.height + 7}, kMetricFills[trial / 4 % 4]);
    const auto start = static_cast<std::uint16_t>(trial * 1000);
    std::vector<std::uint16_t> sums(std::size_t{cpu::kSlide} * positions.height, start);
    set().tuned.of<Sample>().slide_tile(bench.second.copy(tile, tile.size, corner),
                                        bench.first.copy(strip, strip.size, corner),
                                        positions.height, sums.data());
    EXPECT_TRUE(
        same_samples(slid(tile, strip, positions, start), {sums.data(), cpu::kSlide}, positions));
  };
  run(64, test, cpu::kTileDepth);
}

TEST_P(Tuned, SlideCluster) {
  const auto slide_cluster = set().tuned.shallow.slide_cluster;
  if (slide_cluster == nullptr) GTEST_SKIP() << "this set has no such kernel";
  Bench<std::uint8_t> bench{set().table.shallow, 8};
  for (int trial = 0; trial < 32; ++trial) {
    const Corner corner = kCorners[trial / 16];
    const Plane block = bench.plane({16, 16}, kMetricFills[trial % 4]);
    const Plane strip = bench.plane({24, 19}, kMetricFills[trial / 4 % 4]);
    cpu::ClusterSums sums{};
    slide_cluster(bench.second.copy(block, block.size, corner),
                  bench.first.copy(strip, strip.size, corner), &sums);
    EXPECT_TRUE(same_samples(slid(block, strip, {4, 4}), {sums.at, 4}, {4, 4}));
  }
}

TEST_P(Tuned, GatherExtended) {
  run(kTrials, []<class Sample>(Bench<Sample>& bench, int trial) {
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
      bench.kernels.gather_extended(fenced, {left, top, size.width, size.height}, to);
      EXPECT_TRUE(same_samples(expected, to, size));
    });
  });
}

template <class Source>
int box_sum(const Source& at, int left, int top, int side) {
  int sum = 0;
  for (int i = 0; i < side * side; ++i) sum += at(left + i % side, top + i / side);
  return sum;
}

template <class Source>
void check_cluster(const Source& at, cpu::BoxSums& sums, int column, int row, bool has_large) {
  SCOPED_TRACE("cluster " + std::to_string(column) + ", " + std::to_string(row));
  const cpu::Clusters cluster = sums.at(column, row);
  for (int i = 0; i < 16; ++i) {
    ASSERT_EQ(cluster.small->at[i], box_sum(at, 4 * column + i % 4, 4 * row + i / 4, 4));
  }
  if (!has_large) return;
  for (int i = 0; i < 16; ++i) {
    ASSERT_EQ(cluster.large->at[i], box_sum(at, 4 * column + i % 4, 4 * row + i / 4, 8));
  }
  EXPECT_EQ(*cluster.least, std::ranges::min(cluster.large->at));
  EXPECT_EQ(*cluster.greatest, std::ranges::max(cluster.large->at));
}

// The held rows go down by small steps and by leaps, and go back up.
TEST_P(Tuned, BoxSums) {
  const auto test = []<class Sample>(Bench<Sample>& bench, int trial) {
    Random& random = bench.random;
    const Size size{random.between(1, 60), random.pick({1, 7, 30, 149, 160})};
    const Plane plane = bench.plane(size, kMetricFills[trial % 4]);
    const search::Rules rules{.depth = bench.depth,
                              .edge = trial % 3 == 0 ? Edge::constant : Edge::extend,
                              .edge_value = random.between(0, bench.peak())};
    const search::Extended<Sample> source{bench.second.surface(plane, kCorners[trial / 4 % 2]),
                                          search::luma_outside(rules)};
    const int pitch = random.pick({2, 6, 14});
    const Rect clusters{random.between(-8, 2), -10, random.between(2, 20), 60 + pitch};
    cpu::BoxSums& sums = cpu::BoxSums::of_thread({new_key(), clusters, pitch});
    for (int turn = 0, first = clusters.y; turn < 6; ++turn) {
      first = std::clamp(first + random.pick({0, 1, 4, 4, 17, -3}), clusters.y,
                         clusters.bottom() - pitch);
      sums.hold(first, source.surface, rules, {}, bench.kernels, set().tuned.of<Sample>().boxes);
      for (int i = 0; i < clusters.width * pitch && !HasFailure(); ++i) {
        const bool has_large = i / pitch + 1 < clusters.width && i % pitch + 1 < pitch;
        check_cluster(source, sums, clusters.x + i / pitch, first + i % pitch, has_large);
      }
    }
  };
  run(24, test, cpu::kBoxDepth);
}

}  // namespace
}  // namespace mvfield::test
