#include "kernels/gpu/layout.hpp"

#include <algorithm>

#include "kernels/gpu/resources.hpp"

namespace mvfield::kernels::gpu {
namespace {

/// A block, as a tuned kernel rounds it up, fits in the border beyond the reach of the filters.
int border_for(const search::Plan& plan) {
  int side = 0;
  for (const search::Stage& stage : plan.stages) {
    side = std::max({side, stage.shape.block.width, stage.shape.block.height});
  }
  return round_up(side, kChunkBytes) + kChunkBytes;
}

bool needs_half_pixels(const search::Plan& plan) {
  return plan.rules.filter == Filter::h264 &&
         std::ranges::any_of(plan.stages, [](const search::Stage& stage) {
           return stage.grain < search::kWholePixel;
         });
}

/// Lays planes one after another.
struct Slab {
  int sample_bytes;
  std::size_t bytes = 0;

  PlaneLayout add(Size size, int shift_y, int border, int copies = 1) {
    PlaneLayout plane{size, shift_y, border, round_up(size.width, 2 * kChunkBytes) + 2 * border};
    plane.origin = bytes + std::size_t(border) * (plane.stride + 1) * sample_bytes;
    bytes += static_cast<std::size_t>(plane.samples()) * sample_bytes * copies;
    return plane;
  }
};

}  // namespace

FrameLayout::FrameLayout(const Setup& setup)
    : levels(setup.plan.levels), half_pixels(needs_half_pixels(setup.plan)) {
  const Format& format = setup.format;
  Slab samples{setup.deep() ? 2 : 1};
  Slab masks{1};
  for (int level = 0; level < levels; ++level) {
    const Size size = search::level_size(format.size, level);
    luma[level] =
        samples.add(size, level, border_for(setup.plan), level == 0 && half_pixels ? 4 : 1);
    mask[level] = masks.add(size, level, 0);
  }
  for (int i = 0; i < 2 && setup.uses_chroma(); ++i) {
    chroma[i] = samples.add(format.chroma_size(), format.chroma_shift_y(), 0);
  }
  bytes = samples.bytes;
  mask_bytes = masks.bytes;
}

}  // namespace mvfield::kernels::gpu
