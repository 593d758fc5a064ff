// The luma distortion of a block by tile kernels, whatever stands between it and its match.
#pragma once

#include "kernels/cpu/predictor.hpp"
#include "kernels/cpu/tuned.hpp"

namespace mvfield::kernels::cpu {

/// Tells the few blocks that a mask touches from the rest, mostly by a coarse level of it.
class MaskIndex {
 public:
  explicit MaskIndex(const search::StageView& view);

  bool exists() const { return fine_.data != nullptr; }
  bool touches(Rect area) const { return exists() && look(area); }

 private:
  bool look(Rect area) const;

  search::Surface fine_;
  search::Surface coarse_;  ///< Only as high as its rows are ready.
  int shift_ = 0;
};

/// A packed block is its tiles in turn. In a joint stage, those of the other half follow them.
template <class Sample>
class Matcher {
 public:
  using In = Rows<const Sample>;

  /// `sides` are the stage's own reference and then the other. fit() must come first.
  Matcher(const InstructionSet& set, const search::StageView& view, const Luma<Sample>* sides)
      : tuned_(set.tuned.of<Sample>()),
        view_(view),
        predictor_(*view.rules, set.table.of<Sample>()),
        sides_(sides),
        is_joint_(view.stage->kind == search::StageKind::joint) {}

  /// For blocks of one size. `mask` is null, or has a byte for each of their samples.
  void fit(Size size, Rows<const std::uint8_t> mask = {});

  const Tiling<Sample>& tiling() const { return tiling_; }
  int packed_samples() const { return tiling_.samples() * (is_joint_ ? 2 : 1); }
  /// Whether a match is measured just as it lies.
  bool is_plain() const { return is_plain_; }

  void pack_other(int x, int y, Vector other, Sample* packed) {
    BlockBuffer<Sample> spare;
    const Rect area{x, y, tiling_.block.width, tiling_.block.height};
    tiling_.pack(predictor_.luma(sides_[1], area, coded_, other, spare.rows()),
                 packed + tiling_.samples());
  }

  /// Of the tile at (x, y) of the picture and at `start` of the packed block.
  [[gnu::always_inline]] std::uint32_t distortion(const Tiling<Sample>& tiling,
                                                  const Sample* packed, int start, int x, int y,
                                                  Vector v) {
    const Luma<Sample>& from = sides_[0];
    if (from.cache != nullptr && !search::is_whole(v)) {
      const auto [first, second] = from.cache->fetch(x + (v.x >> 2), y + (v.y >> 2), v);
      return measure(tiling, packed, start, {first, from.cache->pitch()}, second);
    }
    const Rect tile{x, y, tiling.tile.width, tiling.tile.height};
    return measure(tiling, packed, start,
                   predictor_.filtered(from.plane, tile, coded_, v, tile_.rows()), nullptr);
  }

  /// The match is `first`, or its average with `second`, which has the same stride.
  [[gnu::always_inline]] std::uint32_t measure(const Tiling<Sample>& tiling, const Sample* packed,
                                               int start, In first, const Sample* second) const {
    const Sample* own = packed + start;
    if (!is_plain_) {
      return tiling.kernels->of_blend(
          own, first, second,
          {sides_[0].weight, view_.rules->peak(), is_joint_ ? own + tiling_.samples() : nullptr,
           keeps_all_ ? nullptr : keep_ + start});
    }
    return second != nullptr ? tiling.kernels->of_average(own, first, second)
                             : tiling.kernels->distortion(own, first);
  }

 private:
  alignas(64) Sample keep_[kMaxBlockSide * kMaxBlockSide];
  TileBuffer<Sample, kTileSizes[kTileKinds - 1].width, kTileSizes[kTileKinds - 1].height> tile_;
  const TunedKernels<Sample>& tuned_;
  const search::StageView& view_;
  Predictor<Sample> predictor_;
  const Luma<Sample>* sides_;
  Tiling<Sample> tiling_;
  Size unmasked_size_;  ///< What fit() last had, unless that came with a mask.
  Size coded_;
  bool is_joint_;
  bool keeps_all_ = true;
  bool is_plain_ = false;
};

extern template class Matcher<std::uint8_t>;
extern template class Matcher<std::uint16_t>;

}  // namespace mvfield::kernels::cpu
