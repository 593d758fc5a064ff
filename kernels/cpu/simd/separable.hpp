// PixelKernels::separable: the 8-tap filters of HEVC and AV1, and the bilinear one.
#pragma once

#include "kernels/cpu/loops.hpp"
#include "kernels/cpu/simd/tiles.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// Each 16 bytes of a vector filter a piece of the block that is 8 samples wide. Pieces lie side by
/// side where the block is wide enough, and otherwise also one below another.
template <class Sample>
class SeparableFilter {
 public:
  static constexpr int kPieces = kWideBytes / 16;

  SeparableFilter(Rows<const Sample> from, Rows<Sample> to, const search::Taps& taps)
      : from_(from), to_(to), taps_(taps) {}

  void run(Size size) {
    int across = kPieces;
    while (across > 1 && 8 * (across / 2) >= size.width) across /= 2;
    const int bands = across == 1 ? kPieces : (across == kPieces ? 1 : 2);
    const int rows = bands == 1 ? size.height : (size.height + bands - 1) >> (bands / 2);
    for (int first = 0; first < size.width; first += 8 * across) {
      for (int i = 0; i < kPieces; ++i) {
        const int x = std::min(first + 8 * (i & (across - 1)), size.width - 8);
        const int y = std::min((across == 1 ? i : (across == kPieces ? 0 : i / 2)) * rows,
                               size.height - rows);
        reads_[i] = from_[y] + x;
        writes_[i] = to_[y] + x;
      }
      filter(rows);
    }
  }

 private:
  static constexpr bool kBytes = sizeof(Sample) == 1;
  static constexpr int kCentre = search::kTapsBefore;
  using Pairs = Four<Wide>;

  /// Taps 2i and 2i + 1 in every pair of lanes, of 8 or 16 bits.
  template <class Lane>
  static Pairs pairs_of(const std::int8_t* taps) {
    const V16 bytes_of_taps = load8(taps);
    const Wide all = repeated<Wide>(
        sizeof(Lane) == 1 ? bytes_of_taps : right_i16(zip_low8(bytes_of_taps, bytes_of_taps), 8));
    return four_of<Wide>([&](int i) {
      return look_up(all, sizeof(Lane) == 1 ? words<Wide>(0x0100 + 0x0202 * i)
                                            : dwords<Wide>(0x03020100 + 0x04040404 * i));
    });
  }

  /// 16 bytes of each piece.
  Wide load_at(int x, int y) const {
    return load_pieces<Wide, 16>([&](int i) { return reads_[i] + y * from_.stride + x; });
  }

  Wide samples_in(int y) const {
    // Bytes are loaded from as far left as the filter may read, so as not to pass its right end.
    if constexpr (kBytes) {
      const Wide spread = pattern<Wide, std::uint16_t>(3, 4, 5, 6, 7, 8, 9, 10);
      return look_up(load_at(-kCentre, y), spread) & words<Wide>(0xff);
    }
    return load_at(0, y);
  }

  Wide first_pass(int y, const Pairs& taps) const {
    if constexpr (kBytes) {
      const Wide pairs =
          pattern<Wide, std::uint8_t>(0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8);
      const Wide row = load_at(-kCentre, y);
      const Wide sum = sum16(four_of<Wide>([&](int i) {
        return dot_u8_i8(look_up(row, add8(pairs, bytes<Wide>(2 * i))), taps.at[i]);
      }));
      return taps_.first_shift == 0
                 ? sum
                 : right_i16(add16(sum, words<Wide>(taps_.first_bias)), taps_.first_shift);
    } else {
      const Wide pairs =
          pattern<Wide, std::uint8_t>(0, 1, 2, 3, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7, 8, 9);
      Wide from[6];
      for (int i = 0; i < 6; ++i) {
        from[i] = look_up(load_at(i / 2 * 4 - kCentre, y), add8(pairs, bytes<Wide>(i % 2 * 4)));
      }
      return pack_i16(dot(from, 1, taps, taps_.first_bias, taps_.first_shift),
                      dot(from + 2, 1, taps, taps_.first_bias, taps_.first_shift));
    }
  }

  /// Eight taps on four vectors of interleaved samples, `step` apart.
  static Wide dot(const Wide* pairs, std::ptrdiff_t step, const Pairs& taps, int bias, int shift) {
    const Pairs terms = four_of<Wide>([&](int i) { return dot_i16(pairs[i * step], taps.at[i]); });
    const Wide sum = add32(add32(terms.at[0], terms.at[1]), add32(terms.at[2], terms.at[3]));
    return right_i32(add32(sum, dwords<Wide>(bias)), shift);
  }

  void put(int y, Wide values) const {
    const Wide samples = kBytes ? pack_u8(values, values)
                                : min_i16(max_i16(values, Wide{}), words<Wide>(taps_.peak));
    store_pieces(samples, y * to_.stride, 0);
  }

  template <class V>
  void store_pieces(V samples, std::ptrdiff_t offset, int piece) const {
    if constexpr (sizeof(V) == 16) {
      store_some(writes_[piece] + offset, samples, 8 * sizeof(Sample));
    } else {
      store_pieces(low_half(samples), offset, piece);
      store_pieces(high_half(samples), offset, piece + int{sizeof(V)} / 32);
    }
  }

  template <class Row>
  void second_pass(int rows, int shift, Row row) const {
    const Pairs taps = pairs_of<std::int16_t>(taps_.down);
    Wide low[kMaxBlockSide + search::kTaps];
    Wide high[kMaxBlockSide + search::kTaps];
    Wide upper = row(-kCentre);
    for (int i = 0; i < rows + search::kTaps - 2; ++i) {
      const Wide lower = row(i + 1 - kCentre);
      low[i] = zip_low16(upper, lower);
      high[i] = zip_high16(upper, lower);
      upper = lower;
    }
    const int half = 1 << (shift - 1);
    for (int y = 0; y < rows; ++y)
      put(y, pack_i16(dot(low + y, 2, taps, half, shift), dot(high + y, 2, taps, half, shift)));
  }

  /// A pass whose taps are those of a whole pixel only scales, so it is left out.
  void filter(int rows) const {
    if (taps_.across[kCentre] == 64)
      return second_pass(rows, 6, [&](int y) { return samples_in(y); });
    const Pairs taps = pairs_of<Sample>(taps_.across);
    if (taps_.down[kCentre] != 64) {
      return second_pass(rows, 12 - taps_.first_shift, [&](int y) { return first_pass(y, taps); });
    }
    const Wide rounding = words<Wide>(1 << (9 + taps_.first_shift));
    for (int y = 0; y < rows; ++y) put(y, mul_q15(first_pass(y, taps), rounding));
  }

  Rows<const Sample> from_;
  Rows<Sample> to_;
  search::Taps taps_;
  const Sample* reads_[kPieces];
  Sample* writes_[kPieces];
};

template <class Sample>
[[gnu::flatten]] void separable(Rows<const Sample> from, Rows<Sample> to, Size size,
                                const search::Taps& taps) {
  // The first pass must fit 16 bits, and the positive taps of no filter add up to more than 88.
  if (size.width < 8 || taps.peak * 88 >> taps.first_shift > INT16_MAX) {
    return Loops<Sample>::separable(from, to, size, taps);
  }
  SeparableFilter<Sample>(from, to, taps).run(size);
}

inline void add_separable(InstructionSet& set) {
  set.table.shallow.separable = separable<std::uint8_t>;
  set.table.deep.separable = separable<std::uint16_t>;
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
