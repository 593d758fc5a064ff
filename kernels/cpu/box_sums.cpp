#include "kernels/cpu/box_sums.hpp"

namespace mvfield::kernels::cpu {
namespace {

constexpr int kRowsAtOnce = 8;

/// Windows up to this wide are scored in full sooner than their sums are made.
constexpr int kFewColumns = 9;

/// The offsets within a cluster have 32 bits.
constexpr std::ptrdiff_t kMostStride = INT32_MAX / 4;

template <class Sample>
void sum_small(const search::Surface& plane, const search::Rules& rules, Weight weight,
               const PixelKernels<Sample>& pixels, const BoxKernels<Sample>& kernels, Rect clusters,
               ClusterSums* small, int pitch) {
  TileBuffer<Sample, 32, 4 * kRowsAtOnce + 3> spare;
  for (int row = 0; row < clusters.height; row += kRowsAtOnce) {
    const int rows = std::min(clusters.height - row, kRowsAtOnce);
    const Rect tile{4 * clusters.x, 4 * (clusters.y + row), BoxKernels<Sample>::kReadWidth,
                    4 * rows + 3};
    Rows<const Sample> strip =
        pixels.view_or_gather(plane, search::luma_outside(rules), tile, spare.rows());
    if (weight != Weight{}) {
      pixels.weigh(strip, spare.rows(), {tile.width, tile.height}, weight, rules.peak());
      strip = spare.rows();
    }
    kernels.sum_small(strip, rows, small + row, pitch, box_shift(rules.depth));
  }
}

}  // namespace

bool has_boxes(const search::Shape& shape) {
  return shape.step.width % 4 == 0 && shape.step.height % 4 == 0 &&
         std::min(shape.block.width, shape.block.height) >= 8;
}

bool can_eliminate(const search::StageView& view) {
  return view.stage->shape.level == 0 && has_boxes(view.stage->shape) &&
         std::abs(view.reference().stride) <= kMostStride &&
         view.stage->limits.columns() > kFewColumns;
}

BoxSums::Layout sums_layout(const Share& share) {
  const Grid& grid = share.view.grid;
  const search::Window& limits = share.view.stage->limits;
  const int patch = share.view.stage->patch.width;
  const int left = grid.area(share.patches.x * patch, 0).x;
  const int last = grid.area(std::min(share.patches.right() * patch, grid.columns) - 1, 0).x;
  const int columns =
      (last - left + grid.block.width) / 4 + clusters_in(limits.min.x, limits.max.x);
  const int pitch = grid.block.height / 4 - 1 + clusters_in(limits.min.y, limits.max.y);
  return {share.job_serial,
          {left / 4 + (limits.min.x >> kClusterShift), limits.min.y >> kClusterShift, columns,
           grid.picture.height / 4 + 1 + pitch},
          pitch};
}

BoxSums& BoxSums::of_thread(const Layout& layout) {
  thread_local BoxSums sums;
  if (sums.layout_ == layout) return sums;
  sums.layout_ = layout;
  sums.end_row_ = layout.clusters.y;
  const std::size_t count = static_cast<std::size_t>(layout.clusters.width + 4) * layout.pitch +
                            layout.clusters.height + kSlack;
  if (count <= sums.small_.size()) return sums;
  sums.small_.resize(count);
  sums.large_.resize(count);
  sums.least_.resize(count);
  sums.greatest_.resize(count);
  return sums;
}

template <class Sample>
void BoxSums::hold(int first_row, const search::Surface& plane, const search::Rules& rules,
                   Weight weight, const PixelKernels<Sample>& pixels,
                   const BoxKernels<Sample>& kernels) {
  constexpr int kStep = BoxKernels<Sample>::kColumns;
  const int end_row = first_row + pitch();
  const int small_from = end_row_ > first_row && end_row_ < end_row ? end_row_ : first_row;
  const int large_from = std::max(small_from - 1, first_row);
  const int left = layout_.clusters.x;
  for (int column = left; column < layout_.clusters.right(); column += kStep) {
    sum_small(plane, rules, weight, pixels, kernels,
              {column, small_from, kStep, end_row - small_from}, at(column, small_from).small,
              pitch());
    const int first = std::max(column - 1, left);
    kernels.sum_large(at(first, large_from), {column + kStep - 1 - first, end_row - 1 - large_from},
                      pitch());
  }
  end_row_ = end_row;
}

template void BoxSums::hold(int, const search::Surface&, const search::Rules&, Weight,
                            const PixelKernels<std::uint8_t>&, const BoxKernels<std::uint8_t>&);
template void BoxSums::hold(int, const search::Surface&, const search::Rules&, Weight,
                            const PixelKernels<std::uint16_t>&, const BoxKernels<std::uint16_t>&);

}  // namespace mvfield::kernels::cpu
