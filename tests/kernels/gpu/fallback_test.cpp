// A GPU that fails with the CPU standing by, as it does under Backend::automatic.
#include "engine/backends.hpp"

#include <gmock/gmock.h>

#include <thread>

#include "kernels/cpu/cpu.hpp"
#include "kernels/gpu/executor.hpp"
#include "mvfield/error.hpp"
#include "tests/kernels/gpu/host_runtime.hpp"

namespace mvfield::test {
namespace {

class Fallback : public testing::Test {
 protected:
  /// The GPU starts well, and fails `calls` calls later.
  Estimator failing_after(int calls, bool for_good = true, int threads = 1) {
    log = {};
    const auto make = [this](const kernels::Setup& setup) {
      auto runtime = std::make_unique<HostRuntime>(wave32_kernels(), Order::ascending, &log);
      return detail::with_fallback(
          kernels::gpu::make_executor(setup, std::move(runtime)),
          make_host_executor(setup, kernels::cpu_kernels(Simd::automatic)));
    };
    Estimator estimator = over(make, {.threads = threads})(c.format, c.settings);
    log.failing_call = log.calls + calls;
    log.stays_failed = for_good;
    return estimator;
  }

  std::string compare_on(const Estimator& estimator, const Outcome& expected) const {
    return compare(c, expected, [&](const Format&, const Settings&) { return estimator; });
  }

  void fail_each_call(bool for_good) {
    const Outcome expected = expected_outcome(c);
    int fallbacks = 0;
    for (int call = 0; call == 0 || log.calls > log.failing_call; ++call) {
      ASSERT_EQ(log.live, 0) << "before call " << call;
      const Estimator estimator = failing_after(call, for_good);
      ASSERT_EQ(compare_on(estimator, expected), "") << "call " << call;
      const bool on_cpu = estimator.backend().backend == Backend::cpu;
      ASSERT_EQ(estimator.backend().warning.empty(), !on_cpu) << "call " << call;
      fallbacks += on_cpu ? 1 : 0;
    }
    EXPECT_GT(fallbacks, 20);
  }

  HostLog log;
  Case c{.format = {.size = {32, 16}},
         .settings = {.preset = Preset::fast, .range = 4},
         .scene = {.motion = {2.5, -1}}};
};

TEST_F(Fallback, AnyCallMayFailWithPinnedPixelsAndABatch) {
  c.memory = Memory::pinned;
  c.pairs = 2;
  fail_each_call(true);
}

TEST_F(Fallback, AnyCallMayFailOnceWithRowsJointFieldsAndScores) {
  c.by_rows = c.joint = true;
  c.scores = 2;
  fail_each_call(false);
}

TEST_F(Fallback, RecycledFramesAreTakenInAfresh) {
  c.warm = true;
  fail_each_call(true);
}

TEST_F(Fallback, BatchesInFlightAreRedoneAndFinishedFieldsKept) {
  const Estimator estimator = failing_after(1 << 30, true, 2);
  const BackendInfo& before = estimator.backend();
  const std::vector<Image> images = images_of(c);
  const Picture pictures[] = {Picture(images[0]), Picture(images[1])};
  const Pair pair{estimator.prepare(pictures[1].view()), estimator.prepare(pictures[0].view())};
  Field fields[] = {estimator.estimate(pair), {}, {}};
  Pending first = estimator.submit({&pair, 1}, {&fields[1], 1});
  Pending second = estimator.submit({&pair, 1}, {&fields[2], 1});
  EXPECT_EQ(estimator.backend().warning, "");

  log.failing_call = 0;
  std::jthread other([&] { first.wait(); });
  second.wait();
  other.join();
  for (const Field& field : fields) {
    EXPECT_TRUE(copy_of(field).layers == expected_outcome(c).pairs[0].layers);
  }
  EXPECT_EQ(fields[1].best().device_matches(), nullptr);
  EXPECT_EQ(before.backend, Backend::cuda);
  EXPECT_EQ(estimator.backend().backend, Backend::cpu);
  EXPECT_EQ(estimator.backend().warning,
            "fibers failed (the device failed, as it was told to), so the CPU took over; the "
            "results are the same");
}

TEST_F(Fallback, PixelsInDeviceMemoryGetTheError) {
  c.memory = Memory::device;
  const Estimator estimator = failing_after(20, false);
  EXPECT_THAT(compare_on(estimator, expected_outcome(c)), testing::HasSubstr("device failed"));
  EXPECT_EQ(estimator.backend().backend, Backend::cuda);
  EXPECT_EQ(compare_on(estimator, expected_outcome(c)), "");
}

}  // namespace
}  // namespace mvfield::test
