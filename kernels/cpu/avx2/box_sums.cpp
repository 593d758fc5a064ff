#include "kernels/cpu/avx2/box_sums.hpp"

#include <bit>
#include <utility>

#include "kernels/cpu/avx2/intrinsics.hpp"

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {
namespace {

/// The sums of four samples from each of 16 positions.
__m256i sums_across(const std::uint8_t* at) {
  const __m256i row = load16_pair(at, at + 8);
  return _mm256_mpsadbw_epu8(row, _mm256_setzero_si256(), 0);
}

__m256i sums_across(const std::uint16_t* at) {
  return _mm256_add_epi16(_mm256_add_epi16(load32(at), load32(at + 1)),
                          _mm256_add_epi16(load32(at + 2), load32(at + 3)));
}

/// Turns four rows of 16 positions into four cells.
void store_cells(const __m256i* rows, CellSums* cells) {
  const __m256i even_upper = _mm256_unpacklo_epi64(rows[0], rows[1]);
  const __m256i even_lower = _mm256_unpacklo_epi64(rows[2], rows[3]);
  const __m256i odd_upper = _mm256_unpackhi_epi64(rows[0], rows[1]);
  const __m256i odd_lower = _mm256_unpackhi_epi64(rows[2], rows[3]);
  _mm256_storeu2_m128i(reinterpret_cast<__m128i*>(cells[2].at),
                       reinterpret_cast<__m128i*>(cells[0].at), even_upper);
  _mm256_storeu2_m128i(reinterpret_cast<__m128i*>(cells[2].at + 8),
                       reinterpret_cast<__m128i*>(cells[0].at + 8), even_lower);
  _mm256_storeu2_m128i(reinterpret_cast<__m128i*>(cells[3].at),
                       reinterpret_cast<__m128i*>(cells[1].at), odd_upper);
  _mm256_storeu2_m128i(reinterpret_cast<__m128i*>(cells[3].at + 8),
                       reinterpret_cast<__m128i*>(cells[1].at + 8), odd_lower);
}

template <class Sample>
void sum_small(Rows<const Sample> strip, int columns, CellSums* small) {
  for (std::ptrdiff_t column = 0; column < columns; column += 4) {
    __m256i across[7];
    for (int y = 0; y < 7; ++y) across[y] = sums_across(strip[y] + 4 * column);
    __m256i boxes[4];
    for (int y = 0; y < 6; ++y) across[y] = _mm256_add_epi16(across[y], across[y + 1]);
    for (int y = 0; y < 4; ++y) boxes[y] = _mm256_add_epi16(across[y], across[y + 2]);
    store_cells(boxes, small + column);
  }
}

void sum_large(const CellSums* upper, const CellSums* lower, int columns, CellSums* large,
               std::uint16_t* least, std::uint16_t* greatest) {
  __m256i left = _mm256_add_epi16(load32(upper), load32(lower));
  for (int i = 0; i + 1 < columns; ++i) {
    const __m256i right = _mm256_add_epi16(load32(upper + i + 1), load32(lower + i + 1));
    const __m256i sums = _mm256_add_epi16(left, right);
    store32(large + i, sums);
    const __m128i low = _mm_min_epu16(low_half(sums), high_half(sums));
    const __m128i high = _mm_max_epu16(low_half(sums), high_half(sums));
    least[i] = static_cast<std::uint16_t>(_mm_cvtsi128_si32(_mm_minpos_epu16(low)));
    greatest[i] = static_cast<std::uint16_t>(
        ~_mm_cvtsi128_si32(_mm_minpos_epu16(_mm_xor_si128(high, _mm_set1_epi16(-1)))));
    left = right;
  }
}

}  // namespace
}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2

namespace mvfield::kernels::cpu::avx2 {
namespace {

constexpr int kNoRow = INT32_MIN;

template <class Sample>
void gather_and_sum(const search::Surface& plane, search::Outside outside, Rect tile, void* spare,
                    int columns, CellSums* small) {
  const Rows<Sample> strip{static_cast<Sample*>(spare), tile.width};
  gather_tile(plane, outside, tile, strip);
  sum_small<Sample>(strip, columns, small);
}

}  // namespace

BoxSums& BoxSums::of_thread(std::uint64_t key, const search::Surface& plane,
                            search::Outside outside, bool deep, int reach, int rows) {
  thread_local BoxSums sums;
  const std::size_t ring = std::bit_ceil<unsigned>(std::min(rows, plane.size.height / 4 + 8) + 2);
  if (sums.key_ == key && sums.held_.size() >= ring) return sums;
  sums.key_ = key;
  sums.plane_ = plane;
  sums.outside_ = outside;
  sums.deep_ = deep;
  sums.margin_ = reach / 4 + 1;
  // A search loads the bounds of up to 16 cells beyond its last.
  sums.columns_ = (plane.size.width / 4 + 2 * sums.margin_ + 24) & -4;
  sums.held_.assign(ring, kNoRow);
  sums.held_small_.assign(ring, kNoRow);
  const std::size_t cells = ring * sums.columns_;
  sums.small_.resize(cells);
  sums.large_.resize(cells);
  sums.least_.resize(cells);
  sums.greatest_.resize(cells);
  sums.strip_.resize(std::size_t{7} * (4 * sums.columns_ + 8));
  return sums;
}

std::size_t BoxSums::place_of(int cell_row) const { return cell_row & (held_.size() - 1); }

const CellSums* BoxSums::small_row(int cell_row) {
  const std::size_t place = place_of(cell_row);
  CellSums* small = &small_[place * columns_];
  if (std::exchange(held_small_[place], cell_row) != cell_row) {
    const Rect tile{-4 * margin_, 4 * cell_row, 4 * columns_ + 8, 7};
    const auto sum = deep_ ? gather_and_sum<std::uint16_t> : gather_and_sum<std::uint8_t>;
    sum(plane_, outside_, tile, strip_.data(), columns_, small);
  }
  return small;
}

SumRow BoxSums::row(int cell_row) {
  // Further out, all rows are alike.
  cell_row = std::clamp(cell_row, -3, plane_.size.height / 4 + 1);
  const std::size_t place = place_of(cell_row);
  const std::size_t start = place * columns_;
  const CellSums* small = small_row(cell_row);
  if (std::exchange(held_[place], cell_row) != cell_row) {
    sum_large(small, small_row(cell_row + 1), columns_, &large_[start], &least_[start],
              &greatest_[start]);
  }
  return {small + margin_, &large_[start + margin_], &least_[start + margin_],
          &greatest_[start + margin_]};
}

}  // namespace mvfield::kernels::cpu::avx2
