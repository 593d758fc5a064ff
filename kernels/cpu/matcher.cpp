#include "kernels/cpu/matcher.hpp"

namespace mvfield::kernels::cpu {
namespace {

bool any_set(const search::Surface& mask, int left, int top, int right, int bottom) {
  std::uint8_t all = 0;
  for (int y = top; y <= bottom; ++y) {
    const std::uint8_t* row = mask.at<std::uint8_t>(0, y);
    for (int x = left; x <= right; ++x) all |= row[x];
  }
  return all != 0;
}

}  // namespace

MaskIndex::MaskIndex(const search::StageView& view) : fine_(view.mask()) {
  const search::FramePlanes& frame = view.job->frame;
  const int level = view.stage->shape.level;
  int coarse = level;
  while (coarse + 1 < search::kMaxLevels && frame.mask[coarse + 1].data != nullptr &&
         frame.luma[coarse + 1].size.height > 0) {
    ++coarse;
  }
  coarse_ = frame.mask[coarse];
  coarse_.size.height = frame.luma[coarse].size.height;
  shift_ = coarse - level;
}

bool MaskIndex::look(Rect area) const {
  const int right = area.right() - 1;
  const int bottom = area.bottom() - 1;
  const bool is_clear =
      bottom >> shift_ < coarse_.size.height &&
      !any_set(coarse_, area.x >> shift_, area.y >> shift_, right >> shift_, bottom >> shift_);
  return !is_clear && any_set(fine_, area.x, area.y, right, bottom);
}

template <class Sample>
void Matcher<Sample>::fit(Size size, Rows<const std::uint8_t> mask) {
  const bool masked = mask.data != nullptr;
  if (!masked && size == unmasked_size_) return;
  unmasked_size_ = masked ? Size{} : size;
  tiling_ = Tiling(tuned_, view_.stage->metric, view_.rules->depth, size);
  coded_ = search::coded_size(*view_.stage, {0, 0, size.width, size.height});
  keeps_all_ = !masked && size == tiling_.block;
  is_plain_ = keeps_all_ && !is_joint_ && sides_[0].weight == Weight{};
  if (keeps_all_) return;

  BlockBuffer<Sample> keep;
  constexpr auto kAll = static_cast<Sample>(-1);
  for (int y = 0; y < tiling_.block.height; ++y) {
    Sample* row = keep.rows()[y];
    const int width = y < size.height ? size.width : 0;
    std::fill(std::fill_n(row, width, kAll), row + tiling_.block.width, 0);
    for (int x = 0; masked && x < width; ++x) row[x] = mask[y][x] != 0 ? 0 : kAll;
  }
  tiling_.pack(keep.rows(), keep_);
}

template class Matcher<std::uint8_t>;
template class Matcher<std::uint16_t>;

}  // namespace mvfield::kernels::cpu
