// A program of its own, because it replaces operator new and counts the process's threads.
#include <fstream>

#include "tests/support/heap.hpp"
#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

int threads_of_this_process() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("Threads:")) return std::stoi(line.substr(8));
  }
  return 0;
}

TEST(Resources, OneThreadMeansTheCallersAlone) {
  if (threads_of_this_process() != 1) GTEST_SKIP() << "the process has other threads, or no /proc";
  for (std::uint64_t seed = 0; seed < 20; ++seed) run(random_case(seed), on(kOneThread));
  EXPECT_EQ(threads_of_this_process(), 1);
  Rig rig({{640, 360}}, {}, {.backend = Backend::cpu, .threads = 2});
  rig.estimate(Scene{});
  EXPECT_GT(threads_of_this_process(), 1);
}

/// The allocations of a stream's later frames, which move differently from the first ones.
std::uint64_t allocations_once_warm(const Format& format, const Settings& settings) {
  const Estimator estimator(format, settings, kOneThread);
  std::vector<Picture> pictures;
  for (const int frame : {0, 1, 2, 3, 9, 9, 4}) {
    pictures.emplace_back(render(format, {.motion = {1.5, 1, 1.01}, .noise = 2}, frame));
  }
  const Hint hint{{0, 0, 99, 99}, {4, 4}};
  const Candidate candidate{{3, 3, 16, 16}, {1, 2}};
  std::uint64_t before = 0;
  Frame previous = estimator.prepare(pictures[0].view());
  for (std::size_t i = 1; i < pictures.size(); ++i) {
    if (i == 3) before = allocations;
    const Frame frame = estimator.prepare(pictures[i].view());
    const Field field = estimator.estimate({frame, previous, {}, {&hint, 1}});
    if (!settings.partitions) estimator.refine_jointly({frame, previous, field, previous, field});
    Match match;
    estimator.score(frame, previous, {&candidate, 1}, {&match, 1});
    previous = frame;
  }
  return allocations - before;
}

TEST(Resources, AWarmEstimatorAllocatesNothing) {
  const Size size{200, 120};
  for (const Preset preset : {Preset::fast, Preset::balanced, Preset::best, Preset::smooth}) {
    EXPECT_EQ(allocations_once_warm({size}, {.preset = preset}), 0U) << int(preset);
  }
  EXPECT_EQ(allocations_once_warm({size}, {.method = Method::full, .range = 8, .candidates = 2}),
            0U);
  EXPECT_EQ(allocations_once_warm({size}, {.method = Method::full, .range = 4, .partitions = true}),
            0U);
  EXPECT_EQ(
      allocations_once_warm(Format::p010(size),
                            {.chroma = true, .fades = true, .intra = true, .consistency = true}),
      0U);
  EXPECT_GT(allocations, 0U);
}

}  // namespace
}  // namespace mvfield::test
