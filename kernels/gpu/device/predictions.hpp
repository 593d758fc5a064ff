// The planes of a prepared frame, and the cells that a vector predicts from them.
#pragma once

#include "kernels/gpu/device/cells.hpp"

namespace mvfield::kernels::gpu {

/// A plane with a border, which others of its size may follow. Nothing changes along a way out
/// through the border, so a block that would leave it stops within it instead.
template <class Isa, class Sample>
class BorderedPlane {
 public:
  using Reader = WordReader<Isa, Sample>;

  /// The stage's reference. A launch knows the size of its own level without a load.
  MVFIELD_DEVICE BorderedPlane(const StageLaunch& launch, const search::StageView& view)
      : BorderedPlane(view.reference(), launch.view.grid.picture, launch.border) {
    if (launch.weighted.has(*view.job)) samples_ = launch.weighted.of(Isa::group_z());
  }
  MVFIELD_DEVICE BorderedPlane(const search::Surface& plane, Size size, int border)
      : samples_(static_cast<const Byte*>(plane.data)),
        stride_(static_cast<int>(plane.stride * sizeof(Sample))),
        size_(size),
        border_(border) {}

  /// From (x, y) on, in this plane or a later one. A multiple of 4 in x remains one.
  MVFIELD_DEVICE Reader at(int x, int y, int plane = 0) const {
    const int first = 8 - border_;
    x = search::clamp(x, first, (size_.width + 7) & -4);
    y = search::clamp(y, first, size_.height + 4);
    const int row = plane * (size_.height + 2 * border_) + y;
    return {Isa::row_at(samples_, stride_, row), x * int{sizeof(Sample)}, stride_};
  }

 private:
  const Byte* samples_;
  int stride_;  ///< In bytes.
  Size size_;
  int border_;
};

/// The luma that a vector predicts for the block at (x, y). A separable filter has a plane for each
/// of its 16 positions. H.264 has four, of half pixels, and blends two of them.
template <class Isa, class Sample>
class LumaPrediction {
 public:
  using Cell = PackedCell<Sample>;
  using Plane = BorderedPlane<Isa, Sample>;

  MVFIELD_DEVICE static bool needs_blend(const search::Rules& rules, Vector v) {
    return rules.filter == Filter::h264 && !search::is_whole(v);
  }

  /// `blends` must be true if `v` needs it, and may be true for a whole vector too.
  MVFIELD_DEVICE LumaPrediction(const Plane& plane, int x, int y, Vector v, bool blends)
      : blends_(blends) {
    x += v.x >> 2;
    y += v.y >> 2;
    if (!blends) {
      first_ = second_ = plane.at(x, y, quarter_plane(v));
      return;
    }
    const auto half = [&](int across, int down) {
      return plane.at(x + (across >> 1), y + (down >> 1), (across & 1) + 2 * (down & 1));
    };
    const search::HalfPair pair = search::h264_half_pair(v.x & 3, v.y & 3);
    first_ = half(pair.x0, pair.y0);
    second_ = half(pair.x1, pair.y1);
  }

  /// Reads cells from `place` on, in rows of kColumns that lie kRowStep apart. All are on their way
  /// before any is needed.
  template <int kColumns, int kRowStep, int kCount>
  MVFIELD_DEVICE void read(search::BlockPos place, Cell (&cells)[kCount]) const {
    const auto from = [&](const Reader& reader, int i) {
      return reader.from(place).cell(i % kColumns, i / kColumns * kRowStep);
    };
    if (blends_) {
      MVFIELD_UNROLL
      for (int i = 0; i < kCount; ++i) {
        cells[i] = CellMath<Isa, Sample>::average(from(first_, i), from(second_, i));
      }
    } else {
      MVFIELD_UNROLL
      for (int i = 0; i < kCount; ++i) cells[i] = from(first_, i);
    }
  }

  MVFIELD_DEVICE Cell cell(search::BlockPos place = {}) const {
    Cell cells[1];
    read<1, 1>(place, cells);
    return cells[0];
  }

