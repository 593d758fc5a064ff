// Whatever the cache has held before, it predicts what search::luma_sample() does.
#include "kernels/cpu/half_pixel_cache.hpp"

#include "tests/kernels/cpu/harness.hpp"

namespace mvfield::test {
namespace {

using HalfPixels = Kernels;
INSTANTIATE_TEST_SUITE_P(Cpu, HalfPixels, all_sets(), set_name);

/// The last is wide enough for the smaller ring of rows, and higher than that ring.
constexpr Size kCachedPlanes[] = {{1, 1}, {7, 5}, {64, 16}, {61, 33}, {200, 160}, {520, 150}};
constexpr int kCacheTrials = 2 * std::size(kCachedPlanes);

template <class Sample>
struct CachedPlane {
  using Cache = cpu::HalfPixelCache<Sample>;

  Plane<Sample> plane;
  search::Rules rules;
  search::Extended<Sample> source;
  Cache& cache;

  CachedPlane(Bench<Sample>& bench, int trial)
      : plane(bench.plane(kCachedPlanes[trial / 2], kFilterFills[trial % 3])),
        rules{.picture = plane.size,
              .depth = bench.depth,
              .edge = trial % 2 == 0 ? Edge::extend : Edge::constant,
              .edge_value = bench.random.between(0, bench.peak()),
              .filter = Filter::h264},
        source{bench.first.surface(plane, kCorners[trial / 2 % 2]), search::luma_outside(rules)},
        cache(Cache::of_thread(new_key(), source.surface, 0, rules, bench.kernels)) {}

  Plane<Sample> predicted(Rect area, Vector v) const {
    return {{area.width, area.height}, [&](int x, int y) {
              return search::luma_sample(rules, source, kLargest, area.x + x, area.y + y, v);
            }};
  }
};

Vector random_vector(Random& random) {
  const int reach = 4 * random.pick({2, 2, 30, 140, kMaxRange});
  return search::vector_of(random.between(-reach, reach), random.between(-reach, reach));
}

TEST_P(HalfPixels, PredictsAnyBlock) {
  run(kCacheTrials, []<class Sample>(Bench<Sample>& bench, int trial) {
    const CachedPlane cached(bench, trial);
    Random& random = bench.random;
    for (int turn = 0; turn < 24; ++turn) {
      const Size size{random.between(1, kMaxBlockSide), random.between(1, kMaxBlockSide)};
      const Rect area{random.between(0, cached.plane.size.width - 1),
                      random.between(0, cached.plane.size.height - 1), size.width, size.height};
      const Vector v = random_vector(random);
      const Rows to = bench.output.blank(size, kCorners[turn % 2]);
      cached.cache.predict(area, v, to);
      ASSERT_TRUE(same_samples(cached.predicted(area, v), to, size))
          << "trial " << trial << ", turn " << turn;
    }
  });
}

TEST_P(HalfPixels, FetchesHalvesAnywhere) {
  run(kCacheTrials, []<class Sample>(Bench<Sample>& bench, int trial) {
    constexpr int kChunk = cpu::HalfPixelCache<Sample>::kChunk;
    const CachedPlane cached(bench, trial);
    for (int turn = 0; turn < 100; ++turn) {
      const Vector v = search::vector_of(turn % 4, turn / 4 % 4);
      const int x = bench.random.between(-80, cached.plane.size.width + 80);
      const int y = bench.random.between(-40, cached.plane.size.height + 40);
      const auto halves = cached.cache.fetch(x, y, v);
      const Rows to = bench.output.blank({kChunk, kChunk}, Corner::top_left);
      bench.kernels.average({halves.first, cached.cache.pitch()},
                            {halves.second, cached.cache.pitch()}, to, {kChunk, kChunk});
      ASSERT_TRUE(same_samples(cached.predicted({x, y, kChunk, kChunk}, v), to, {kChunk, kChunk}))
          << "trial " << trial << ", turn " << turn;
    }
  });
}

}  // namespace
}  // namespace mvfield::test
