#include <atomic>
#include <thread>

#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

constexpr Format kPicture{{150, 100}};

Scene zooming() { return {.motion = {2.5, -3, 1.03}, .noise = 2}; }

TEST(Grid, CoversThePictureWithSmallerEdgeBlocks) {
  const Grid plain = Estimator(kPicture, {}, kOneThread).grid();
  EXPECT_EQ(plain.count(), 10 * 7);
  EXPECT_EQ(plain.area(69), (Rect{144, 96, 6, 4}));
  const Grid overlapped = Estimator(kPicture, {.preset = Preset::smooth}, kOneThread).grid();
  EXPECT_EQ(overlapped.count(), 37 * 24);
  EXPECT_EQ(overlapped.area(36, 23), (Rect{144, 92, 6, 8}));
}

TEST(Regions, ReturnTheBlocksThatTheyTouch) {
  Rig rig(kPicture, {.method = Method::full, .range = 8, .lambda = 0});
  Pair pair = rig.pair(zooming());
  const Field whole = rig.estimator.estimate(pair);
  pair.region = {47, 33, 103, 16};
  const Field part = rig.estimator.estimate(pair);
  ASSERT_EQ(part.grid(), (Grid{kPicture.size, {16, 16}, {16, 16}, 2, 2, 8, 2}));
  EXPECT_EQ(rig.estimator.grid(pair.region), part.grid());
  for (int i = 0; i < 16; ++i)
    EXPECT_EQ(part.best().block(i), whole.best().block(22 + i / 8 * 10 + i % 8));
}

// A row faults until it is ready.
TEST(Rows, ASearchReadsOnlyTheRowsThatItAsksFor) {
  const Format format = Format::nv12({100, 420});
  const Image images[] = {render(format, zooming(), 0), render(format, zooming(), 1)};
  for (const Settings& settings :
       {Settings{.range = 24}, Settings{.method = Method::full, .range = 9, .chroma = true},
        Settings{.preset = Preset::best, .range = 16, .fades = true, .intra = true}}) {
    Rig rig(format, settings);
    const Estimator& estimator = rig.estimator;
    const Frame frame = rig.prepare(images[1]);
    const Frame whole = rig.prepare(images[0]);
    Picture growing = Picture::hidden(images[0], {Stride::fenced});
    const Frame reference = estimator.prepare_by_rows(growing.view());
    EXPECT_LT(estimator.rows_needed({0, 0, 100, 16}), 200);
    for (int y = 0; y < 420; y += 48) {
      const Rect row{0, y, 100, 16};
      growing.show(estimator.rows_needed(row));
      estimator.rows_ready(reference, estimator.rows_needed(row));
      EXPECT_EQ(copy_of(estimator.estimate({frame, reference, row})).layers,
                copy_of(estimator.estimate({frame, whole, row})).layers);
    }
  }
}

TEST(Rows, MayGrowWhileAnotherThreadSearches) {
  const Format format{{64, 400}, 10};
  Rig rig(format, {.range = 16, .top_8_bits = true});
  const Pair pair = rig.pair(zooming());
  Picture growing = Picture::hidden(rig.pictures[1].image());
  const Frame reference = rig.estimator.prepare_by_rows(growing.view());
  std::atomic<int> ready = 0;
  const std::jthread writer([&] {
    for (int rows = 1; rows <= 400; ++rows) {
      growing.show(rows);
      rig.estimator.rows_ready(reference, rows);
      ready = rows;
      std::this_thread::yield();
    }
  });
  for (int y = 0; y < 400; y += 16) {
    const Rect row{0, y, 64, 16};
    while (ready < rig.estimator.rows_needed(row)) std::this_thread::yield();
    EXPECT_EQ(copy_of(rig.estimator.estimate({pair.frame, reference, row})).layers,
              copy_of(rig.estimator.estimate({pair.frame, pair.reference, row})).layers);
  }
}

