#include "engine/predict/blend.hpp"

#include <algorithm>
#include <cmath>

#include "engine/checks.hpp"
#include "engine/engine.hpp"
#include "engine/pixels.hpp"
#include "search/text.hpp"

namespace mvfield {
namespace detail {
namespace {

static_assert(kMaxNeighbours == kernels::kMostNeighbours);

struct Recipe {
  kernels::BlendRule rule;
  double tolerance;  ///< In Blending::levels.
};

/// The difference of two noisy frames has twice the variance, and the tolerance is four of its
/// deviations. A tile is trusted in full up to 1.2 times that variance, and not at all from 3.5.
constexpr Recipe kDenoising{{.least_agreement = 25000, .slope = 7, .shrinks = true}, 5.66};

/// A difference of little more than the quantiser's step would mostly be dropped, or coded badly.
constexpr Recipe kPrefiltering{{}, 1.3};

/// An encoder softens a block each time that it interpolates it. Emphasis makes up for that, by up
/// to a fifth at five eighths of the highest frequency. Where nothing moves it would only be an
/// error.
constexpr int kEmphasis = 240;

const Recipe& recipe_for(Purpose purpose) {
  return purpose == Purpose::denoise ? kDenoising : kPrefiltering;
}

Size blocks_of(Size picture) {
  return {search::divide_up(picture.width, kernels::kBlendBlock),
          search::divide_up(picture.height, kernels::kBlendBlock)};
}

kernels::BlendKernels& kernels_of(const Estimator& estimator, const PictureView& frame) {
  kernels::Executor* executor = Engine::core_of(estimator)->executor.get();
  if (frame.memory == Memory::device) device_kernels(executor);
  return executor->blend_kernels(frame.memory);
}

void check_blend(const Format& format, const PictureView& frame,
                 std::span<const BlendSource> neighbours) {
  check_frame_format(format);
  if (format.depth > kernels::kBlendDepth || format.interleaved_chroma ||
      format.sample_shift() > 0) {
    reject("blend() takes planar samples of up to 12 bits, in the low ones; use a TemporalFilter");
  }
  if (std::ssize(neighbours) > kMaxNeighbours) {
    reject("there are {} neighbours; give at most {}", neighbours.size(), kMaxNeighbours);
  }
  const Size blocks = blocks_of(format.size);
  check_picture(frame, format, format.chroma != Chroma::none);
  for (const auto& [picture, vectors, weight] : neighbours) {
    check_picture(picture, format, format.chroma != Chroma::none);
    lie_on_device(std::array{frame, picture});
    check_count("vectors", vectors.size(), static_cast<std::size_t>(blocks.width) * blocks.height);
    if (!(weight >= 0 && weight <= 1)) reject("a neighbour's weight is {}; give 0 to 1", weight);
  }
}

}  // namespace

void check_strengths(std::span<const std::uint8_t> strengths, Size picture) {
  const auto [columns, rows] = blocks_of(picture);
  if (strengths.empty()) return;
  check_count("strengths", strengths.size(), static_cast<std::size_t>(columns) * rows);
}

FrameBlend::FrameBlend(const Estimator& estimator, const Format& format, const PictureView& frame,
                       std::span<const BlendSource> neighbours)
    : kernels_(kernels_of(estimator, frame)), planes_(format.chroma == Chroma::none ? 1 : 3) {
  check_blend(format, frame, neighbours);
  for (const BlendSource& neighbour : neighbours) {
    vectors_.insert(vectors_.end(), neighbour.vectors.begin(), neighbour.vectors.end());
    weights_.push_back(neighbour.weight);
  }
  // The sharpest filter that we have. AV1's costs the prefilter a quarter of its gain.
  const search::Rules rules = search::rules_for(format, {.filter = Filter::hevc});
  for (int index = 0; auto& [plane, places] : planes_) {
    plane.rules = rules;
    plane.shift_x = index > 0 ? format.chroma_shift_x() : 0;
    plane.shift_y = index > 0 ? format.chroma_shift_y() : 0;
    plane.blocks = blocks_of(format.size);
    plane.frame = component_of(format, frame, index);
    for (const BlendSource& neighbour : neighbours) {
      plane.neighbours[plane.count++] = component_of(format, neighbour.picture, index);
    }
    plane.vectors = vectors_.data();
    ++index;
  }
  probe();
}

void FrameBlend::probe() {
  constexpr int kMostPlacesAlong = 16;
  const auto places = [](int side) {
    return std::clamp(side / kernels::kTileSide, 1, +kMostPlacesAlong);
  };
  std::size_t count = 0;
  for (kernels::Probing& plane : planes_) {
    plane.places = {places(plane.around.frame.size.width), places(plane.around.frame.size.height)};
    count += plane.count();
  }
  probes_.resize(count);
  kernels_.probe(planes_, probes_);
}

std::span<const kernels::NoiseProbe> FrameBlend::probes_of(int plane) const {
  std::size_t first = 0;
  for (int i = 0; i < plane; ++i) first += planes_[i].count();
  return std::span(probes_).subspan(first, planes_[plane].count());
}

std::array<double, 3> FrameBlend::measure_noise() const {
  std::array<double, 3> levels{};
  for (int i = 0; i < std::ssize(planes_); ++i) levels[i] = noise_level(planes_[i], probes_of(i));
  return levels;
}

std::vector<kernels::BlendTuning> FrameBlend::tunings_for(const Blending& blending,
                                                          int plane) const {
  constexpr double kUnitsInALevel = 1 << (kernels::kBlendDepth - 8);
  const double level = blending.levels[plane];
  if (!(level >= 0 && level <= 1000)) reject("a plane's level is {}; give 0 to 1000", level);
  const auto tolerance =
      static_cast<int>(level * recipe_for(blending.purpose).tolerance * kUnitsInALevel);
  if (!(blending.emphasis >= 0 && blending.emphasis <= 1))
    reject("the emphasis is {}; give 0 to 1", blending.emphasis);
  const auto emphasis = static_cast<int>(kEmphasis * blending.emphasis);
  const kernels::Neighbourhood& around = planes_[plane].around;
  std::vector<kernels::BlendTuning> tunings(around.block_count());
  for (int block = 0; kernels::BlendTuning& tuning : tunings) {
    const int strength = blending.strengths.empty() ? kNormalStrength : blending.strengths[block];
    tuning.tolerance =
        std::clamp(tolerance * strength / kNormalStrength, 1, kernels::kLargestTolerance);
    int interpolated = 0;
    for (int i = 0; blending.purpose == Purpose::prefilter && i < around.count; ++i) {
      interpolated += search::is_whole(vectors_[i * tunings.size() + block]) ? 0 : 1;
    }
    if (interpolated > 0) tuning.emphasis = emphasis * interpolated / around.count;
    ++block;
  }
  return tunings;
}

void FrameBlend::write(const Blending& blending, const PictureView& source, const Format& to_format,
                       const PictureView& to) const {
  const Format plain{to_format.size, to_format.depth, to_format.chroma};
  check_strengths(blending.strengths, to_format.size);
  std::vector<kernels::Blend> blends(planes_.size());
  std::array<std::vector<kernels::BlendTuning>, 3> tunings;
  for (int index = 0; kernels::Blend& blend : blends) {
    tunings[index] = tunings_for(blending, index);
    blend = {.around = planes_[index].around,
             .rule = recipe_for(blending.purpose).rule,
             .tunings = tunings[index].data(),
             .source = component_of(plain, source, index),
             .to = component_of(to_format, to, index),
             .depth = to_format.depth};
    for (int i = 0; i < blend.around.count; ++i) {
      blend.shares[i] = {static_cast<int>(std::lround(weights_[i] * kernels::kOne)),
                         fade_to(planes_[index], probes_of(index), i)};
    }
    ++index;
  }
  kernels_.blend(blends);
}

}  // namespace detail

void blend(const Estimator& estimator, const Format& format, const PictureView& frame,
           std::span<const BlendSource> neighbours, const Blending& blending,
           const MutablePicture& filtered) {
  const detail::FrameBlend planes(estimator, format, frame, neighbours);
  PictureView to;
  for (int i = 0; i < 3; ++i) to.planes[i] = {filtered[i].data, filtered[i].stride};
  detail::check_picture(to, format, format.chroma != Chroma::none);
  if (to.planes[0].data == frame.planes[0].data) {
    detail::reject("a frame cannot be blended in place; give it other planes");
  }
  for (const BlendSource& neighbour : neighbours) {
    for (const Vector vector : neighbour.vectors) detail::check_reach("vector", vector);
  }
  planes.write(blending, frame, format, to);
}

}  // namespace mvfield
