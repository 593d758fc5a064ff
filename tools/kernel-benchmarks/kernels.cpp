// Times each kernel of the CPU back end, on each instruction set that this processor has.
//
//   kernel-benchmarks --benchmark_filter='^sad/8-bit'
//
// A name is kernel/depth/size/set. An item is a sample that is written or compared. The samples are
// noise, in planes that stay in the cache. `ceiling%` is the kernel's speed, as a share of what it
// would be if it ran nothing but the instruction in its label, as few times as its arithmetic
// needs.
#include <benchmark/benchmark.h>

#include <bit>
#include <ctime>
#include <random>
#include <string>
#include <vector>

#include "kernels/cpu/tuned.hpp"
#include "search/plan/plan.hpp"
#include "tools/kernel-benchmarks/ceilings.hpp"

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
  const TunedKernels<Sample>& tuned;
  Size size;
  int peak;
  Rows<const Sample> block;
  Rows<const Sample> match;  ///< Not aligned, as few candidates are.
  Rows<const std::uint8_t> mask;
  Rows<Sample> to;
};

/// What an item needs of one instruction, at 8 bits and above.
struct Work {
  Instruction shallow;
  Instruction deep;
  double count;
};

constexpr Work kSad{Instruction::sad, Instruction::word_add, 1};
constexpr Work kSliding{Instruction::sliding_sad, Instruction::word_add, 1};
constexpr Work kSsd{Instruction::word_multiply, Instruction::word_multiply, 1};
/// A difference, three of the four butterflies, and the sum.
constexpr Work kSatd{Instruction::word_add, Instruction::word_add, 5};
constexpr Work kCopy{Instruction::store, Instruction::store, 1};
constexpr Work kMetricWork[] = {kSad, kSsd, kSatd};
constexpr const char* kMetricNames[] = {"sad", "ssd", "satd"};
constexpr const char* kInstructionNames[] = {"byte SAD",      "sliding SAD", "byte multiply",
                                             "word multiply", "word add",    "store"};

constexpr Work taps(double count) {
  return {Instruction::byte_multiply, Instruction::word_multiply, count};
}

double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

/// It is measured afresh beside each kernel, because a processor's clock drifts.
double ceiling_of(Probe probe, Instruction instruction) {
  double best = 0;
  for (int turn = 0; turn < 3; ++turn) {
    const double start = thread_seconds();
    const double done = probe(instruction);
    best = std::max(best, done / (thread_seconds() - start));
  }
  return best;
}

struct Subject {
  const InstructionSet* set;
  int depth;
  Size size;
  int positions;
  Work work;
};

void report(benchmark::State& state, const Subject& subject, double seconds) {
  const auto items =
      state.iterations() * subject.size.width * subject.size.height * subject.positions;
  state.SetItemsProcessed(items);
  const auto probe = probes().find(subject.set->name);
  if (probe == probes().end()) return;
  const bool deep = subject.depth > 8;
  const Instruction instruction = deep ? subject.work.deep : subject.work.shallow;
  const double each = subject.work.count * (deep && instruction == Instruction::store ? 2 : 1);
  state.counters["ceiling%"] =
      100 * static_cast<double>(items) * each / seconds / ceiling_of(probe->second, instruction);
  state.SetLabel(kInstructionNames[static_cast<int>(instruction)]);
}

template <class Sample, class Call>
void measure(benchmark::State& state, const Subject& subject, Call call) {
  const int peak = (1 << subject.depth) - 1;
  Noise<Sample> block(peak, 1);
  Noise<Sample> match(peak, 2);
  Noise<Sample> to(peak, 3);
  Noise<std::uint8_t> mask(1, 4);
  const Operands<Sample> operands{subject.set->table.of<Sample>(),
                                  subject.set->tuned.of<Sample>(),
                                  subject.size,
                                  peak,
                                  block.rows(),
                                  match.rows().at(3, 0),
                                  mask.rows(),
                                  to.rows()};
  const double start = thread_seconds();
  for ([[maybe_unused]] const auto turn : state) call(operands);
  report(state, subject, thread_seconds() - start);
}

constexpr Simd kVectorSets[] = {Simd::sse41, Simd::avx2, Simd::avx512, Simd::neon};
constexpr Simd kAllSets[] = {Simd::portable, Simd::sse41, Simd::avx2, Simd::avx512, Simd::neon};

/// Registers call(operands), which covers `size` at a number of positions.
template <class Call>
void add(const std::string& kernel, Work work, Size size, int positions, Call call,
         std::span<const Simd> sets = kAllSets) {
  for (const int depth : {8, 10}) {
    const auto run = depth == 8 ? measure<std::uint8_t, Call> : measure<std::uint16_t, Call>;
    const std::string name = kernel + "/" + std::to_string(depth) + "-bit/" +
                             std::to_string(size.width) + "x" + std::to_string(size.height) + "/";
    for (const Simd simd : sets) {
      if (!is_supported(simd)) continue;
      const Subject subject{&instruction_set(simd), depth, size, positions, work};
      benchmark::RegisterBenchmark((name + subject.set->name).c_str(), run, subject, call);
    }
  }
}