 private:
  using Reader = WordReader<Isa, Sample>;

  Reader first_;
  Reader second_;
  bool blends_;
};

/// Whether the mask hides any sample of a block or of its chroma. It may say so for a near miss.
/// The wave calls it as one.
template <class Isa>
MVFIELD_DEVICE bool mask_touches(const search::Surface& mask, Rect area) {
  if (mask.data == nullptr) return false;
  Word hidden = 0;
  MVFIELD_KEEP_LOOP
  for (int y = (area.y & -2) + Isa::lane(); y < area.bottom(); y += Isa::kWave) {
    MVFIELD_KEEP_LOOP
    for (int x = area.x & -kChunkBytes; x < area.right(); x += kChunkBytes) {
      const Chunk chunk = Isa::load(reinterpret_cast<const Chunk*>(mask.at<Byte>(x, y)));
      hidden |= chunk.words[0] | chunk.words[1] | chunk.words[2] | chunk.words[3];
    }
  }
  return Isa::any(hidden != 0);
}

/// A bit for each sample of the cell at (x, y) that is in the area, and that the mask does not
/// hide. `hides` is what mask_touches() said. The shifts lead from the cell's plane to the mask.
MVFIELD_DEVICE Word counted_samples(Rect area, int x, int y, bool hides,
                                    const search::Surface& mask, int shift_x = 0, int shift_y = 0) {
  const int width = search::clamp(area.right() - x, 0, 4);
  const int height = search::clamp(area.bottom() - y, 0, 4);
  Word bits = ((1U << width) - 1) * (0x1111U >> 4 * (4 - height));
  MVFIELD_KEEP_LOOP
  for (int i = 0; hides && bits >> i != 0; ++i) {
    if ((bits >> i & 1) == 0) continue;
    if (search::is_masked(mask, (x + i % 4) << shift_x, (y + i / 4) << shift_y)) bits ^= 1U << i;
  }
  return bits;
}

/// The cells of a block in one kind of plane, in raster order, and which of their samples count.
template <class Sample>
class CellGrid {
 public:
  CellGrid() = default;
  MVFIELD_DEVICE CellGrid(Rect area, bool hides)
      : area_(area),
        columns_(search::divide_up(area.width, kCellSide)),
        reciprocal_(reciprocal_of(columns_)),
        hides_(hides) {}

  MVFIELD_DEVICE int count() const { return columns_ * search::divide_up(area_.height, kCellSide); }
  MVFIELD_DEVICE int x(int cell) const { return area_.x + (cell - row(cell) * columns_) * 4; }
  MVFIELD_DEVICE int y(int cell) const { return area_.y + row(cell) * kCellSide; }
  MVFIELD_DEVICE bool all_count() const {
    return !hides_ && ((area_.width | area_.height) & 3) == 0;
  }

  /// All ones in the samples that count.
  MVFIELD_DEVICE PackedCell<Sample> keep(int cell, const search::Surface& mask, int shift_x = 0,
                                         int shift_y = 0) const {
    return PackedCell<Sample>::ones_at(
        counted_samples(area_, x(cell), y(cell), hides_, mask, shift_x, shift_y));
  }

 private:
  MVFIELD_DEVICE int row(int cell) const { return cell * reciprocal_ >> 16; }

  Rect area_;
  int columns_ = 0;
  int reciprocal_ = 0;
  bool hides_ = false;
};

/// The chroma of a block. It stays in the cache, as shared memory has no room for it.
template <class Isa, class Sample>
class ChromaBlock {
 public:
  MVFIELD_DEVICE ChromaBlock(const StageLaunch& launch, const search::StageView& view)
      : launch_(launch), view_(view) {}

  MVFIELD_DEVICE void load(Rect luma_area, bool hides) {
    grid_ = {search::chroma_area(launch_.rules, luma_area), hides};
  }

