// What the pipeline promises besides the bits: its economy, its order and its failures.
#include <gtest/gtest.h>

#include "kernels/gpu/executor.hpp"
#include "mvfield/error.hpp"
#include "tests/kernels/gpu/host_runtime.hpp"

namespace mvfield::test {
namespace {

using kernels::gpu::Kernel;

constexpr Format kFormat{.size = {80, 48}};
constexpr std::size_t kFrameBytes = std::size_t{80} * 48;

std::vector<Picture> footage(int frames) {
  std::vector<Picture> pictures;
  pictures.reserve(frames);
  for (int i = 0; i < frames; ++i) pictures.emplace_back(render(kFormat, {.motion = {2.5, -1}}, i));
  return pictures;
}

std::vector<Field> search_all(const Estimator& estimator, const std::vector<Picture>& pictures,
                              std::span<const Rect> regions = {}) {
  std::vector<Pair> pairs;
  Frame before = estimator.prepare(pictures.front().view());
  for (std::size_t i = 1; i < pictures.size(); ++i) {
    pairs.push_back({estimator.prepare(pictures[i].view()), before,
                     regions.empty() ? Rect{} : regions[i % regions.size()]});
    before = pairs.back().frame;
  }
  std::vector<Field> fields(pairs.size());
  estimator.estimate(pairs, fields);
  return fields;
}

Estimator reference(const Settings& settings = {}) {
  return Estimator(kFormat, settings, {.backend = Backend::reference, .threads = 1});
}

void expect_equal(const std::vector<Field>& found, const std::vector<Field>& expected) {
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    EXPECT_TRUE(std::ranges::equal(found[i].matches(), expected[i].matches())) << "pair " << i;
  }
}

TEST(GpuPipeline, ABatchTakesAsManyLaunchesAsOnePair) {
  HostLog one;
  HostLog many;
  search_all(on_fibers(wave32_kernels(), Order::ascending, &one)(kFormat, {}), footage(2));
  search_all(on_fibers(wave32_kernels(), Order::ascending, &many)(kFormat, {}), footage(7));
  EXPECT_EQ(many.launches, one.launches);
}

TEST(GpuPipeline, AFrameIsUploadedAndPreparedOnce) {
  HostLog log;
  const Estimator estimator = on_fibers(wave32_kernels(), Order::ascending, &log)(kFormat, {});
  const std::vector<Picture> pictures = footage(2);
  const Pair pair{estimator.prepare(pictures[1].view()), estimator.prepare(pictures[0].view())};
  EXPECT_EQ(log.copied_bytes, 2 * kFrameBytes);
  estimator.estimate(pair);
  estimator.estimate({pair.reference, pair.frame});
  EXPECT_LT(log.copied_bytes, 3 * kFrameBytes);
  EXPECT_EQ(log.launches[Kernel::import_bytes], 1);
}

TEST(GpuPipeline, ASteadyStreamAllocatesNothing) {
  HostLog log;
  const Estimator estimator = on_fibers(wave32_kernels(), Order::ascending, &log)(kFormat, {});
  const std::vector<Picture> pictures = footage(5);
  search_all(estimator, pictures);
  const int allocations = log.allocations;
  search_all(estimator, pictures);
  EXPECT_EQ(log.allocations, allocations);
}

TEST(GpuPipeline, ALargeBatchMayMixRegions) {
  const Settings settings{.preset = Preset::fast, .range = 8};
  const std::vector<Picture> pictures = footage(70);
  const Rect regions[] = {{0, 0, 80, 16}, {}, {40, 20, 9, 9}};
  const Estimator estimator = on_fibers(wave32_kernels(), Order::descending)(kFormat, settings);
  expect_equal(search_all(estimator, pictures, regions),
               search_all(reference(settings), pictures, regions));
}

TEST(GpuPipeline, PinnedPixelsAreNotReadAfterTheirFrameIsGone) {
  HostRuntime* runtime = nullptr;
  const auto make = [&](const kernels::Setup& setup) {
    auto owned = std::make_unique<HostRuntime>(wave32_kernels(), Order::ascending);
    runtime = owned.get();
    return kernels::gpu::make_executor(setup, std::move(owned));
  };
  const Estimator estimator = over(make, {.threads = 1})(kFormat, {});
  Picture picture = footage(1).front();
  Frame frame = estimator.prepare(picture.copy_to(estimator, Memory::pinned));
  EXPECT_FALSE(runtime->idle());
  frame = {};
  EXPECT_TRUE(runtime->idle());
}

TEST(GpuPipeline, WorkLiesBetweenWhatIsOnTheCallersStream) {
  int name = 0;
  auto* const stream = reinterpret_cast<kernels::gpu::Stream>(&name);
  HostRuntime* runtime = nullptr;
  const auto make = [&](const kernels::Setup& setup) {
    auto owned = std::make_unique<HostRuntime>(wave32_kernels(), Order::ascending);
    runtime = owned.get();
    return kernels::gpu::make_executor(setup, std::move(owned));
  };
  const Estimator estimator = over(
      make, {.backend = Backend::cuda, .threads = 1, .stream = stream, .fields_on_device = true})(
      kFormat, {});
  const std::vector<Picture> pictures = footage(2);
  for (const Memory memory : {Memory::device, Memory::pinned}) {
    const Buffer pixels = estimator.allocate(2 * kFrameBytes, memory);
    std::vector<Match> found(estimator.grid().count());
    const auto arrive = [&](int i) {
      std::byte* place = pixels.data() + i * kFrameBytes;
      runtime->copy(place, {pictures[i].view().planes[0].data, kFrameBytes}, stream);
      return estimator.prepare({.planes = {{{place, kFormat.size.width}}}, .memory = memory});
    };
    const Pair pair{arrive(1), arrive(0)};
    Field field;
    const Pending pending = estimator.submit({&pair, 1}, {&field, 1});
    runtime->copy(found.data(), {field.best().device_matches(), found.size() * sizeof(Match)},
                  stream);
    runtime->wait(stream);
    EXPECT_TRUE(std::ranges::equal(found, search_all(reference(), pictures).front().matches()));
  }
}

TEST(GpuPipeline, AnyCallMayFailWithoutALeakOrAWrongField) {
  const Settings settings{.preset = Preset::fast, .range = 8};
  const std::vector<Picture> pictures = footage(2);
  const std::vector<Field> expected = search_all(reference(settings), pictures);
  for (int call = 0;; ++call) {
    HostLog log{.failing_call = call};
    std::optional<Estimator> estimator;
    const auto search = [&] {
      if (!estimator)
        estimator = on_fibers(wave32_kernels(), Order::ascending, &log)(kFormat, settings);
      expect_equal(search_all(*estimator, pictures), expected);
    };
    try {
      search();
    } catch (const BackendError&) {
      search();
    }
    estimator.reset();
    ASSERT_EQ(log.live, 0) << "after call " << call << " failed";
    if (log.calls <= call) break;
  }
}

}  // namespace
}  // namespace mvfield::test
