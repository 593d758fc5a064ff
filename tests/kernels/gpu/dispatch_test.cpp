// The settings that encoders use must not slip onto the kernels that serve everything.
#include <gmock/gmock.h>

#include <set>

#include "tests/kernels/gpu/host_runtime.hpp"
#include "tests/support/cases.hpp"

namespace mvfield::test {
namespace {

using kernels::gpu::Kernel;

void expect_tuned(Case c, std::initializer_list<Kernel> expected) {
  using enum Kernel;
  c.format.size = {80, 64};
  c.format.chroma = Chroma::yuv420;
  c.scene.motion = {2.25, -1.5};
  c.settings.range = 6;
  SCOPED_TRACE(describe(c));
  HostLog log;
  EXPECT_EQ(compare_with_reference(c, on_fibers(wave32_kernels(), Order::ascending, &log)), "");
  std::set<Kernel> launched;
  for (const auto& [kernel, count] : log.launches) launched.insert(kernel);
  for (const Kernel kernel : expected) EXPECT_THAT(launched, testing::Contains(kernel));
  for (const Kernel general :
       {steps_bytes, steps_deep, scan_bytes, scan_deep, joint_bytes, joint_deep}) {
    EXPECT_EQ(launched.count(general), std::ranges::count(expected, general));
  }
}

TEST(GpuDispatch, StepsTakeTheirTunedKernels) {
  using enum Kernel;
  expect_tuned({.hints = 4}, {lean_whole16, lean_sad16});
  expect_tuned({.masked = true}, {lean_whole16, lean_sad16});
  expect_tuned({.settings = {.fades = true}, .scene = {.fade = 0.15}},
               {weigh_bytes, lean_whole16, lean_all16});
  expect_tuned({.settings = {.chroma = true}}, {lean_all16});
  for (const Filter filter : {Filter::hevc, Filter::av1}) {
    expect_tuned({.settings = {.filter = filter}}, {quarter_pixels_bytes, lean_sad16});
  }
  expect_tuned({.settings = {.block = Size{12, 12}}}, {lean_whole16, lean_sad16});
  for (const int depth : {10, 16}) expect_tuned({.format = {.depth = depth}}, {lean_deep_sad16});
  expect_tuned({.joint = true}, {joint_sad16});
}

TEST(GpuDispatch, PartitionsTakeTheirTunedKernels) {
  using enum Kernel;
  Settings settings{.partitions = true};
  expect_tuned({.settings = settings}, {lean_sad16, slim_sad, steps_sad64});
  settings.filter = Filter::hevc;
  expect_tuned({.settings = settings}, {quarter_pixels_bytes, slim_sad, steps_sad64});
  settings.metric = Metric::satd;
  settings.chroma = true;
  // Shapes above 16x16 have so many cells that a kernel of their own would gain little.
  expect_tuned({.format = {.depth = 10}, .settings = settings},
               {quarter_pixels_deep, steps_deep16, slim_deep, steps_deep});
}

TEST(GpuDispatch, ExhaustiveSearchesTakeTheirTunedKernels) {
  using enum Kernel;
  Settings settings{.method = Method::full, .subpel = 1};
  expect_tuned({.settings = settings, .masked = true}, {columns_sad16, scan_sad});
  expect_tuned({.settings = settings, .weighted = true}, {weigh_bytes, columns_sad16});
  expect_tuned({.format = {.depth = 16}, .settings = settings}, {scan_deep_sad});
  settings.block = Size{12, 12};
  expect_tuned({.settings = settings}, {scan_sad});
}

}  // namespace
}  // namespace mvfield::test
