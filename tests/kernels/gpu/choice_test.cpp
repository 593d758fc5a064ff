// Which back end runs, among made-up GPUs.
#include <gmock/gmock.h>

#include "engine/backends.hpp"
#include "mvfield/error.hpp"
#include "tests/kernels/gpu/host_runtime.hpp"

namespace mvfield::test {
namespace {

using kernels::gpu::Gpu;
using testing::HasSubstr;
using testing::ThrowsMessage;

const Gpu kStrong{{Backend::cuda, 0, true, "Strong"}, 132, 1980};
const Gpu kWeak{{Backend::cuda, 0, true, "Weak"}, 1, 100};
const Gpu kAbsent{{.backend = Backend::cuda, .problem = "there is no driver"}};

class BackendChoice : public testing::Test {
 protected:
  static inline Gpu gpu;
  static inline bool asked;
  static inline bool starts;
  static inline HostLog log;

  BackendChoice() {
    asked = false;
    starts = true;
    log = {};
  }

  /// For 1080p at the default settings.
  static BackendInfo choose(const Gpu& present, Execution execution,
                            const std::function<void(kernels::Executor&)>& use = {}) {
    const auto gpus = [] { return asked = true, std::vector{gpu}; };
    const auto open = [](const Gpu&) -> std::unique_ptr<kernels::gpu::Runtime> {
      if (!starts) throw BackendError("out of memory");
      return std::make_unique<HostRuntime>(wave32_kernels(), Order::ascending, &log);
    };
    const kernels::gpu::Vendor vendor{Backend::cuda, gpus, open};
    gpu = present;
    execution.threads = 1;
    const Format format{.size = {1920, 1080}};
    const kernels::Setup setup{format, execution, search::make_plan(format, resolved({}))};
    const detail::ChosenBackend chosen = detail::choose_backend(setup, {&vendor, 1});
    if (use) use(*chosen.executor);
    return {.backend = chosen.executor->info().backend,
            .reason = chosen.reason,
            .warning = chosen.warning};
  }

  static bool outlives_its_gpu(const Execution& execution) {
    const auto fail = [](kernels::Executor& executor) {
      log.failing_call = log.calls;
      executor.allocate(16, Memory::pinned);
    };
    return choose(kStrong, execution, fail).backend == Backend::cpu;
  }
};

TEST_F(BackendChoice, AShortJobDoesNotEvenLoadADriver) {
  const BackendInfo info = choose(kStrong, {.expected_pairs = 10});
  EXPECT_EQ(info.backend, Backend::cpu);
  EXPECT_THAT(info.reason, HasSubstr("before a GPU could start"));
  EXPECT_FALSE(asked);
}

TEST_F(BackendChoice, ALongJobGoesToAStrongGpu) {
  EXPECT_EQ(choose(kStrong, {.expected_pairs = 100000}).backend, Backend::cuda);
  EXPECT_THAT(choose(kStrong, {}).reason, HasSubstr("times as fast"));
}

TEST_F(BackendChoice, AWeakGpuLosesToTheCpu) {
  const BackendInfo info = choose(kWeak, {});
  EXPECT_EQ(info.backend, Backend::cpu);
  EXPECT_THAT(info.reason, HasSubstr("Weak"));
}

TEST_F(BackendChoice, AutoMovesOnFromAGpuThatIsAbsentOrDoesNotStart) {
  EXPECT_EQ(choose(kAbsent, {}).reason, "there is no GPU");
  starts = false;
  const BackendInfo info = choose(kStrong, {});
  EXPECT_EQ(info.backend, Backend::cpu);
  EXPECT_THAT(info.warning, HasSubstr("Strong failed (out of memory)"));
}

TEST_F(BackendChoice, OnlyAutoHasTheCpuStandBy) {
  EXPECT_TRUE(outlives_its_gpu({}));
  EXPECT_THROW(outlives_its_gpu({.backend = Backend::cuda}), BackendError);
}

TEST_F(BackendChoice, ANamedBackEndRunsOrFails) {
  const auto failing = [](const Gpu& present, int device) {
    return [=] { choose(present, {.backend = Backend::cuda, .device = device}); };
  };
  EXPECT_EQ(choose(kWeak, {.backend = Backend::cuda, .expected_pairs = 1}).backend, Backend::cuda);
  EXPECT_THAT(failing(kAbsent, 0), ThrowsMessage<BackendError>(HasSubstr("there is no driver")));
  EXPECT_THAT(failing(kStrong, 3), ThrowsMessage<BackendError>(HasSubstr("no cuda device 3")));
  starts = false;
  EXPECT_THAT(failing(kStrong, 0), ThrowsMessage<BackendError>(HasSubstr("out of memory")));
}

}  // namespace
}  // namespace mvfield::test
