// 8-bit cells that no prepared plane holds: luma through a separable filter, and chroma.
#pragma once

#include "kernels/gpu/device/packed_block.hpp"

namespace mvfield::kernels::gpu {

/// search::separable_sample() for the cells of a block.
template <class Isa>
class FilteredCells {
 public:
  using Cell = PackedCell<Byte>;

  /// (x, y) is the whole pixel at which the block starts.
  MVFIELD_DEVICE FilteredCells(const BorderedPlane<Isa, Byte>& plane, int x, int y,
                               const search::Taps& taps)
      : reader_(plane.at(x - search::kTapsBefore, y - search::kTapsBefore)),
        taps_(taps),
        across_{word_of(taps.across, 0), word_of(taps.across, 1)},
        down_{word_of(taps.down, 0), word_of(taps.down, 1)} {}

  MVFIELD_DEVICE Cell cell(int column, int row) const {
    int sums[kCellSide][kCellSide] = {};
    MVFIELD_UNROLL
    for (int r = 0; r < kCellSide + search::kTaps - 1; ++r) {
      const Chunk filtered = first_pass(column, row * kCellSide + r);
      MVFIELD_UNROLL
      for (int i = 0; i < kCellSide * kCellSide; ++i) {
        const int tap = r - i / kCellSide;
        if (tap < 0 || tap >= search::kTaps) continue;
        sums[i / kCellSide][i % kCellSide] +=
            static_cast<std::int8_t>(down_[tap / 4] >> tap % 4 * 8) *
            static_cast<int>(filtered.words[i % kCellSide]);
      }
    }
    Cell cell;
    MVFIELD_UNROLL
    for (int y = 0; y < kCellSide; ++y) {
      cell.words[y] = packed<Byte>([&](int x) { return taps_.second_pass(sums[y][x]); }, 0);
    }
    return cell;
  }

 private:
  static_assert(alignof(search::FilterBank) >= alignof(Word));
  MVFIELD_DEVICE static Word word_of(const std::int8_t* taps, int index) {
    return reinterpret_cast<const Word*>(taps)[index];
  }

  MVFIELD_DEVICE Chunk first_pass(int column, int y) const {
    const Word words[] = {reader_.word(column, y), reader_.word(column + 1, y),
                          reader_.word(column + 2, y)};
    Chunk filtered;
    MVFIELD_UNROLL
    for (int x = 0; x < kCellSide; ++x) {
      const int half = Isa::signed_dot(Isa::funnel(words[0], words[1], 8 * x), across_[0], 0);
      const int sum = Isa::signed_dot(Isa::funnel(words[1], words[2], 8 * x), across_[1], half);
      filtered.words[x] = static_cast<Word>(taps_.first_pass(sum));
    }
    return filtered;
  }

  WordReader<Isa, Byte> reader_;
  search::Taps taps_;
  Word across_[2];
  Word down_[2];
};

/// The chroma of a block at one vector.
template <class Isa>
class ChromaCells {
 public:
  MVFIELD_DEVICE ChromaCells(const search::StageView& view, Rect luma_area, Vector v)
      : view_(view),
        rules_(*view.rules),
        area_(search::chroma_area(rules_, luma_area)),
        shift_(search::chroma_shift(rules_, v)) {}

  /// The distortion of every `step`-th cell of both planes.
  MVFIELD_DEVICE Wide part(int first, int step) const {
    const int columns = search::divide_up(area_.width, kCellSide);
    const int count = 2 * columns * search::divide_up(area_.height, kCellSide);
    Wide sum = 0;
    MVFIELD_KEEP_LOOP
    for (int i = first; i < count; i += step) {
      const int x = area_.x + i / 2 % columns * kCellSide;
      const int y = area_.y + i / 2 / columns * kCellSide;
      const Cell keep = counted(x, y);
      sum += Math::distortion(view_.stage->metric, Math::kept(predicted(i % 2, x, y), keep),
                              Math::kept(current(i % 2, x, y), keep));
    }
    return sum;
  }

 private:
  using Cell = PackedCell<Byte>;
  using Math = CellMath<Isa, Byte>;

  template <class Source>
  MVFIELD_DEVICE static Cell cell_of(const Source& at) {
    Cell cell;
    MVFIELD_UNROLL
    for (int y = 0; y < kCellSide; ++y) {
      cell.words[y] = packed<Byte>([&](int x) { return at(x, y); }, 0);
    }
    return cell;
  }

  MVFIELD_DEVICE Cell counted(int left, int top) const {
    const search::Surface& mask = view_.mask();
    Cell keep = cell_of([&](int x, int y) {
      return left + x < area_.right() && top + y < area_.bottom() ? 0xff : 0;
    });
    if (mask.data == nullptr) return keep;
    return cell_of([&](int x, int y) {
      const bool counts =
          keep.at(x, y) != 0 && !search::is_masked(mask, (left + x) << rules_.chroma_shift_x,
                                                   (top + y) << rules_.chroma_shift_y);
      return counts ? 0xff : 0;
    });
  }

  MVFIELD_DEVICE Cell current(int plane, int left, int top) const {
    const search::Extended<Byte> source{view_.job->frame.chroma[plane]};
    return cell_of([&](int x, int y) { return source(left + x, top + y); });
  }

  MVFIELD_DEVICE Cell predicted(int plane, int left, int top) const {
    const search::Extended<Byte> source{view_.job->references[0].chroma[plane],
                                        search::chroma_outside(rules_)};
    constexpr int kSide = kCellSide + 1;
    int at[kSide][kSide];
    MVFIELD_UNROLL
    for (int i = 0; i < kSide * kSide; ++i) {
      at[i / kSide][i % kSide] = source(left + shift_.x + i % kSide, top + shift_.y + i / kSide);
    }
    return cell_of([&](int x, int y) {
      return search::chroma_blend(at[y][x], at[y][x + 1], at[y + 1][x], at[y + 1][x + 1], shift_);
    });
  }

  const search::StageView& view_;
  const search::Rules& rules_;
  Rect area_;
  search::ChromaShift shift_;
};

}  // namespace mvfield::kernels::gpu
