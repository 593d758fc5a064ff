// The CUDA back end on a real device.
#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "kernels/cuda/cuda.hpp"
#include "mvfield/error.hpp"
#include "tests/kernels/gpu/picture_cases.hpp"
#include "tests/kernels/gpu/shortcut_cases.hpp"
#include "tests/support/blend_cases.hpp"
#include "tests/support/filtering.hpp"
#include "tests/support/parity.hpp"

namespace mvfield::test {
namespace {

constexpr Execution kCuda{.backend = Backend::cuda};

class Cuda : public testing::Test {
 protected:
  void SetUp() override {
    const Device device = kernels::cuda::vendor().gpus().front().device;
    if (!device.available) GTEST_SKIP() << device.problem;
  }
};

void on_threads(unsigned count, const std::function<void()>& work) {
  std::vector<std::jthread> threads(count);
  for (std::jthread& thread : threads) thread = std::jthread(work);
}

/// The reference takes most of the time, so the cases are spread over the cores.
void sweep(int count, const std::function<Case(std::uint64_t)>& make_case) {
  const Seeds seeds = sweep_seeds(count);
  std::atomic<std::uint64_t> next = seeds.first;
  on_threads(std::max(std::thread::hardware_concurrency(), 1U), [&] {
    for (std::uint64_t seed = next++; seed < seeds.end; seed = next++) {
      ASSERT_EQ(compare_with_reference(make_case(seed), on(kCuda)), "");
    }
  });
}

Case moving_scene(const Settings& settings) {
  return {
      .format = {.size = {416, 248}},
      .settings = settings,
      .scene = {.motion = {5.25, -3.5, 1.01}, .sprites = {{{90, 60, 80, 70}, -9, 4}}, .noise = 2},
      .pairs = 3};
}

TEST_F(Cuda, EqualsTheReferenceOnRandomCases) {
  sweep(1000, [](std::uint64_t seed) { return random_case(seed); });
}

TEST_F(Cuda, WorksOnPicturesAsTheHostDoes) {
  const Seeds seeds = sweep_seeds(200);
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    expect_the_hosts_picture_work(random_case(seed), on(kCuda));
  }
}

TEST_F(Cuda, BlendsAsTheReferenceDoes) {
  sweep_blends(on(kCuda)({{16, 16}}, {}), Memory::device, 200, 200);
  expect_the_references_filter(kCuda);
}

// Small enough for compute-sanitizer's racecheck.
TEST_F(Cuda, EqualsTheReferenceOnTinyCases) {
  sweep(300, [](std::uint64_t seed) {
    Case c = random_case(~seed, {.max_side = 48, .milliseconds = 2});
    c.settings.range = std::min(resolved(c.settings).range.value_or(0),
                                c.settings.method == Method::full ? 2 : 12);
    return c;
  });
}

TEST_F(Cuda, EqualsTheReferenceOnEveryShortcut) {
  sweep(280, [](std::uint64_t seed) {
    const auto shortcut = static_cast<Shortcut>(seed % kShortcuts);
    return shortcut_case(shortcut, seed, shortcut == Shortcut::trees ? 2 : 10);
  });
}

TEST_F(Cuda, Repeats200Times) {
  for (const Settings& settings :
       {Settings{}, Settings{.method = Method::full, .range = 8, .subpel = 1, .partitions = true},
        Settings{.method = Method::full, .range = 8, .subpel = 1},
        Settings{.method = Method::full, .range = 8, .subpel = 1, .metric = Metric::ssd}}) {
    const Case c = moving_scene(settings);
    const Outcome expected = expected_outcome(c);
    const std::vector<Image> images = images_of(c);
    const Picture pictures[] = {Picture(images[0]), Picture(images[1])};
    const Estimator estimator(c.format, c.settings, kCuda);
    for (int run = 0; run < 200; ++run) {
      const Field field = estimator.estimate(
          {estimator.prepare(pictures[1].view()), estimator.prepare(pictures[0].view())});
      ASSERT_TRUE(copy_of(field).layers == expected.pairs[0].layers) << "run " << run;
    }
  }
}

TEST_F(Cuda, ThreadsMayHaveAnEstimatorEachOrShareOne) {
  const Case c = moving_scene({});
  const Outcome expected = expected_outcome(c);
  Estimator shared(c.format, c.settings, kCuda);
  const EstimatorMaker sharing = [&](const Format&, const Settings&) { return shared; };
  for (const EstimatorMaker& make : {on(kCuda), sharing}) {
    on_threads(2, [&] {
      for (int run = 0; run < 10; ++run) ASSERT_EQ(compare(c, expected, make), "");
    });
  }
}

TEST_F(Cuda, WorksBetweenTheCallersOwnCopies) {
  const kernels::gpu::Vendor vendor = kernels::cuda::vendor();
  const auto runtime = vendor.open(vendor.gpus().front());
  auto* const stream = runtime->make_stream(false);
  const Case c = moving_scene({});
  const std::vector<Image> images = images_of(c);
  const Estimator estimator(c.format, c.settings,
                            {.backend = Backend::cuda, .stream = stream, .fields_on_device = true});
  const auto [width, height] = c.format.size;
  const auto bytes = static_cast<std::size_t>(width) * height;
  const Buffer pixels = estimator.allocate(2 * bytes, Memory::device);
  const auto arrive = [&, stride = width](int i) {
    std::byte* place = pixels.data() + i * bytes;
    runtime->copy(place, {Picture(images[i]).view().planes[0].data, bytes}, stream);
    return estimator.prepare({.planes = {{{place, stride}}}, .memory = Memory::device});
  };
  const Pair pair{arrive(1), arrive(0)};
  Field field;
  const Pending pending = estimator.submit({&pair, 1}, {&field, 1});
  std::vector<Match> found(estimator.grid().count());
  runtime->copy(found.data(), {field.best().device_matches(), found.size() * sizeof(Match)},
                stream);
  runtime->wait(stream);
  runtime->destroy(stream);
  EXPECT_TRUE(
      std::ranges::equal(found, expected_outcome(c).pairs[0].layers[0], {}, {}, &Block::match));
}

TEST_F(Cuda, SaysWhenItIsOutOfMemoryAndCarriesOn) {
  const Case c = moving_scene({});
  Estimator estimator(c.format, c.settings, kCuda);
  try {
    estimator.allocate(std::size_t{1} << 44, Memory::device);
    FAIL() << "16 TB were allocated";
  } catch (const BackendError& error) {
    EXPECT_NE(std::string(error.what()).find("out of memory"), std::string::npos) << error.what();
  }
  EXPECT_EQ(compare_with_reference(c, [&](const Format&, const Settings&) { return estimator; }),
            "");
}

}  // namespace
}  // namespace mvfield::test
