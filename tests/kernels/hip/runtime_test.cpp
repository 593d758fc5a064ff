// The host code, from the public API down to a double of the HIP runtime.
#include <gmock/gmock.h>

#include "kernels/hip/hip.hpp"
#include "kernels/hip/targets.hpp"
#include "mvfield/mvfield.hpp"
#include "tests/kernels/hip/fake_runtime.hpp"
#include "tests/kernels/hip/modelled_kernels.hpp"

namespace mvfield::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr Execution kHip{.backend = Backend::hip, .threads = 1};

class HipRuntime : public testing::Test {
 protected:
  HipRuntime() { install({MVFIELD_FIRST_TARGET ":sramecc+:xnack-"}); }
  void TearDown() override { expect_tidy(); }

  /// The last is the one that works.
  void install(const std::vector<std::string>& targets) {
    const int wave = !targets.empty() && targets.back().starts_with("gfx9") ? 64 : 32;
    worker.emplace(modelled_kernels(wave), Order::ascending);
    hip = {targets, &*worker, static_cast<int>(targets.size()) - 1, wave};
  }

  void expect_tidy() const {
    EXPECT_THAT(hip.misuses, IsEmpty());
    EXPECT_THAT(hip.live, IsEmpty());
  }

  static Device first_device() { return kernels::hip::vendor().gpus().front().device; }

  FakeHip& hip = fake_hip();
  std::optional<HostRuntime> worker;
  Case small{.format = {.size = {20, 16}},
             .settings = {.method = Method::full, .range = 2, .subpel = 1},
             .scene = {.motion = {1, -1}},
             .layout = {Stride::odd}};
};

TEST_F(HipRuntime, EveryTargetEqualsTheReference) {
  std::uint64_t seed = 0;
  for (const kernels::hip::CodeObject& code : kernels::hip::code_objects()) {
    const std::span members = kernels::hip::members_of_generic_targets();
    const auto member = std::ranges::find(members, code.target, &kernels::hip::Member::generic);
    const std::string target(member != members.end() ? member->target : code.target);
    install({target});
    for (const Memory memory : {Memory::host, Memory::pinned, Memory::device}) {
      Case c = random_case(seed++, {.max_side = 100, .milliseconds = 10});
      c.memory = memory;
      c.layout = {Stride::odd};
      c.by_rows = false;
      EXPECT_EQ(compare_with_reference(c, on(kHip)), "") << target;
    }
    expect_tidy();
  }
}

TEST_F(HipRuntime, GenericCodeBearsTheNameOfTheGpuOnlyForAnOldRuntime) {
  const kernels::hip::CodeObject* code = kernels::hip::code_object_for("gfx1103");
  if (code == nullptr || code->target != "gfx11-generic") GTEST_SKIP() << "needs gfx11-generic";
  const auto header_for = [&](int release) {
    install({"gfx1103"});
    hip.release = release;
    EXPECT_EQ(compare_with_reference(small, on(kHip)), "");
    return std::pair<int, unsigned>(hip.loaded.e_ident[EI_ABIVERSION], hip.loaded.e_flags);
  };
  EXPECT_EQ(header_for(60'443'484), std::pair(4, 0x1000054U));
  EXPECT_EQ(header_for(60'342'134), std::pair(3, 0x44U));
}

TEST_F(HipRuntime, DescribesADevice) {
  const kernels::gpu::Gpu gpu = kernels::hip::vendor().gpus().front();
  EXPECT_TRUE(gpu.device.available);
  EXPECT_EQ(gpu.device.name, "Fake");
  EXPECT_EQ(gpu.device.instructions, MVFIELD_FIRST_TARGET);
  EXPECT_EQ(gpu.units, 104);
  EXPECT_EQ(gpu.megahertz, 1700);
}

