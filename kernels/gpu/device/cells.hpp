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

  /// All ones in the samples whose bits are set, in raster order.
  MVFIELD_DEVICE static PackedCell ones_at(Word bits) {
    PackedCell cell;
    MVFIELD_UNROLL
    for (int i = 0; i < kWords; ++i) {
      cell.words[i] = sizeof(Sample) == 1 ? ((bits >> 4 * i & 15) * 0x204081 & 0x1010101) * 0xff
                                          : ((bits >> 2 * i & 3) * 0x8001 & 0x10001) * 0xffff;
    }
    return cell;
  }

  /// Moves all samples one place forwards, and puts this one last. So a loop can fill a cell.
  MVFIELD_DEVICE void shift_in(int sample) {
    constexpr int kBits = 8 * sizeof(Sample);
    MVFIELD_UNROLL
    for (int i = 0; i < kWords; ++i) {
      const Word next = i + 1 < kWords ? words[i + 1] : static_cast<Word>(sample);
      words[i] = words[i] >> kBits | next << (32 - kBits);
    }
  }
};

/// In 65536ths, so that a multiplication divides the index of a cell by a count of columns.
MVFIELD_DEVICE int reciprocal_of(int columns) {
  return static_cast<int>(65536U / static_cast<Word>(columns)) + 1;
}

/// Reads words from any sample of a plane on, by way of the aligned words that hold them.
template <class Isa, class Sample>
class WordReader {
 public:
  using Cell = PackedCell<Sample>;

  WordReader() = default;
  /// `origin` is aligned. The others count bytes.
  MVFIELD_DEVICE WordReader(const Byte* origin, int offset, int stride)
      : first_(origin + (offset & -4)), bits_(offset * 8), stride_(stride) {}

  MVFIELD_DEVICE Word word(int column, int row) const { return word_from(at(column, row)); }

  /// The word that holds the first sample of word().
  MVFIELD_DEVICE Word aligned_word(int column, int row) const { return Isa::load(at(column, row)); }

  /// A row of the first cell, and a word that starts with the sample after it.
  MVFIELD_DEVICE void words_and_a_sample(int row, Word (&words)[Cell::kRowWords + 1]) const {
    Word low = aligned_word(0, row);
    MVFIELD_UNROLL
    for (int i = 0; i <= Cell::kRowWords; ++i) {
      const Word high = i < Cell::kRowWords ? aligned_word(i + 1, row) : 0;
      words[i] = Isa::funnel(low, high, bits_);
      low = high;
    }
  }

  /// The same reader, from so many cells further on.
  MVFIELD_DEVICE WordReader from(search::BlockPos place) const {
    WordReader moved = *this;
    moved.first_ =
        reinterpret_cast<const Byte*>(at(place.column * Cell::kRowWords, place.row * kCellSide));
    return moved;
  }

  /// `column` and `row` count cells.
  MVFIELD_DEVICE Cell cell(int column, int row) const {
    Cell cell;
    MVFIELD_UNROLL
    for (int i = 0; i < Cell::kWords; ++i) {
      cell.words[i] = word(column * Cell::kRowWords + i % Cell::kRowWords,
                           row * kCellSide + i / Cell::kRowWords);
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

  const Byte* first_ = nullptr;
  int bits_ = 0;
  int stride_ = 0;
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

  /// search::weighted(). For bytes, a dot product both picks a sample and scales it.
  MVFIELD_DEVICE static Cell weighted(Cell cell, Weight weight, int peak) {
    MVFIELD_UNROLL
    for (Word& word : cell.words) {
      const auto at = [&](int i) {
        if (!kBytes) return search::weighted(sample_in<Sample>(word, i), weight, peak);
        const auto bias = static_cast<Word>(32 + 64 * weight.offset);
        return static_cast<int>(Isa::dot(word, static_cast<Word>(weight.scale) << 8 * i, bias)) >>
               6;
      };
      word = kBytes ? Isa::saturated(at(0), at(1), at(2), at(3)) : packed<Sample>(at, 0);
    }
    return cell;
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

  /// Isa::slide() at either depth, for a row of a cell. `reference` is twice as long.
  template <bool kMasked>
  MVFIELD_DEVICE static void slide(const Word* reference, const Word* current, const Word* keep,
                                   Chunk& sums) {
    if constexpr (kBytes) {
      Isa::template slide<kMasked>(reference[0], reference[1], *current, sums, *keep);
    } else {
      MVFIELD_UNROLL
      for (int i = 0; i < 8; ++i) {
        const Word* words = reference + i / 4 + i % 2;
        const Word match = i / 2 % 2 == 0 ? words[0] : words[0] >> 16 | words[1] << 16;
        Word& sum = sums.words[i / 2];
        sum = Isa::deep_sad(kMasked ? match & keep[i % 2] : match, current[i % 2], sum);
      }
    }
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

  /// The transform of the differences in one row.
  MVFIELD_DEVICE static search::Quad transformed(const Cell& a, const Cell& b, int y) {
    if constexpr (!kBytes) {
      const auto pair = [&](int word, int sign) {
        return Isa::pair_dot(a.words[2 * y + word], 1, sign,
                             Isa::pair_dot(b.words[2 * y + word], -1, -sign, 0));
      };
      const search::Quad half{pair(0, 1), pair(0, -1), pair(1, 1), pair(1, -1)};
      return {half.a + half.c, half.b + half.d, half.a - half.c, half.b - half.d};
    } else if constexpr (Isa::kHasSignedDot) {
      const auto dot = [&](Word signs) {
        constexpr Word kNegate = 0xfefefefe;
        return Isa::signed_dot(a.words[y], signs, Isa::signed_dot(b.words[y], signs ^ kNegate, 0));
      };
      return {dot(0x01010101), dot(0xff01ff01), dot(0xffff0101), dot(0x01ffff01)};
    } else {
      const auto at = [&](int x) { return a.at(x, y) - b.at(x, y); };
      return search::Quad{at(0), at(1), at(2), at(3)}.hadamard();
    }
  }

  /// The last butterfly of the columns is left out, because |p + q| + |p - q| is twice the greater
  /// of |p| and |q|.
  MVFIELD_DEVICE static Word satd(const Cell& a, const Cell& b) {
    const auto greater = [](int p, int q) {
      return search::greatest(search::magnitude(p), search::magnitude(q));
    };
    const auto column = [&](int p, int q, int r, int s) {
      return greater(p + q, r + s) + greater(p - q, r - s);
    };
    const search::Quad p = transformed(a, b, 0), q = transformed(a, b, 1);
    const search::Quad r = transformed(a, b, 2), s = transformed(a, b, 3);
    return static_cast<Word>(column(p.a, q.a, r.a, s.a) + column(p.b, q.b, r.b, s.b) +
                             column(p.c, q.c, r.c, s.c) + column(p.d, q.d, r.d, s.d));
  }
};

}  // namespace mvfield::kernels::gpu
