// The CPU's scorer of one block, for every setting. Luma goes through the tile kernels where they
// cover it, and otherwise, like chroma, through the table of pixel kernels.
#pragma once

#include <array>
#include <bit>
#include <utility>

#include "kernels/cpu/matcher.hpp"
#include "search/rules/batches.hpp"
#include "search/rules/intra.hpp"

namespace mvfield::kernels::cpu {

using Cost = std::uint64_t;
using Rate = search::Rate<Cost>;
using Choice = search::Choice<Cost>;

/// The part of a window that the rate alone does not price above `cost`. It is never empty.
search::Window affordable(const search::Window& window, const Rate& rate, Cost cost);

template <class Sample>
class Scorer {
 public:
  using Cost = cpu::Cost;
  using In = Rows<const Sample>;

  /// `patches` are searched side by side.
  Scorer(const InstructionSet& set, const Share& share, int patches = 1);

  void load(Rect area) {
    tried_count_ = 0;
    if (area == area_) return;
    area_ = area;
    masked_ = mask_.touches(area);
    luma_loaded_ = chroma_loaded_ = false;
  }
  void pair_with(Vector other) {
    if (std::exchange(other_, other) != other) luma_loaded_ = chroma_loaded_ = false;
  }

  /// Once the sum reaches `enough`, it may leave out the rest.
  Cost distortion(Vector v, Cost enough = Choice::kUnscored);
  Cost chroma_distortion(Vector v);

  template <class Batch>
  void offer(const Batch& batch, const Rate& rate, Choice& best) {
    for (int i = 0; i < batch.size(); ++i) {
      const Vector v = batch[i];
      const Cost price = rate(v);
      if (price >= best.cost || (best.scored() && v == best.vector) || was_tried(v)) continue;
      const Cost cost = distortion(v, best.cost - price) + price;
      if (cost < best.cost) best = {v, cost};
    }
  }

  void scan(const search::Window& window, const Rate& rate, const Choice& floor, Choice& best);

  std::uint32_t probe(const search::CoarseProbe& probe) const {
    constexpr int kSide = search::kThumbnailSide;
    TileBuffer<Sample, 16, kSide> thumbnail;
    TileBuffer<Sample, 32, kProbeTile.height> tile;
    const Rect area{probe.x + probe.first_x, probe.y + probe.first_y, kProbeTile.width,
                    kProbeTile.height};
    return kernels_.probe(
        kernels_.view_or_gather(*probe.current, {}, {probe.x, probe.y, kSide, kSide},
                                thumbnail.rows()),
        kernels_.view_or_gather(*probe.reference, {}, area, tile.rows()), probe.shift);
  }

  /// The distortion of any prediction of the block's luma. `spare` may be where it lies.
  Cost luma_distortion(In prediction, Rows<Sample> spare);

  std::uint64_t scored() const { return scored_; }
  /// As Matcher takes them.
  const Luma<Sample>* sides() const { return sides_; }
  const MaskIndex& mask() const { return mask_; }
  bool is_masked() const { return masked_; }

 protected:
  Size size() const { return {area_.width, area_.height}; }
  In block() const { return rows_of<Sample>(view_.current(), area_.x, area_.y); }
  /// It waits for the first distortion, which elimination spares most blocks.
  void load_luma();

  alignas(64) Sample packed_[2 * kMaxBlockSide * kMaxBlockSide];
  const search::StageView& view_;
  const PixelKernels<Sample>& kernels_;
  Predictor<Sample> predictor_;
  Luma<Sample> sides_[2];
  Matcher<Sample> matcher_;
  Rect area_;
  std::uint64_t scored_ = 0;
  bool tiled_;
  bool luma_loaded_ = false;

 private:
  static constexpr int kScanSide = 64;  ///< A window is gathered in squares of this many positions.

  /// Also notes the vector. Only the latest few are kept, because walks seldom return further.
  bool was_tried(Vector v) {
    const auto word = std::bit_cast<std::uint32_t>(v);
    const auto end = tried_.begin() + std::min(tried_count_, tried_.size());
    if (std::find(tried_.begin(), end, word) != end) return true;
    tried_[tried_count_++ % tried_.size()] = word;
    return false;
  }

  bool is_joint() const { return view_.stage->kind == search::StageKind::joint; }
  void load_chroma();
  /// The planes of chroma are compared one at a time, or both at once.
  int chroma_parts() const { return chroma_paired_ ? 1 : 2; }
  In chroma_part(const search::FramePlanes& from, int part, Vector v, Rows<Sample> spare);
  Cost luma_by_table(Vector v);
  Cost compare(int plane, In current, In prediction, Size size, Rows<Sample> spare);
  void slide(const search::Window& part, const Rate& rate, const Choice& floor, Choice& best);

  MaskIndex mask_;
  Vector other_;
  std::array<std::uint32_t, 16> tried_{};
  std::size_t tried_count_ = 0;
  bool masked_ = false;
  bool chroma_masked_ = false;
  bool chroma_loaded_ = false;
  bool chroma_paired_ = false;
  Rect chroma_area_;
  In own_chroma_[2]{};
  BlockBuffer<Sample> own_chroma_buffer_;
  BlockBuffer<std::uint8_t> chroma_mask_;
  In others_[3]{};  ///< The fixed half of a bi-prediction, for each plane.
  BlockBuffer<Sample> other_buffers_[3];
};

extern template class Scorer<std::uint8_t>;
extern template class Scorer<std::uint16_t>;

template <search::IntraMode Mode, class Sample>
Cost intra_distortion(const search::IntraPredictor<Sample> predict, Rect area,
                      Scorer<Sample>& scorer) {
  BlockBuffer<Sample> prediction;
  for (int y = 0; y < area.height; ++y) {
    for (int x = 0; x < area.width; ++x) {
      prediction.rows()[y][x] = static_cast<Sample>(predict(Mode, area.x + x, area.y + y));
    }
  }
  return scorer.luma_distortion(prediction.rows(), prediction.rows());
}

template <class Sample>
Match intra_match(const search::StageView& view, search::BlockPos pos, Scorer<Sample>& scorer) {
  using enum search::IntraMode;
  const Rect area = view.area(pos);
  const search::IntraPredictor<Sample> predict(view.current(), area, view.rules->depth);
  scorer.load(area);
  const Cost best = std::min({intra_distortion<flat>(predict, area, scorer),
                              intra_distortion<vertical>(predict, area, scorer),
                              intra_distortion<horizontal>(predict, area, scorer),
                              intra_distortion<gradient>(predict, area, scorer)});
  return {{}, {}, best, best};
}

}  // namespace mvfield::kernels::cpu