TEST(Threads, MayShareAnEstimatorAndItsFrames) {
  for (const int threads : {1, 3}) {
    Rig rig(kPicture, {.consistency = true}, {.backend = Backend::cpu, .threads = threads});
    const Pair pair = rig.pair(zooming());
    const FieldCopy expected = copy_of(rig.estimator.estimate(pair));
    std::atomic<int> equal = 0;
    std::vector<std::jthread> callers(5);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int i = 0; i < 10; ++i) {
          const Frame own = rig.estimator.prepare(rig.pictures[0].view());
          equal += copy_of(rig.estimator.estimate({own, pair.reference})).layers == expected.layers
                       ? 1
                       : 0;
        }
      });
    }
    callers.clear();
    EXPECT_EQ(equal, 50);
  }
}

// Callers beyond the arena's places have their waits run by the threads inside it.
TEST(Threads, ManyMoreCallersThanThreadsAllReturn) {
#ifdef __SANITIZE_THREAD__
  constexpr int kCalls = 6;
#else
  constexpr int kCalls = 100;
#endif
  Rig rig(kPicture, {}, {.backend = Backend::cpu, .threads = 3});
  const Pair pair = rig.pair(zooming());
  const FieldCopy expected = copy_of(rig.estimator.estimate(pair));
  std::atomic<int> equal = 0;
  std::vector<std::jthread> callers(8);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int i = 0; i < kCalls; ++i) {
        equal += copy_of(rig.estimator.estimate(pair)).layers == expected.layers ? 1 : 0;
      }
    });
  }
  callers.clear();
  EXPECT_EQ(equal, 8 * kCalls);
}

TEST(Submit, CopiesItsInputsAndMayBeAwaitedInAnyOrderOnAnyThread) {
  Rig rig(kPicture, {}, {.backend = Backend::cpu, .threads = 2});
  Pair pair = rig.pair(zooming());
  std::vector<Vector> predictors(70, pixels(3, 1));
  pair.predictors = predictors;
  const FieldCopy expected = copy_of(rig.estimator.estimate(pair));
  Field fields[3];
  Pending first = rig.estimator.submit({&pair, 1}, {&fields[0], 1});
  Pending second = rig.estimator.submit({&pair, 1}, {&fields[1], 1});
  second = rig.estimator.submit({&pair, 1}, {&fields[2], 1});
  std::ranges::fill(predictors, Vector{});
  expect_refusal("call Pending::wait() first", [&] { fields[0].matches(); });
  std::jthread([&] { second.wait(); }).join();
  first.wait();
  for (const Field& field : fields) EXPECT_EQ(copy_of(field).layers, expected.layers);
}

TEST(Handles, OutliveTheirEstimator) {
  auto rig =
      std::make_unique<Rig>(kPicture, Settings{}, Execution{.backend = Backend::cpu, .threads = 2});
  const Pair pair = rig->pair(zooming());
  const std::vector<Picture> pictures = rig->pictures;
  const Field done = rig->estimator.estimate(pair);
  Buffer buffer = rig->estimator.allocate(4, Memory::pinned);
  Field late;
  Pending pending = rig->estimator.submit({&pair, 1}, {&late, 1});
  rig.reset();
  pending.wait();
  EXPECT_EQ(copy_of(late).layers, copy_of(done).layers);
  std::array<std::byte, 2> bytes{std::byte{1}, std::byte{2}};
  buffer.write(2, bytes);
  buffer.read(1, bytes);
  EXPECT_EQ(bytes[1], std::byte{1});
}

TEST(Handles, KeepTheirFieldWhileOthersAreRecycled) {
  Rig rig(kPicture);
  const Field kept = rig.estimate(zooming());
  const FieldCopy before = copy_of(kept);
  for (int i = 0; i < 3; ++i) rig.estimate({.motion = {-5, 1.0 * i}});
  EXPECT_EQ(copy_of(kept).layers, before.layers);
  EXPECT_GE(kept.candidates_scored(), 70U);
}

TEST(Pictures, MayHaveTheLargestSide) {
  for (const Size size : {Size{kMaxPictureSide, 5}, Size{5, kMaxPictureSide}}) {
    const Motion motion{size.width > 5 ? 3.0 : 0, size.width > 5 ? 0 : 3.0};
    const Field field =
        Rig({size}, {.preset = Preset::fast, .block = Size{4, 5}, .range = 16, .lambda = 1})
            .estimate({.motion = motion});
    EXPECT_GT(share_with(field, pixels(motion.pan_x, motion.pan_y)), 0.8);
  }
}

}  // namespace
}  // namespace mvfield::test