template <class Call>
void add_blocks(const std::string& kernel, Work work, Call call, int positions = 1) {
  for (const Size size : kBlocks) add(kernel, work, size, positions, call);
}

int depth_of(int peak) { return std::popcount(static_cast<unsigned>(peak)); }

/// Any samples will do for a packed tile.
template <class Sample>
const Sample* packed_noise(const Operands<Sample>& o) {
  return o.block.data - reinterpret_cast<std::uintptr_t>(o.block.data) % 64 / sizeof(Sample);
}

void add_tiles(int metric) {
  for (int kind = 0; kind < kTileKinds; ++kind) {
    const auto whole = [=](const auto& o) {
      benchmark::DoNotOptimize(o.tuned.tiles[metric][kind].distortion(packed_noise(o), o.match));
    };
    const auto quarter = [=](const auto& o) {
      benchmark::DoNotOptimize(
          o.tuned.tiles[metric][kind].of_average(packed_noise(o), o.match, o.to.data + 1));
    };
    const std::string name = std::string("tile_") + kMetricNames[metric];
    add(name, kMetricWork[metric], kTileSizes[kind], 1, whole, kVectorSets);
    add(name + "_quarter", kMetricWork[metric], kTileSizes[kind], 1, quarter, kVectorSets);
  }
}

void add_metrics() {
  for (int metric = 0; metric < 3; ++metric) {
    add_blocks(kMetricNames[metric], kMetricWork[metric], [metric](const auto& o) {
      benchmark::DoNotOptimize(o.kernels.distortion[metric](o.block, o.match, o.size));
    });
    add_tiles(metric);
  }
}

void add_sliding() {
  constexpr int kRows = 32;
  const auto slide_tile = [](const auto& o) {
    std::uint16_t sums[kRows * kSlide] = {};
    o.tuned.slide_tile(o.block, o.match, kRows, sums);
  };
  add("slide_tile", kSliding, {8, 8}, kRows * kSlide, slide_tile, kVectorSets);
  constexpr int kPositions = 8 * kSlide;
  const auto slide = [](const auto& o) {
    std::uint32_t sums[kPositions];
    o.kernels.sliding_sad(o.block, o.match, o.size, kPositions, sums);
  };
  add_blocks("sliding_sad", kSliding, slide, kPositions);
  add("probe", {Instruction::sliding_sad, Instruction::sliding_sad, 1},
      {search::kThumbnailSide, search::kThumbnailSide}, search::kProbeSide * search::kProbeSide,
      [](const auto& o) {
        benchmark::DoNotOptimize(o.kernels.probe(o.block, o.match, depth_of(o.peak) - 8));
      });
}

void add_filters() {
  add_blocks("h264_half", taps(6),
             [](const auto& o) { o.kernels.h264(o.match, o.to, o.size, 2, 0, o.peak); });
  add_blocks("h264_quarter", taps(18),
             [](const auto& o) { o.kernels.h264(o.match, o.to, o.size, 1, 2, o.peak); });
  add_blocks("separable", taps(16), []<class Sample>(const Operands<Sample>& o) {
    static const search::Rules rules =
        search::rules_for({o.size, depth_of(o.peak)}, {.filter = Filter::hevc});
    o.kernels.separable(o.match, o.to, o.size, search::taps_for(rules, o.size, {1, 2}));
  });
  add_blocks("chroma", taps(4),
             [](const auto& o) { o.kernels.chroma(o.match, o.to, o.size, {0, 0, 6, 10}); });
  add("half_planes", taps(18.0 / 4), kHalfTile, 4, [](const auto& o) {
    o.kernels.half_planes(o.match, o.to, kHalfTile.height * o.to.stride, o.peak);
  });
}

void add_blends() {
  add_blocks("average", kCopy,
             [](const auto& o) { o.kernels.average(o.block, o.match, o.to, o.size); });
  add_blocks("weigh", kSsd,
             [](const auto& o) { o.kernels.weigh(o.match, o.to, o.size, {60, 3}, o.peak); });
  add_blocks("hide", kCopy,
             [](const auto& o) { o.kernels.hide(o.match, o.block, o.mask, o.to, o.size); });
  // The planes' rows follow each other in memory, so a few of them stand for a row of 1080p.
  add("halve", taps(4), {960, 1}, 1,
      [](const auto& o) { o.kernels.halve(o.block[0], o.block[32], o.to[0], o.size.width); });
}

}  // namespace
}  // namespace mvfield::kernels::cpu

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  mvfield::kernels::cpu::add_metrics();
  mvfield::kernels::cpu::add_sliding();
  mvfield::kernels::cpu::add_filters();
  mvfield::kernels::cpu::add_blends();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
