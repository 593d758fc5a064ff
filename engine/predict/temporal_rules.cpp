#include "engine/predict/temporal_rules.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/blend.hpp"
#include "search/text.hpp"

namespace mvfield {
namespace {

/// A P frame serves the B frames around it, and then those that follow. A key frame serves its
/// shot. Of distant frames a sample does as well as all.
constexpr std::array kAnchorOffsets{-1, 1, -2, 2, -4, 4, 6, 8};
constexpr std::array kKeyOffsets{1, 2, 4, 6, 8, 12, 16, 20, 24};

}  // namespace

std::span<const int> prefilter_offsets(bool key_frame) {
  return key_frame ? std::span<const int>(kKeyOffsets) : kAnchorOffsets;
}

/// Frames further off will lean on this one less, and those before it only in part.
double prefilter_weight(std::int64_t offset) {
  if (offset == 0) detail::reject("a frame is not its own neighbour; give an offset other than 0");
  const double weight = 1 / std::sqrt(std::sqrt(std::abs(static_cast<double>(offset))));
  return offset < 0 ? weight / 2 : weight;
}

namespace detail {

void check_temporal(const TemporalOptions& options) {
  const auto check = [](const char* name, double value, int least, int most) {
    if (!(value >= least && value <= most)) {
      reject("{} cannot be {}; give {} to {}", name, value, least, most);
    }
  };
  check("sigma", options.sigma.value_or(0), 0, kMaxSigma);
  check("radius", options.radius, 1, kMaxRadius);
  check("crf", options.crf, 0, kMaxCrf);
  check("period", options.period, 1, kMaxPeriod);
}

std::vector<int> offsets_for(const TemporalOptions& options) {
  std::vector<int> offsets;
  if (options.purpose == Purpose::prefilter) {
    offsets.assign(kAnchorOffsets.begin(), kAnchorOffsets.end());
    std::ranges::copy_if(kKeyOffsets, std::back_inserter(offsets),
                         [](int offset) { return offset > kAnchorOffsets.back(); });
    return offsets;
  }
  for (int i = 1; i <= options.radius; ++i) offsets.insert(offsets.end(), {-i, i});
  return offsets;
}

/// True motion, because the best match of a noisy block is the one with the same noise.
Settings search_for(Purpose purpose) {
  return {.preset = Preset::smooth,
          .block = Size{kernels::kBlendBlock, kernels::kBlendBlock},
          .overlap = 0,
          .lambda = purpose == Purpose::denoise ? 12 : 4,
          .top_8_bits = true,
          .intra = purpose == Purpose::prefilter,
          .steady_light = true};
}

/// Whether most blocks repeat exactly two frames away, as on a screen. An encoder copies those for
/// nothing, and any change to them would cost bits. One frame away, all video may repeat itself.
bool mostly_repeats(const FrameResult& result) {
  constexpr std::uint64_t kStrayLevels = 16;
  int repeats = 0;
  const int blocks = result.references.empty() ? 0 : result.references[0].field.grid().count();
  for (int i = 0; i < blocks; ++i) {
    const auto repeats_in = [&](const FrameResult::Reference& other) {
      return std::abs(other.frame->number - result.frame->number) == 2 &&
             other.field.matches()[i].distortion < kStrayLevels;
    };
    repeats += std::ranges::any_of(result.references, repeats_in) ? 1 : 0;
  }
  return 3 * repeats >= 2 * blocks;
}

/// Scales each block's strength by how much the next P frame will lean on it. As in an encoder's
/// MB-tree, that is the share of its intra cost that prediction saves.
std::vector<std::uint8_t> by_leaning(std::vector<std::uint8_t> strengths,
                                     const FrameResult& result) {
  constexpr double kLeast = 0.35, kMost = 1.6, kFlatCost = 64;
  constexpr int kDistance = 4;
  const auto later = std::ranges::find(result.references, result.frame->number + kDistance,
                                       [](const auto& other) { return other.frame->number; });
  if (later == result.references.end()) return strengths;
  strengths.resize(later->field.grid().count(), kNormalStrength);
  for (int i = 0; std::uint8_t& strength : strengths) {
    const Block block = later->field.best().block(i++);
    const double saved = 1 - static_cast<double>(block.match.distortion) /
                                 (static_cast<double>(block.intra_cost) + kFlatCost);
    strength =
        static_cast<std::uint8_t>(std::min(strength * std::max(kMost * saved, kLeast), 255.0));
  }
  return strengths;
}

}  // namespace detail
}  // namespace mvfield
