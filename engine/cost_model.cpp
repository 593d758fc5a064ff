#include "engine/backends.hpp"

#include <algorithm>

#include "search/rules/stage.hpp"

namespace mvfield::detail {
namespace {

using search::Stage;
using search::StageKind;

/// Samples compared in a second, for each kind of work.
struct Speeds {
  double steps;
  double plain_scan;  ///< 8-bit SAD.
  double other_scan;
  double general;  ///< With chroma, or between pixels with a filter other than H.264's.
};

/// One core with AVX2. Its exhaustive SAD eliminates most candidates.
constexpr Speeds kCore{1.5e10, 5e11, 2e10, 3e9};
/// An H100, which has 132 units at 1,980 MHz.
constexpr Speeds kH100{1.5e12, 5e13, 1e13, 5e10};
constexpr double kH100Strength = 132 * 1980;

/// The candidates of a block in a stage of steps. Real footage takes 10 to 25.
constexpr double kUsualCandidates = 16;
constexpr double kUploadBytesPerSecond = 8e9;
constexpr double kGpuSecondsPerCall = 10e-6;

double seconds_of(const search::Rules& rules, const Stage& stage, const Speeds& speeds) {
  const double samples = static_cast<double>(search::grid_of(rules.picture, stage.shape).count()) *
                         stage.shape.block.width * stage.shape.block.height;
  const bool fractions = stage.precision < search::kWholePixel;
  const bool general = stage.chroma || (fractions && rules.filter != Filter::h264);
  if (stage.kind != StageKind::exhaustive) {
    return samples * kUsualCandidates * (fractions ? 2 : 1) /
           (general ? speeds.general : speeds.steps);
  }
  const bool plain = stage.metric == Metric::sad && rules.depth == 8;
  return samples * stage.limits.columns() * stage.limits.rows() /
         (general ? speeds.general : (plain ? speeds.plain_scan : speeds.other_scan));
}

double seconds_of(const search::Plan& plan, const Speeds& speeds) {
  double seconds = 0;
  for (const Stage& stage : plan.stages) seconds += seconds_of(plan.rules, stage, speeds);
  return seconds;
}

}  // namespace

double seconds_per_pair_on_cpu(const kernels::Setup& setup, int threads) {
  return seconds_of(setup.plan, kCore) / threads;
}

double seconds_per_pair_on_gpu(const kernels::Setup& setup, const kernels::gpu::Gpu& gpu) {
  const Format& format = setup.format;
  const double bytes = static_cast<double>(format.size.width) * format.size.height *
                       format.sample_bytes() * (setup.uses_chroma() ? 2 : 1);
  const double strength = std::max(static_cast<double>(gpu.units) * gpu.megahertz, 1.0);
  return std::max(seconds_of(setup.plan, kH100) * kH100Strength / strength,
                  bytes / kUploadBytesPerSecond + kGpuSecondsPerCall);
}

}  // namespace mvfield::detail
