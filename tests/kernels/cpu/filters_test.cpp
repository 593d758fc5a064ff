// The kernels that interpolate, against search/rules/samples.hpp.
#include "tests/kernels/cpu/harness.hpp"

namespace mvfield::test {
namespace {

using Filters = Kernels;
INSTANTIATE_TEST_SUITE_P(Cpu, Filters, all_sets(), set_name);

/// A filter reads `before` samples left of and above a block, and `after` on the other sides.
/// rule(source, x, y) is a sample of its output.
template <class Sample, class Rule, class Kernel>
void check_filter(Bench<Sample>& bench, int trial, int before, int after, Rule rule,
                  Kernel kernel) {
  const Plane source =
      bench.plane(grown(kLargest, before + after + 1), kFilterFills[trial / 16 % 4]);
  const Plane<Sample> expected(kLargest,
                               [&](int x, int y) { return rule(source, x + before, y + before); });
  for_each_size(trial, [&](Size size, Corner corner) {
    Size read = grown(size, before + after);
    read.width += before > 0 ? 1 : 0;  // Luma's filters may load a column that no tap uses.
    const Rows from = bench.first.copy(source, read, corner);
    const Rows to = bench.second.blank(size, corner);
    kernel(from.at(before, before), to, size);
    EXPECT_TRUE(same_samples(expected, to, size));
  });
}

TEST_P(Filters, H264) {
  run(kTrials, [](auto& bench, int trial) {
    const int across = trial % 4;
    const int down = trial / 4 % 4;
    check_filter(
        bench, trial, search::kTapsBefore, search::kTapsAfter,
        [&](auto& at, int x, int y) {
          return search::h264_sample(at, x, y, across, down, bench.peak());
        },
        [&](auto from, auto to, Size size) {
          bench.kernels.h264(from, to, size, across, down, bench.peak());
        });
  });
}

/// `block` chooses among the filter's taps.
template <class Sample>
void check_separable(Bench<Sample>& bench, int trial, Filter filter, Size block = kLargest) {
  const search::Rules rules = search::rules_for({kLargest, bench.depth}, {.filter = filter});
  const search::Taps taps =
      search::taps_for(rules, block, search::vector_of(trial % 4, trial / 4 % 4));
  check_filter(
      bench, trial, search::kTapsBefore, search::kTapsAfter,
      [&](auto& at, int x, int y) { return search::separable_sample(at, x, y, taps); },
      [&](auto from, auto to, Size size) { bench.kernels.separable(from, to, size, taps); });
}

TEST_P(Filters, Hevc) {
  run(kTrials, [](auto& bench, int trial) { check_separable(bench, trial, Filter::hevc); });
}

TEST_P(Filters, Av1) {
  run(kTrials, [](auto& bench, int trial) {
    const Size block{bench.random.pick({4, 8, 8}), bench.random.pick({4, 8, 8})};
    check_separable(bench, trial, Filter::av1, block);
  });
}

TEST_P(Filters, Bilinear) {
  run(kTrials / 2, [](auto& bench, int trial) { check_separable(bench, trial, Filter::bilinear); });
}

TEST_P(Filters, Chroma) {
  run(kTrials, [](auto& bench, int trial) {
    const search::ChromaShift shift{0, 0, trial % 16, (trial * 5 + trial / 16 * 3) % 16};
    check_filter(
        bench, trial, 0, 1,
        [&](auto& at, int x, int y) {
          return search::chroma_blend(at(x, y), at(x + 1, y), at(x, y + 1), at(x + 1, y + 1),
                                      shift);
        },
        [&](auto from, auto to, Size size) { bench.kernels.chroma(from, to, size, shift); });
  });
}

TEST_P(Filters, ChromaPair) {
  run(kTrials, []<class Sample>(Bench<Sample>& bench, int trial) {
    const search::ChromaShift shift{0, 0, trial % 16, (trial * 5 + trial / 16 * 3) % 16};
    const Size size{4 * bench.random.between(1, 8), bench.random.between(1, 64)};
    const Size read = grown(size, 1);
    const Plane<Sample> planes[] = {bench.plane(read, kFilterFills[trial / 16 % 4]),
                                    bench.plane(read, kFilterFills[trial / 4 % 4])};
    const int strip = cpu::chroma_strip_width<Sample>(size.width);
    const Size both{2 * size.width, size.height};
    const Plane<Sample> expected(both, [&](int column, int y) {
      const Plane<Sample>& at = planes[column / strip % 2];
      const int x = column / strip / 2 * strip + column % strip;
      return search::chroma_blend(at(x, y), at(x + 1, y), at(x, y + 1), at(x + 1, y + 1), shift);
    });
    const auto corner = static_cast<Corner>(trial % 2);
    const Rows to = bench.output.blank(both, corner);
    bench.kernels.chroma_pair(bench.first.copy(planes[0], read, corner),
                              bench.second.copy(planes[1], read, corner), to, size, shift);
    EXPECT_TRUE(same_samples(expected, to, both));
  });
}

TEST_P(Filters, HalfPlanes) {
  run(12, []<class Sample>(Bench<Sample>& bench, int trial) {
    const Plane source = bench.plane({cpu::kHalfTile.width + 2 * cpu::kHalfMargin.width,
                                      cpu::kHalfTile.height + 2 * cpu::kHalfMargin.height},
                                     static_cast<Fill>(trial % 6));
    const Plane<Sample> expected(
        {cpu::kHalfTile.width, 4 * cpu::kHalfTile.height}, [&](int x, int y) {
          const int plane = y / cpu::kHalfTile.height;
          return search::h264_half_sample(source, x + cpu::kHalfMargin.width,
                                          y % cpu::kHalfTile.height + cpu::kHalfMargin.height,
                                          plane % 2, plane / 2, bench.peak());
        });
    for (const Corner corner : kCorners) {
      const Rows from = bench.first.copy(source, source.size, corner);
      const Rows to = bench.output.blank(expected.size, corner);
      bench.kernels.half_planes(from.at(cpu::kHalfMargin.width, cpu::kHalfMargin.height), to,
                                cpu::kHalfTile.height * to.stride, bench.peak());
      EXPECT_TRUE(same_samples(expected, to, expected.size)) << "trial " << trial;
    }
  });
}

}  // namespace
}  // namespace mvfield::test
