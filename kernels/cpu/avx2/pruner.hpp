// An exact scan that scores few of its candidates.
//
// The SAD of a box is at least the difference of its sums. So each candidate meets three bounds,
// each dearer and tighter than the last, and all with the rate added:
//   1. a cell of 4x4 candidates, by the range of its 8x8 sums: 16 cells in a vector;
//   2. the candidates of a cell, by their 8x8 sums: one cell in a vector;
//   3. the same, by their 4x4 sums.
#pragma once

#include <array>
#include <cmath>
#include <span>

#include "kernels/cpu/avx2/box_sums.hpp"
#include "kernels/cpu/avx2/intrinsics.hpp"
#include "kernels/cpu/scorer.hpp"

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {

/// For each mask of eight bits, the places of those that are set.
inline constexpr auto kSetBits = [] {
  std::array<std::array<std::uint8_t, 8>, 256> places{};
  for (int mask = 0; mask < 256; ++mask) {
    for (int bit = 0, count = 0; bit < 8; ++bit) {
      if ((mask >> bit & 1) != 0) places[mask][count++] = static_cast<std::uint8_t>(bit);
    }
  }
  return places;
}();

/// `Side` is that of a square block, or 0 for any size. The block's corner must be on a cell's, and
/// the block must hold an 8x8 box. Samples that fill no box add nothing to the bounds.
template <class Sample, int Side>
class Pruner {
 public:
  Pruner(BoxSums& sums, Metric metric) : sums_(sums), metric_(metric) {}

  void load(Rows<const Sample> block, Rect area) {
    area_ = area;
    for (int y = 0; y < cells_down(); ++y) {
      for (int x = 0; x < cells_across(); x += 2) sum_two_boxes(block, x, y);
    }
    for (int y = 0; y + 1 < cells_down(); y += 2) {
      for (int x = 0; x + 1 < cells_across(); x += 2) {
        large_[y / 2][x / 2] =
            small_[y][x] + small_[y][x + 1] + small_[y + 1][x] + small_[y + 1][x + 1];
      }
    }
  }

  /// Calls score(vector) for each candidate that may not cost more than `best`, which score()
  /// lowers.
  template <class Score>
  void scan(const search::Window& window, const Rate& rate, const Choice& best, Score score) {
    for (int y = window.min.y & -kCellSpan; y <= window.max.y; y += kPartSpan) {
      for (int x = window.min.x & -kCellSpan; x <= window.max.x; x += kPartSpan) {
        begin_part(window.cut(x, y, x + kPartSpan - 4, y + kPartSpan - 4), rate);
        scan_part(best, score);
      }
    }
  }

 private:
  static constexpr int kCellSpan = 4 * search::kWholePixel;
  static constexpr int kPartCells = 24;  ///< A window is taken in squares of this many cells.
  static constexpr int kPartSpan = kPartCells * kCellSpan;
  static constexpr int kBlockCells = (Side != 0 ? Side : kMaxBlockSide) / 4;

  /// One direction of a part. Positions outside the window have a saturated rate.
  struct Axis {
    int first = 0;  ///< The vector component at the first cell's corner.
    int cells = 0;
    alignas(16) std::uint16_t rates[4 * kPartCells];
    alignas(16) std::uint16_t cell_rates[kPartCells];
    std::array<int, 4> source{0, -1};  ///< The arguments of set(), which neighbours often share.

    void set(int low, int high, int predictor, int lambda) {
      if (low == source[0] && high == source[1] && predictor == source[2] && lambda == source[3])
        return;
      source = {low, high, predictor, lambda};
      first = low & -kCellSpan;
      cells = (high - first) / kCellSpan + 1;
      for (int i = 0; i < cells; i += 2) {
        const int start = first + i * kCellSpan;
        const __m128i outside =
            _mm_or_si128(_mm_xor_si128(lanes_from((low - start) / 4), _mm_set1_epi16(-1)),
                         lanes_from((high - start) / 4 + 1));
        store16(rates + std::ptrdiff_t{4} * i,
                _mm_or_si128(rates_from(start - predictor, lambda), outside));
      }
      for (int i = 0; i < cells; i += 8) {
        const __m128i starts = _mm_add_epi16(low_half(words(first + i * kCellSpan - predictor)),
                                             _mm_setr_epi16(0, 16, 32, 48, 64, 80, 96, 112));
        const __m128i nearest = _mm_max_epi16(
            starts, _mm_min_epi16(_mm_add_epi16(starts, _mm_set1_epi16(12)), _mm_setzero_si128()));
        store16(cell_rates + i, _mm_mullo_epi16(golomb_bits(nearest), low_half(words(lambda))));
      }
    }
  };

  int cells_across() const { return Side != 0 ? Side / 4 : area_.width / 4; }
  int cells_down() const { return Side != 0 ? Side / 4 : area_.height / 4; }

  void sum_two_boxes(Rows<const Sample> block, int x, int y) {
    const int bytes = std::min(cells_across() - x, 2) * 4 * static_cast<int>(sizeof(Sample));
    __m128i columns = _mm_setzero_si128();
    for (int row = 4 * y; row < 4 * y + 4; ++row) {
      const __m128i samples = load_some(block[row] + 4 * x, bytes);
      columns = _mm_add_epi16(columns, sizeof(Sample) == 1 ? _mm_cvtepu8_epi16(samples) : samples);
    }
    const __m128i pairs = _mm_madd_epi16(columns, _mm_set1_epi16(1));
    const __m128i boxes = _mm_mullo_epi32(_mm_add_epi32(pairs, _mm_shuffle_epi32(pairs, 0xb1)),
                                          _mm_set1_epi32(0x10001));
    _mm_storeu_si64(&small_[y][x], _mm_shuffle_epi32(boxes, 0b10'00));
  }

  void begin_part(const search::Window& part, const Rate& rate) {
    // Only SAD is in the units of the bounds. The others do without the rate, or with less of it.
    const int lambda = metric_ == Metric::ssd
                           ? 0
                           : static_cast<int>(std::min<Cost>(
                                 rate.lambda * (metric_ == Metric::satd ? 2 : 1), kLaneLambda));
    part_ = part;
    across_.set(part.min.x, part.max.x, rate.predictor.x, lambda);
    down_.set(part.min.y, part.max.y, rate.predictor.y, lambda);
    first_column_ = area_.x / 4 + across_.first / kCellSpan;
    const int first_row = area_.y / 4 + down_.first / kCellSpan;
    const int count = down_.cells + cells_down() - 1;
    if (first_row == first_row_ && count <= row_count_) return;
    first_row_ = first_row;
    row_count_ = count;
    for (int i = 0; i < count; ++i) rows_[i] = sums_.row(first_row + i);
  }

  /// The greatest bound that a candidate of this cost can have. SATD holds half of each 4x4 sum,
  /// and SSD is at least SAD squared over the number of samples.
  __m256i limit_for(Cost cost) const {
    cost = std::min<Cost>(cost, UINT32_MAX);
    if (metric_ == Metric::satd) cost *= 2;
    if (metric_ == Metric::ssd) {
      cost =
          static_cast<Cost>(std::sqrt(static_cast<double>(cost) * area_.width * area_.height)) + 1;
    }
    return words(static_cast<int>(std::min<Cost>(cost, UINT16_MAX)));
  }

  static __m256i at_most(__m256i bounds, __m256i limit) {
    return _mm256_cmpeq_epi16(_mm256_min_epu16(bounds, limit), bounds);
  }

  template <class Score>
  void scan_part(const Choice& best, Score& score) {
    __m256i limit = limit_for(best.cost);
    const int count = sift_large(sift_cells(limit), limit);
    for (int i = 0; i < count; ++i) {
      const int row = kept_[i] >> 8;
      const int column = kept_[i] & 0xff;
      unsigned hits = _mm256_movemask_epi8(at_most(small_bounds(column, row), limit)) & 0x55555555U;
      if (hits == 0) continue;
      for (; hits != 0; hits &= hits - 1) {
        const auto lane = static_cast<int>(_tzcnt_u32(hits) / 2);
        const Vector v = search::vector_of(across_.first + column * kCellSpan + lane % 4 * 4,
                                           down_.first + row * kCellSpan + lane / 4 * 4);
        if (part_.contains(v)) score(v);
      }
      limit = limit_for(best.cost);
    }
  }

  /// Lists the cells that pass the first bound, without a branch that depends on one. A vector
  /// takes the first 16 cells of a row, and what is left of two rows.
  int sift_cells(__m256i limit) {
    const int wide = across_.cells > 8 ? 16 : 0;
    const auto passed = [&](__m256i bounds) {
      const __m256i lanes = at_most(bounds, limit);
      return static_cast<unsigned>(_mm256_movemask_epi8(_mm256_packs_epi16(lanes, lanes)));
    };
    int count = 0;
    const unsigned second_eight = _bzhi_u32(0xff, std::max(across_.cells - 8, 0));
    for (int row = 0; row < down_.cells && wide != 0; ++row) {
      const unsigned mask = passed(bounds_of_sixteen(row));
      count = list(list(count, mask & 0xff, 0, row), mask >> 16 & second_eight, 8, row);
    }
    const unsigned rest = _bzhi_u32(0xff, std::max(across_.cells - wide, 0));
    for (int row = 0; row < down_.cells && rest != 0; row += 2) {
      const int next = std::min(row + 1, down_.cells - 1);
      const unsigned mask = passed(bounds_of_two_eights(wide, row, next));
      count =
          list(list(count, mask & rest, wide, row), next > row ? mask >> 16 & rest : 0, wide, next);
    }
    return count;
  }

  int list(int count, unsigned mask, int column, int row) {
    const __m128i places = _mm_cvtepu8_epi16(load8(kSetBits[mask].data()));
    store16(cells_ + count, _mm_add_epi16(places, low_half(words(row << 8 | column))));
    return count + _mm_popcnt_u32(mask);
  }

  /// Keeps the cells in which some candidate passes the second bound.
  int sift_large(int count, __m256i limit) {
    int kept = 0;
    for (int i = 0; i < count; ++i) {
      const std::uint16_t cell = cells_[i];
      kept_[kept] = cell;
      kept +=
          _mm256_movemask_epi8(at_most(large_bounds(cell & 0xff, cell >> 8), limit)) != 0 ? 1 : 0;
    }
    return kept;
  }

  __m256i bounds_of_sixteen(int row) const {
    return cell_bounds(_mm256_add_epi16(load32(across_.cell_rates), words(down_.cell_rates[row])),
                       [&](auto range, int x, int y) {
                         return load32(rows_[row + y].*range + first_column_ + x);
                       });
  }

  __m256i bounds_of_two_eights(int column, int upper, int lower) const {
    const __m256i down = _mm256_set_m128i(low_half(words(down_.cell_rates[lower])),
                                          low_half(words(down_.cell_rates[upper])));
    return cell_bounds(_mm256_add_epi16(both_halves(load16(across_.cell_rates + column)), down),
                       [&](auto range, int x, int y) {
                         const int at = first_column_ + column + x;
                         return load16_pair(rows_[upper + y].*range + at,
                                            rows_[lower + y].*range + at);
                       });
  }

  /// Adds how far each of the block's large sums lies outside the range of a cell's.
  template <class Load>
  __m256i cell_bounds(__m256i bounds, Load load) const {
    for (int y = 0; y + 1 < cells_down(); y += 2) {
      for (int x = 0; x + 1 < cells_across(); x += 2) {
        const __m256i own = repeated(large_[y / 2][x / 2]);
        bounds = _mm256_adds_epu16(
            bounds, _mm256_or_si256(_mm256_subs_epu16(load(&SumRow::least, x, y), own),
                                    _mm256_subs_epu16(own, load(&SumRow::greatest, x, y))));
      }
    }
    return bounds;
  }

  __m256i large_bounds(int column, int row) const {
    __m256i bounds = rates_of(column, row);
    for (int y = 0; y + 1 < cells_down(); y += 2) {
      const CellSums* sums = rows_[row + y].large + first_column_ + column;
      for (int x = 0; x + 1 < cells_across(); x += 2) {
        const __m256i own = repeated(large_[y / 2][x / 2]);
        bounds = _mm256_adds_epu16(bounds, sizeof(Sample) == 1 ? distance15(sums + x, own)
                                                               : distance16(load32(sums + x), own));
      }
    }
    return bounds;
  }

  __m256i small_bounds(int column, int row) const {
    __m256i bounds = rates_of(column, row);
    for (int y = 0; y < cells_down(); ++y) {
      const CellSums* sums = rows_[row + y].small + first_column_ + column;
      __m256i line = distance15(sums, repeated(small_[y][0]));
      for (int x = 1; x < cells_across(); ++x) {
        line = _mm256_adds_epu16(line, distance15(sums + x, repeated(small_[y][x])));
      }
      bounds = _mm256_adds_epu16(bounds, line);
    }
    return bounds;
  }

  __m256i rates_of(std::ptrdiff_t column, std::ptrdiff_t row) const {
    const __m256i each_row = _mm256_setr_epi8(0, 1, 0, 1, 0, 1, 0, 1, 2, 3, 2, 3, 2, 3, 2, 3, 4, 5,
                                              4, 5, 4, 5, 4, 5, 6, 7, 6, 7, 6, 7, 6, 7);
    return _mm256_adds_epu16(
        _mm256_broadcastq_epi64(load8(across_.rates + 4 * column)),
        _mm256_shuffle_epi8(_mm256_broadcastq_epi64(load8(down_.rates + 4 * row)), each_row));
  }

  static __m256i distance15(const CellSums* sums, __m256i own) {
    return _mm256_abs_epi16(_mm256_sub_epi16(own, load32(sums)));
  }
  static __m256i repeated(std::uint32_t twice) {
    return _mm256_set1_epi32(static_cast<int>(twice));
  }

  BoxSums& sums_;
  Metric metric_;
  Rect area_;
  // The block's own sums, each in both halves of a word, which is broadcast with a mere load.
  std::uint32_t small_[kBlockCells][kBlockCells];
  std::uint32_t large_[kBlockCells / 2][kBlockCells / 2];

  search::Window part_;
  Axis across_;
  Axis down_;
  int first_column_ = 0;
  int first_row_ = 0;
  int row_count_ = 0;
  SumRow rows_[kPartCells + kBlockCells];
  std::uint16_t cells_[kPartCells * kPartCells + 8];  ///< row << 8 | column
  std::uint16_t kept_[kPartCells * kPartCells];
};

}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2
