// The 4x4 cells of search/rules/metrics.hpp, as packed words.
#pragma once

#include "kernels/gpu/device/planes.hpp"
#include "search/rules/metrics.hpp"

namespace mvfield::kernels::gpu {

using search::kCellSide;

template <class Sample>
struct alignas(16) PackedCell {
  static constexpr int kRowWords = kCellSide / kPerWord<Sample>;
  static constexpr int kWords = kCellSide * kRowWords;

  Word words[kWords];

  MVFIELD_DEVICE int at(int x, int y) const {
    return sample_in<Sample>(words[y * kRowWords + x / kPerWord<Sample>], x % kPerWord<Sample>);
  }
};

/// Reads words from any sample of a plane on, by way of the aligned words that hold them.
template <class Isa, class Sample>
class WordReader {
 public:
  using Cell = PackedCell<Sample>;

  /// `origin` is aligned. The others count bytes.
  MVFIELD_DEVICE WordReader(const Byte* origin, int offset, int stride)
      : first_(origin + (offset & -4)), bits_(offset * 8), stride_(stride) {}

  MVFIELD_DEVICE Word word(int column, int row) const { return word_from(at(column, row)); }

  /// The word that holds the first sample of word().
  MVFIELD_DEVICE Word aligned_word(int column, int row) const { return Isa::load(at(column, row)); }

  /// `column` and `row` count cells.
  MVFIELD_DEVICE Cell cell(int column, int row) const {
    const auto* first =
        reinterpret_cast<const Byte*>(at(column * Cell::kRowWords, row * kCellSide));
    Cell cell;
    MVFIELD_UNROLL
    for (int i = 0; i < Cell::kWords; ++i) {
      const Byte* start = Isa::row_at(first, stride_, i / Cell::kRowWords);
      cell.words[i] = word_from(reinterpret_cast<const Word*>(start) + i % Cell::kRowWords);
    }
    return cell;
  }

 private:
  MVFIELD_DEVICE const Word* at(int column, int row) const {
    return reinterpret_cast<const Word*>(Isa::row_at(first_, stride_, row)) + column;
  }
  MVFIELD_DEVICE Word word_from(const Word* pair) const {
    return Isa::funnel(Isa::load(pair), Isa::load(pair + 1), bits_);
  }

  const Byte* first_;
  int bits_;
  int stride_;
};

template <class Isa, class Sample>
struct CellMath {
  using Cell = PackedCell<Sample>;
  static constexpr bool kBytes = sizeof(Sample) == 1;

  MVFIELD_DEVICE static Cell average(Cell a, const Cell& b) {
    MVFIELD_UNROLL
    for (int i = 0; i < Cell::kWords; ++i) {
      const Word p = a.words[i];
      const Word q = b.words[i];
      a.words[i] = kBytes ? Isa::average(p, q) : (p | q) - (((p ^ q) & 0xfffefffe) >> 1);
    }
    return a;
  }

  MVFIELD_DEVICE static Cell kept(Cell cell, const Cell& keep) {
    MVFIELD_UNROLL
    for (int i = 0; i < Cell::kWords; ++i) cell.words[i] &= keep.words[i];
    return cell;
  }

  MVFIELD_DEVICE static Word sad(const Cell& reference, const Cell current, Word sum) {
    MVFIELD_UNROLL
    for (int i = 0; i < Cell::kWords; ++i) {
      sum = kBytes ? Isa::sad(reference.words[i], current.words[i], sum)
                   : Isa::deep_sad(reference.words[i], current.words[i], sum);
    }
    return sum;
  }

  MVFIELD_DEVICE static Word masked_sad(const Cell& reference, const Cell current, const Cell keep,
                                        Word sum) {
    MVFIELD_UNROLL
    for (int i = 0; i < Cell::kWords; ++i) {
      sum = kBytes ? Isa::masked_sad(reference.words[i], current.words[i], keep.words[i], sum)
                   : Isa::deep_sad(reference.words[i] & keep.words[i], current.words[i], sum);
    }
    return sum;
  }

  MVFIELD_DEVICE static Wide distortion(Metric metric, const Cell& reference, const Cell current) {
    switch (metric) {
      case Metric::sad: return sad(reference, current, 0);
      case Metric::ssd: return ssd(reference, current);
      case Metric::satd: break;
    }
    return satd(reference, current);
  }

 private:
  MVFIELD_DEVICE static Wide ssd(const Cell& a, const Cell& b) {
    if constexpr (kBytes) {
      Word sum = 0;
      MVFIELD_UNROLL
      for (int i = 0; i < Cell::kWords; ++i) sum = Isa::ssd(a.words[i], b.words[i], sum);
      return sum;
    } else {
      Wide sum = 0;
      MVFIELD_UNROLL
      for (int i = 0; i < kCellSide * kCellSide; ++i) {
        const std::int64_t difference = a.at(i % 4, i / 4) - b.at(i % 4, i / 4);
        sum += static_cast<Wide>(difference * difference);
      }
      return sum;
    }
  }

  /// Dot products transform the rows. The last butterfly of the columns is left out, because
  /// |p + q| + |p - q| is twice the greater of |p| and |q|.
  MVFIELD_DEVICE static Word satd_by_dots(const Cell& a, const Cell& b) {
    constexpr Chunk kSigns{{0x01010101, 0xff01ff01, 0xffff0101, 0x01ffff01}};
    constexpr Word kNegate = 0xfefefefe;
    const auto greater = [](int p, int q) {
      return search::greatest(search::magnitude(p), search::magnitude(q));
    };
    Word sum = 0;
    MVFIELD_UNROLL
    for (const Word signs : kSigns.words) {
      int h[kCellSide];
      MVFIELD_UNROLL
      for (int y = 0; y < kCellSide; ++y) {
        h[y] = Isa::signed_dot(a.words[y], signs, Isa::signed_dot(b.words[y], signs ^ kNegate, 0));
      }
      sum += greater(h[0] + h[1], h[2] + h[3]) + greater(h[0] - h[1], h[2] - h[3]);
    }
    return sum;
  }

  MVFIELD_DEVICE static Wide satd(const Cell& a, const Cell& b) {
    if constexpr (kBytes && Isa::kHasSignedDot) return satd_by_dots(a, b);
    const auto row = [&](int y) {
      return search::Quad{a.at(0, y) - b.at(0, y), a.at(1, y) - b.at(1, y), a.at(2, y) - b.at(2, y),
                          a.at(3, y) - b.at(3, y)};
    };
    return static_cast<Word>(search::satd_of_rows(row(0), row(1), row(2), row(3)));
  }
};

}  // namespace mvfield::kernels::gpu
