// A block of the current frame in shared memory, and the luma plane that it is matched in.
#pragma once

#include "kernels/gpu/device/cells.hpp"

namespace mvfield::kernels::gpu {

/// Holds blocks of up to kSide by kSide. The small sizes always take up that whole square, so that
/// their loops are unrolled. Samples that are masked, or are not the block's, are 0 in both arrays.
template <class Isa, class Sample, int kSide>
class PackedBlock {
 public:
  using Cell = PackedCell<Sample>;
  static constexpr bool kSquare = kSide <= 16;
  static constexpr int kAcross = kSide / kCellSide;

  struct Shared {
    Cell samples[kAcross * kAcross];
    Cell keep[kAcross * kAcross];  ///< Only valid if masked().
  };

  MVFIELD_DEVICE PackedBlock(const search::StageView& view, Shared& shared)
      : shared_(shared),
        samples_(static_cast<const Byte*>(view.current().data)),
        stride_(static_cast<int>(view.current().stride * sizeof(Sample))),
        has_mask_(view.mask().data != nullptr),
        columns_(search::divide_up(view.stage->shape.block.width, kCellSide)),
        rows_(search::divide_up(view.stage->shape.block.height, kCellSide)),
        reciprocal_(kSquare ? 0 : 65536 / columns_ + 1) {}

  /// These count cells, which lie in raster order.
  MVFIELD_DEVICE int columns() const { return kSquare ? kAcross : columns_; }
  MVFIELD_DEVICE int rows() const { return kSquare ? kAcross : rows_; }
  MVFIELD_DEVICE int count() const { return columns() * rows(); }
  MVFIELD_DEVICE int row_of(int cell) const {
    return kSquare ? static_cast<int>(static_cast<Word>(cell) / kAcross) : cell * reciprocal_ >> 16;
  }
  MVFIELD_DEVICE int column_of(int cell) const { return cell - row_of(cell) * columns(); }

  MVFIELD_DEVICE bool masked() const { return masked_; }
  MVFIELD_DEVICE const Cell& samples(int cell) const { return shared_.samples[cell]; }
  MVFIELD_DEVICE const Cell& keep(int cell) const { return shared_.keep[cell]; }

  /// The wave must have finished with the block before.
  MVFIELD_DEVICE void load(const search::StageView& view, Rect area) {
    masked_ = has_mask_ || area.width < columns() * kCellSide || area.height < rows() * kCellSide;
    const WordReader<Isa, Sample> reader(Isa::row_at(samples_, stride_, area.y),
                                         area.x * int{sizeof(Sample)}, stride_);
    for_words([&](int cell, int word, int column, int row) {
      shared_.samples[cell].words[word] = reader.word(column, row);
    });
    if (masked_) {
      for_words([&](int cell, int word, int column, int row) {
        const Word keep = keep_word(view, area, column * kPerWord<Sample>, row);
        shared_.keep[cell].words[word] = keep;
        shared_.samples[cell].words[word] &= keep;
      });
    }
    Isa::sync_wave();
  }

 private:
  /// Calls visit(cell, word, column, row) for this lane's words. The column counts words.
  template <class Visit>
  MVFIELD_DEVICE void for_words(const Visit& visit) const {
    for (int first = 0; first < count() * Cell::kWords; first += Isa::kWave) {
      const auto i = static_cast<Word>(first + Isa::lane());
      const auto cell = static_cast<int>(i / Cell::kWords);
      const auto word = static_cast<int>(i % Cell::kWords);
      if (cell >= count()) break;
      visit(cell, word, column_of(cell) * Cell::kRowWords + word % Cell::kRowWords,
            row_of(cell) * kCellSide + word / Cell::kRowWords);
    }
  }

  MVFIELD_DEVICE Word keep_word(const search::StageView& view, Rect area, int x, int y) const {
    const auto keep = [&](int column) {
      const bool counts =
          column < area.width && y < area.height &&
          !(has_mask_ && search::is_masked(view.mask(), area.x + column, area.y + y));
      return static_cast<Sample>(counts ? -1 : 0);
    };
    return packed<Sample>(keep, x);
  }

  Shared& shared_;
  const Byte* samples_;
  int stride_;  ///< In bytes.
  bool has_mask_;
  bool masked_ = false;
  int columns_;
  int rows_;
  int reciprocal_;
};

/// A luma plane with a border, which its planes of half pixels follow. Nothing changes along a
/// way out through the border, so a block that would leave it stops within it instead.
template <class Isa, class Sample>
class BorderedPlane {
 public:
  using Reader = WordReader<Isa, Sample>;

  /// A launch knows the size of its own level without a load.
  MVFIELD_DEVICE BorderedPlane(const StageLaunch& launch, const search::StageView& view)
      : BorderedPlane(view.reference(), launch.view.grid.picture, launch.border) {}
  MVFIELD_DEVICE BorderedPlane(const search::Surface& plane, Size size, int border)
      : samples_(static_cast<const Byte*>(plane.data)),
        stride_(static_cast<int>(plane.stride * sizeof(Sample))),
        size_(size),
        border_(border) {}

  /// From (x, y) on, moved by 0 to 2 half pixels each way. A multiple of 4 in x remains one.
  MVFIELD_DEVICE Reader at(int x, int y, int half_x = 0, int half_y = 0) const {
    const int first = 8 - border_;
    x = search::clamp(x + (half_x >> 1), first, (size_.width + 7) & -4);
    y = search::clamp(y + (half_y >> 1), first, size_.height + 4);
    const int plane = (half_x & 1) + 2 * (half_y & 1);
    const int row = plane * (size_.height + 2 * border_) + y;
    return {Isa::row_at(samples_, stride_, row), x * int{sizeof(Sample)}, stride_};
  }

 private:
  const Byte* samples_;
  int stride_;  ///< In bytes.
  Size size_;
  int border_;
};

/// What the Scorers over a PackedBlock have in common.
template <class Isa, class Sample, class Block>
class BlockMatcher {
 public:
  using Shared = typename Block::Shared;

  MVFIELD_DEVICE BlockMatcher(const StageLaunch& launch, const search::StageView& view,
                              Shared& shared)
      : view_(view), block_(view, shared), reference_(launch, view) {}

  MVFIELD_DEVICE void load(Rect area) {
    area_ = area;
    block_.load(view_, area);
  }
  /// This lane's part of the count.
  MVFIELD_DEVICE Word scored() const { return scored_; }

 protected:
  /// At the whole pixels of `v`, moved by 0 to 2 half pixels each way.
  MVFIELD_DEVICE WordReader<Isa, Sample> reader_at(Vector v, int half_x = 0, int half_y = 0) const {
    return reference_.at(area_.x + (v.x >> 2), area_.y + (v.y >> 2), half_x, half_y);
  }

  const search::StageView& view_;
  Block block_;
  BorderedPlane<Isa, Sample> reference_;
  Rect area_;
  Word scored_ = 0;
};

}  // namespace mvfield::kernels::gpu