TEST_F(HipRuntime, SaysWhyItCannotRunAndAutoMovesOn) {
  const auto expect_problem = [&](const std::string& words) {
    EXPECT_THAT(devices().back().problem, HasSubstr(words));
    EXPECT_THAT([&] { on(kHip)(small.format, {}); }, ThrowsMessage<BackendError>(HasSubstr(words)));
    EXPECT_NE(Estimator({.size = {1920, 1080}}, {}).backend().backend, Backend::hip);
  };
  install({});
  expect_problem("finds no GPU");
  install({"gfx803"});
  expect_problem("no code for gfx803; build with -DMVFIELD_HIP_ARCHITECTURES=gfx803");
  hip.failing_call = hip.calls;
  EXPECT_THAT(first_device().problem, HasSubstr("does not start: it was told to fail"));
}

TEST_F(HipRuntime, UsesTheNamedDeviceAndRestoresTheCallers) {
  install({"gfx803", MVFIELD_FIRST_TARGET});
  EXPECT_EQ(compare_with_reference(small, on({.backend = Backend::hip, .threads = 1, .device = 1})),
            "");
  EXPECT_EQ(hip.selected, 0);
}

TEST_F(HipRuntime, WorksOnTheCallersStreamAndLeavesFieldsOnTheDevice) {
  const kernels::gpu::Vendor vendor = kernels::hip::vendor();
  const auto caller = vendor.open(vendor.gpus().front());
  kernels::gpu::Stream stream = caller->make_stream(false);
  {
    const Estimator estimator(
        small.format, small.settings,
        {.backend = Backend::hip, .stream = stream, .fields_on_device = true});
    const std::vector<Image> images = images_of(small);
    Picture pictures[] = {Picture(images[0]), Picture(images[1])};
    const Pair pair{estimator.prepare(pictures[1].copy_to(estimator, Memory::device)),
                    estimator.prepare(pictures[0].copy_to(estimator, Memory::device))};
    Field field;
    const Pending pending = estimator.submit({&pair, 1}, {&field, 1});
    std::vector<Match> found(estimator.grid().count());
    caller->copy(found.data(), {field.best().device_matches(), found.size() * sizeof(Match)},
                 stream);
    caller->wait(stream);
    EXPECT_TRUE(std::ranges::equal(found, expected_outcome(small).pairs[0].layers[0], {}, {},
                                   &Block::match));
  }
  caller->destroy(stream);
}

TEST_F(HipRuntime, SaysWhenItIsOutOfMemoryAndCarriesOn) {
  Estimator estimator(small.format, small.settings, kHip);
  EXPECT_THAT([&] { estimator.allocate(hip.most_bytes + 1, Memory::device); },
              ThrowsMessage<BackendError>(HasSubstr("out of memory; keep fewer frames")));
  EXPECT_EQ(
      compare_with_reference(small, [&](const Format&, const Settings&) { return estimator; }), "");
}

TEST_F(HipRuntime, AnyCallMayFailWithoutALeakOrAWrongField) {
  small.memory = Memory::pinned;
  const Outcome expected = expected_outcome(small);
  std::set<std::string> failed;
  for (int call = 0; call == 0 || !hip.failed.empty(); ++call) {
    install({"gfx803", MVFIELD_FIRST_TARGET});
    hip.failing_call = call;
    const std::string problem =
        compare(small, expected, on({.backend = Backend::hip, .threads = 1, .device = 1}));
    ASSERT_THAT(problem, testing::AnyOf("", HasSubstr("threw: hip c"))) << hip.failed;
    ASSERT_THAT(hip.live, IsEmpty()) << hip.failed;
    ASSERT_THAT(hip.misuses, IsEmpty()) << hip.failed;
    failed.insert(hip.failed);
  }
#define MVFIELD_HIP_FUNCTION(name, ...) \
  EXPECT_TRUE(failed.contains(#name) || std::string_view(#name) == "hipGetErrorString") << #name;
#include "kernels/hip/functions.inc"
#undef MVFIELD_HIP_FUNCTION
}

}  // namespace
}  // namespace mvfield::test
