// The lanes of a tree's search. A vector holds one block's SADs or costs at 16 positions.
#pragma once

#include "kernels/cpu/scorer.hpp"
#include "kernels/cpu/simd/rates.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA::tree {

inline constexpr int kLeafSide = 8;
/// One load covers a row of four leaves.
inline constexpr Size kStrip{32, kLeafSide};
/// Positions are scored in posts: this many, one below the other, which share most of their loads.
inline constexpr int kPost = 4;
inline constexpr int kPostsInLanes = 16 / kPost;

/// 16-bit lanes. Sums saturate, so a position that is barred stays barred.
struct Narrow {
  static constexpr std::uint32_t kBarred = UINT16_MAX;

  V32 lanes;

  Narrow operator+(Narrow other) const { return {adds_u16(lanes, other.lanes)}; }
  void lower(V32& least) const { least = min_u16(least, lanes); }
  V32 equals(std::uint32_t value) const {
    return equal16(lanes, words<V32>(static_cast<int>(value)));
  }
  static std::uint32_t least_of(V32 least) { return least_word(least); }
};

/// 32-bit lanes, for 16x16 and above.
struct Broad {
  static constexpr std::uint32_t kBarred = 0xff'ffff;

  V32 low;
  V32 high;

  Broad operator+(Broad other) const { return {add32(low, other.low), add32(high, other.high)}; }
  void lower(V32& least) const { least = min_u32(least, min_u32(low, high)); }
  /// In the 16-bit lanes of Narrow.
  V32 equals(std::uint32_t value) const {
    const V32 each = dwords<V32>(value);
    return pack_i16(equal32(low, each), equal32(high, each));
  }
  static std::uint32_t least_of(V32 least) {
    V16 four = min_u32(low_half(least), high_half(least));
    four = min_u32(four, zip_high64(four, four));
    return Lanes<std::uint32_t, 16>(min_u32(four, right_u64(four, 32)))[0];
  }
};

inline Broad widen(Broad same) { return same; }
inline Broad widen(Narrow narrow) {
  const V32 top = right_u16(narrow.equals(Narrow::kBarred), 8);
  return {zip_low16(narrow.lanes, top), zip_high16(narrow.lanes, top)};
}

/// Bars the positions that are outside a window.
inline Narrow within(const search::Window& window, V32 x, V32 y, Narrow values) {
  return values +
         Narrow{outside(x, window.min.x, window.max.x) | outside(y, window.min.y, window.max.y)};
}

/// Four leaves side by side. `Cut` is for those that the picture's edge cuts short.
template <bool Cut>
class Strip {
 public:
  /// `block` has a whole kStrip of samples, of which `size` count.
  Strip(Rows<const std::uint8_t> block, Size size) {
    const V16 counting =
        pattern<V16, std::int8_t>(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const V32 columns = join(counting, add8(counting, bytes<V16>(16)));
    for (int y = 0; y < kLeafSide; ++y) {
      masks_[y] = greater_i8(bytes<V32>(y < size.height ? size.width : 0), columns);
      rows_[y] = masked(load<V32>(block[y]), y);
    }
  }

  /// The SADs at one post: each leaf's in 64 bits.
  V32 post_sads(Rows<const std::uint8_t> match) const {
    V32 sums[kPost];
#pragma GCC unroll 16
    for (int row = 0; row < kLeafSide + kPost - 1; ++row) {
      const V32 samples = load<V32>(match[row]);
#pragma GCC unroll 4
      for (int down = 0; down < kPost; ++down) {
        const int y = row - down;
        if (y < 0 || y >= kLeafSide) continue;
        const V32 sad = sads(masked(samples, y), rows_[y]);
        sums[down] = y == 0 ? sad : add16(sums[down], sad);
        // Left to itself, GCC reorders the sums and runs out of registers.
        pin(sums[down]);
      }
    }
    const V32 by_leaf =
        pattern<V32, std::uint8_t>(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15);
    return look_up(pack_u16(pack_u16(sums[0], sums[1]), pack_u16(sums[2], sums[3])), by_leaf);
  }

 private:
  V32 masked(V32 samples, int y) const { return Cut ? samples & masks_[y] : samples; }

  V32 rows_[kLeafSide];
  V32 masks_[kLeafSide];
};

/// A window is gathered in parts of this many positions each way. Batch::orders has room for 124.
inline constexpr int kPartSide = 96;
inline constexpr int kTileSide = kPartSide + search::kTreeSide;

/// Positions that are scored together. With more, their SADs would leave the first-level cache.
struct Batch {
  static constexpr int kVectors = 32;
  static constexpr int kPosts = kVectors * kPostsInLanes;

  search::Window part;
  int posts = 0;
  Vector tops[kPosts];
  int offsets[kPosts];  ///< In the tile.

  // These follow from finish().
  int vectors = 0;
  V32 x[kVectors];
  V32 y[kVectors];
  V32 orders[kVectors];  ///< search::tie_order(), counted within the part to fit 16 bits.
  Narrow narrow_rates[kVectors];
  Broad broad_rates[kVectors];

  void add(int column, int row) {
    tops[posts] = part.at(column, row);
    offsets[posts++] = row * kTileSide + column;
  }

  void finish(const Rate& rate) {
    while (posts % kPostsInLanes != 0) add(0, 0);
    vectors = posts / kPostsInLanes;
    const V32 xs = join(pattern<V16, std::uint64_t>(0x0100'0100'0100'0100, 0x0504'0504'0504'0504),
                        pattern<V16, std::uint64_t>(0x0908'0908'0908'0908, 0x0d0c'0d0c'0d0c'0d0c));
    const V32 down = filled<V32>(std::uint64_t{0x000c'0008'0004'0000});
    for (std::ptrdiff_t i = 0; i < vectors; ++i) {
      const V32 four = repeated<V32>(load<V16>(tops + i * kPostsInLanes));
      x[i] = look_up(four, xs);
      y[i] = add16(look_up(right_u32(four, 16), xs), down);
      const V32 bits = add16(golomb_bits(sub16(x[i], words<V32>(rate.predictor.x))),
                             golomb_bits(sub16(y[i], words<V32>(rate.predictor.y))));
      const V32 rates = mul16(bits, words<V32>(static_cast<int>(rate.lambda)));
      narrow_rates[i] = within(part, x[i], y[i], {rates});
      broad_rates[i] = widen(narrow_rates[i]);
      orders[i] = orders_of(x[i], y[i]);
    }
  }

  const Narrow* rates(const Narrow* /*sads*/) const { return narrow_rates; }
  const Broad* rates(const Broad* /*sads*/) const { return broad_rates; }

  Vector vector_of(std::uint32_t order) const {
    const int down = part.min.y + static_cast<int>(order >> 1 & 127) * search::kWholePixel;
    const int across =
        shortest() + static_cast<int>(order >> 8) * search::kWholePixel - std::abs(down);
    return search::vector_of((order & 1) != 0 ? across : -across, down);
  }

 private:
  int shortest() const { return std::abs(part.nearest(0, 0).x) + std::abs(part.nearest(0, 0).y); }

  V32 orders_of(V32 across, V32 down) const {
    const V32 length = add16(abs16(across), abs16(down));
    const V32 order = left16(sub16(length, words<V32>(shortest())), 6) |
                      right_u16(sub16(down, words<V32>(part.min.y)), 1);
    return sub16(order, greater_i16(across, V32{}));
  }
};

/// One block's SADs at the positions of a batch.
template <class Sums>
using Sads = Sums[Batch::kVectors];

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA::tree
MVFIELD_END_SIMD
