// Times each pixel kernel of the CPU back end, the portable one and then the AVX2 one.
//
//   kernel-benchmarks --benchmark_filter='^sad/8-bit'
//
// A name is kernel/depth/size/table. An item is a sample that is written or compared. The samples
// are noise, in planes that stay in the cache.
#include <benchmark/benchmark.h>

#include <bit>
#include <random>
#include <string>
#include <vector>

#include "kernels/cpu/avx2/avx2.hpp"
#include "search/plan.hpp"

namespace mvfield::kernels::cpu {
namespace {

constexpr Size kBlocks[] = {{4, 4}, {8, 8}, {16, 16}, {32, 32}, {64, 64}};

template <class Sample>
class Noise {
 public:
  Noise(int peak, unsigned seed) : samples_(std::size_t{kStride} * (kMaxBlockSide + 2 * kMargin)) {
    std::minstd_rand random(seed);
    for (Sample& sample : samples_) sample = static_cast<Sample>(random() % (peak + 1));
  }

  Rows<Sample> rows() { return Rows<Sample>{samples_.data(), kStride}.at(kMargin, kMargin); }

 private:
  static constexpr int kStride = 192;
  static constexpr int kMargin = 16;

  std::vector<Sample> samples_;
};

/// The arguments of a kernel.
template <class Sample>
struct Operands {
  const PixelKernels<Sample>& kernels;
  Size size;
  int peak;
  Rows<const Sample> block;
  Rows<const Sample> match;  ///< Not aligned, as few candidates are.
  Rows<const std::uint8_t> mask;
  Rows<Sample> to;
};

template <class Sample, class Call>
void measure(benchmark::State& state, Simd simd, int depth, Size size, int positions, Call call) {
  const int peak = (1 << depth) - 1;
  Noise<Sample> block(peak, 1);
  Noise<Sample> match(peak, 2);
  Noise<Sample> to(peak, 3);
  Noise<std::uint8_t> mask(1, 4);
  const Operands<Sample> operands{
      kernel_table(simd).of<Sample>(), size,        peak,     block.rows(),
      match.rows().at(3, 0),           mask.rows(), to.rows()};
  for ([[maybe_unused]] const auto turn : state) call(operands);
  state.SetItemsProcessed(state.iterations() * size.width * size.height * positions);
}

/// Registers call(operands), which covers `size` at a number of positions.
template <class Call>
void add(const std::string& kernel, Size size, int positions, Call call) {
  for (const int depth : {8, 10}) {
    const auto run = depth == 8 ? measure<std::uint8_t, Call> : measure<std::uint16_t, Call>;
    const std::string name = kernel + "/" + std::to_string(depth) + "-bit/" +
                             std::to_string(size.width) + "x" + std::to_string(size.height);
    for (const Simd simd : {Simd::portable, Simd::avx2}) {
      if (simd == Simd::avx2 && !avx2::is_supported()) continue;
      const std::string full_name = name + (simd == Simd::avx2 ? "/avx2" : "/portable");
      benchmark::RegisterBenchmark(full_name.c_str(), run, simd, depth, size, positions, call);
    }
  }
}

template <class Call>
void add_blocks(const std::string& kernel, Call call, int positions = 1) {
  for (const Size size : kBlocks) add(kernel, size, positions, call);
}

int depth_of(int peak) { return std::popcount(static_cast<unsigned>(peak)); }

void add_metrics() {
  const auto add_metric = [](const std::string& name, Metric metric) {
    add_blocks(name, [metric](const auto& o) {
      benchmark::DoNotOptimize(
          o.kernels.distortion[static_cast<int>(metric)](o.block, o.match, o.size));
    });
  };
  add_metric("sad", Metric::sad);
  add_metric("ssd", Metric::ssd);
  add_metric("satd", Metric::satd);

  constexpr int kPositions = 8 * kSlide;
  const auto slide = [](const auto& o) {
    std::uint32_t sums[kPositions];
    o.kernels.sliding_sad(o.block, o.match, o.size, kPositions, sums);
  };
  add_blocks("sliding_sad", slide, kPositions);
  add("scout", {search::kThumbnailSide, search::kThumbnailSide},
      search::kScoutSide * search::kScoutSide, [](const auto& o) {
        benchmark::DoNotOptimize(o.kernels.scout(o.block, o.match, depth_of(o.peak) - 8));
      });
}

void add_filters() {
  add_blocks("h264_half",
             [](const auto& o) { o.kernels.h264(o.match, o.to, o.size, 2, 0, o.peak); });
  add_blocks("h264_quarter",
             [](const auto& o) { o.kernels.h264(o.match, o.to, o.size, 1, 2, o.peak); });
  add_blocks("separable", []<class Sample>(const Operands<Sample>& o) {
    static const search::Rules rules =
        search::rules_for({o.size, depth_of(o.peak)}, {.filter = Filter::hevc});
    o.kernels.separable(o.match, o.to, o.size, search::taps_for(rules, o.size, {1, 2}));
  });
  add_blocks("chroma", [](const auto& o) {
    o.kernels.chroma(o.match, o.to, o.size, {0, 0, 6, 10});
  });
  add("half_planes", kHalfTile, 4, [](const auto& o) {
    o.kernels.half_planes(o.match, o.to, kHalfTile.height * o.to.stride, o.peak);
  });
}

void add_blends() {
  add_blocks("average", [](const auto& o) { o.kernels.average(o.block, o.match, o.to, o.size); });
  add_blocks("weigh", [](const auto& o) {
    o.kernels.weigh(o.match, o.to, o.size, {60, 3}, o.peak);
  });
  add_blocks("hide", [](const auto& o) { o.kernels.hide(o.match, o.block, o.mask, o.to, o.size); });
  // The planes' rows follow each other in memory, so a few of them stand for a row of 1080p.
  add("halve", {960, 1}, 1,
      [](const auto& o) { o.kernels.halve(o.block[0], o.block[32], o.to[0], o.size.width); });
}

}  // namespace
}  // namespace mvfield::kernels::cpu

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  mvfield::kernels::cpu::add_metrics();
  mvfield::kernels::cpu::add_filters();
  mvfield::kernels::cpu::add_blends();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
