// The luma of a block of the current frame, in shared memory.
#pragma once

#include "kernels/gpu/device/coarse_probe.hpp"
#include "kernels/gpu/device/predictions.hpp"

namespace mvfield::kernels::gpu {

/// Holds blocks of up to kSide by kSide. The small sizes always take up that whole square, so that
/// their loops are unrolled. Samples that are masked, or are not the block's, are 0.
/// The others, and those of slim waves, are rounded up to units of kUnitColumns by kUnitRows cells.
template <class Isa, class Sample, int kSide, int kUnitColumns = 1, int kUnitRows = 1>
class PackedBlock {
 public:
  using Cell = PackedCell<Sample>;
  static constexpr bool kSquare = kSide <= 16 && Isa::kAbreast == 1;
  static constexpr int kAcross = kSide / kCellSide;

  struct Shared {
    Cell samples[kAcross * kAcross];
    /// Only valid if masked(). A large block has bits, as shared memory comes out of the cache.
    Cell keep[kSquare ? kAcross * kAcross : 1];
    Deep counted[kSquare ? 1 : kAcross * kAcross];
  };

  MVFIELD_DEVICE PackedBlock(const search::StageView& view, Shared& shared)
      : shared_(shared),
        samples_(static_cast<const Byte*>(view.current().data)),
        stride_(static_cast<int>(view.current().stride * sizeof(Sample))),
        has_mask_(view.mask().data != nullptr) {}

  /// These count cells, which lie in raster order.
  MVFIELD_DEVICE int columns() const { return kSquare ? kAcross : columns_; }
  MVFIELD_DEVICE int rows() const { return kSquare ? kAcross : rows_; }
  MVFIELD_DEVICE int count() const { return columns() * rows(); }
  MVFIELD_DEVICE int row_of(int cell) const {
    return kSquare ? static_cast<int>(static_cast<Word>(cell) / kAcross) : cell * reciprocal_ >> 16;
  }
  MVFIELD_DEVICE int column_of(int cell) const { return cell - row_of(cell) * columns(); }
  MVFIELD_DEVICE search::BlockPos place_of(int cell) const {
    return {column_of(cell), row_of(cell)};
  }

  MVFIELD_DEVICE int units() const { return count() / (kUnitColumns * kUnitRows); }
  /// Its first cell.
  MVFIELD_DEVICE search::BlockPos place_of_unit(int unit) const {
    const search::BlockPos place = place_of(unit * kUnitColumns);
    return {place.column, place.row * kUnitRows};
  }

  /// As mask_touches().
  MVFIELD_DEVICE bool hides() const { return hides_; }
  /// Some samples of its cells may not count.
  MVFIELD_DEVICE bool masked() const { return masked_; }
  MVFIELD_DEVICE const Cell& samples(int cell) const { return shared_.samples[cell]; }
  /// All ones in the samples that count.
  MVFIELD_DEVICE Cell keep(int cell) const {
    return kSquare ? shared_.keep[cell] : Cell::ones_at(shared_.counted[cell]);
  }

  /// The wave must have finished with the block before.
  MVFIELD_DEVICE void load(const search::StageView& view, Rect area) {
    columns_ = search::divide_up(area.width, kUnitColumns * kCellSide) * kUnitColumns;
    rows_ = search::divide_up(area.height, kUnitRows * kCellSide) * kUnitRows;
    reciprocal_ = reciprocal_of(columns_);
    hides_ = has_mask_ && mask_touches<Isa>(view.mask(), area);
    masked_ = hides_ || area.width < columns() * kCellSide || area.height < rows() * kCellSide;
    const WordReader<Isa, Sample> reader(Isa::row_at(samples_, stride_, area.y),
                                         area.x * int{sizeof(Sample)}, stride_);
    if constexpr (kSquare) {
      load_words(reader);
    } else {
      load_cells(reader);
    }
    Isa::sync_wave();
    if (masked_) apply_mask(view.mask(), area);
  }

 private:
  MVFIELD_DEVICE void load_words(const WordReader<Isa, Sample>& reader) const {
    for (int first = 0; first < count() * Cell::kWords; first += Isa::kWave) {
      const auto i = static_cast<Word>(first + Isa::lane());
      const auto cell = static_cast<int>(i / Cell::kWords);
      const auto word = static_cast<int>(i % Cell::kWords);
      if (cell >= count()) break;
      shared_.samples[cell].words[word] =
          reader.word(column_of(cell) * Cell::kRowWords + word % Cell::kRowWords,
                      row_of(cell) * kCellSide + word / Cell::kRowWords);
    }
  }

  /// These come from far memory, so a lane asks for two cells before it waits.
  MVFIELD_DEVICE void load_cells(const WordReader<Isa, Sample>& reader) const {
    MVFIELD_KEEP_LOOP
    for (int cell = Isa::lane(); cell < count(); cell += 2 * Isa::kWave) {
      const int next = cell + Isa::kWave < count() ? cell + Isa::kWave : cell;
      const Cell first = reader.from(place_of(cell)).cell(0, 0);
      shared_.samples[next] = reader.from(place_of(next)).cell(0, 0);
      shared_.samples[cell] = first;
    }
  }

  MVFIELD_DEVICE void apply_mask(const search::Surface& mask, Rect area) const {
    MVFIELD_KEEP_LOOP
    for (int cell = Isa::lane(); cell < count(); cell += Isa::kWave) {
      const Word bits = counted_samples(area, area.x + column_of(cell) * kCellSide,
                                        area.y + row_of(cell) * kCellSide, hides_, mask);
      const Cell ones = Cell::ones_at(bits);
      shared_.samples[cell] = CellMath<Isa, Sample>::kept(shared_.samples[cell], ones);
      if constexpr (kSquare) {
        shared_.keep[cell] = ones;
      } else {
        shared_.counted[cell] = static_cast<Deep>(bits);
      }
    }
    Isa::sync_wave();
  }

  Shared& shared_;
  const Byte* samples_;
  int stride_;  ///< In bytes.
  bool has_mask_;
  bool hides_ = false;
  bool masked_ = false;
  int columns_ = 0;
  int rows_ = 0;
  int reciprocal_ = 0;
};

/// What the Scorers over a PackedBlock have in common.
template <class Isa, class Sample, class Block>
class BlockMatcher {
 public:
  using Shared = typename Block::Shared;

  MVFIELD_DEVICE BlockMatcher(const StageLaunch& launch, const search::StageView& view,
                              Shared& shared)
      : launch_(launch), view_(view), block_(view, shared), reference_(launch, view) {}

  MVFIELD_DEVICE void load(Rect area) {
    area_ = area;
    block_.load(view_, area);
  }
  MVFIELD_DEVICE Wide probes(const search::StepBatch& batch) const {
    return probe_all<Isa, Sample>(launch_, batch);
  }
  MVFIELD_DEVICE Word scored() const { return Wave<Isa>::sum(scored_) / Isa::kWave; }

 protected:
  MVFIELD_DEVICE LumaPrediction<Isa, Sample> predict(Vector v, bool blends) const {
    return {reference_, area_.x, area_.y, v, blends};
  }

  const StageLaunch& launch_;
  const search::StageView& view_;
  Block block_;
  BorderedPlane<Isa, Sample> reference_;
  Rect area_;
  Word scored_ = 0;  ///< The mean over the lanes is the count of candidates.
};

}  // namespace mvfield::kernels::gpu