  /// The distortion of every `step`-th cell of both planes. With two `sides`, the prediction is
  /// averaged with that of `other` from the other reference.
  template <class Cost>
  MVFIELD_DEVICE Cost part(Metric metric, int sides, Vector v, Vector other, int first,
                           int step) const {
    const search::Rules& rules = launch_.rules;
    Cost sum = 0;
    MVFIELD_KEEP_LOOP
    for (int i = first; i < 2 * grid_.count(); i += step) {
      const int x = grid_.x(i >> 1);
      const int y = grid_.y(i >> 1);
      Cell current = planes_of(view_.job->frame).at(x, y, i & 1).cell(0, 0);
      Cell predicted{};
      MVFIELD_KEEP_LOOP
      for (int turn = 0; turn < sides; ++turn) {
        const search::ChromaShift shift = search::chroma_shift(rules, turn == 0 ? v : other);
        const Plane planes = planes_of(view_.job->references[launch_.stage.side ^ turn]);
        const Cell cell = blended(planes.at(x + shift.x, y + shift.y, i & 1), shift);
        predicted = turn == 0 ? cell : Math::average(predicted, cell);
      }
      if (!grid_.all_count()) {
        const Cell keep =
            grid_.keep(i >> 1, view_.mask(), rules.chroma_shift_x, rules.chroma_shift_y);
        predicted = Math::kept(predicted, keep);
        current = Math::kept(current, keep);
      }
      sum += static_cast<Cost>(Math::distortion(metric, predicted, current));
    }
    return sum;
  }

 private:
  using Cell = PackedCell<Sample>;
  using Math = CellMath<Isa, Sample>;
  using Plane = BorderedPlane<Isa, Sample>;
  using Reader = WordReader<Isa, Sample>;

  MVFIELD_DEVICE Plane planes_of(const search::FramePlanes& frame) const {
    return {{frame.chroma[0].data, launch_.chroma.stride}, launch_.chroma.size, kChromaBorder};
  }

  MVFIELD_DEVICE static Cell blended(const Reader& reader, const search::ChromaShift& shift) {
    Word rows[kCellSide + 1][Cell::kRowWords + 1];
    MVFIELD_UNROLL
    for (int y = 0; y <= kCellSide; ++y) reader.words_and_a_sample(y, rows[y]);
    Cell cell;
    MVFIELD_UNROLL
    for (int i = 0; i < Cell::kWords; ++i) {
      const int y = i / Cell::kRowWords;
      cell.words[i] = blended_word(rows[y], rows[y + 1], i % Cell::kRowWords, shift);
    }
    return cell;
  }

  /// search::chroma_blend().
  MVFIELD_DEVICE static Word blended_word(const Word* upper, const Word* lower, int word,
                                          const search::ChromaShift& shift) {
    if constexpr (sizeof(Sample) == 1) {
      // A sum fits 16 bits, so a multiplication serves two samples.
      const auto pair = [](const Word* row, int x) {
        return (x == 0 ? row[0] : Isa::funnel(row[0], row[1], 8 * x)) & 0x00ff00ff;
      };
      const auto right = static_cast<Word>(shift.fraction_x);
      const auto down = static_cast<Word>(shift.fraction_y);
      const auto sums = [&](int x) {
        return (pair(upper, x) * (16 - right) + pair(upper, x + 1) * right) * (16 - down) +
               (pair(lower, x) * (16 - right) + pair(lower, x + 1) * right) * down + 0x00800080;
      };
      return (sums(0) >> 8 & 0x00ff00ff) | (sums(1) & 0xff00ff00);
    } else {
      const auto across = [&](const Word* row, int x) {
        const Word pair = x % 2 == 0 ? row[x / 2] : row[x / 2] >> 16 | row[x / 2 + 1] << 16;
        return Isa::pair_dot(pair, 16 - shift.fraction_x, shift.fraction_x, 0);
      };
      const auto blend = [&](int x) {
        return (across(upper, x) * (16 - shift.fraction_y) + across(lower, x) * shift.fraction_y +
                128) >>
               8;
      };
      return packed<Deep>(blend, 2 * word);
    }
  }

  const StageLaunch& launch_;
  const search::StageView& view_;
  CellGrid<Sample> grid_;
};

}  // namespace mvfield::kernels::gpu
