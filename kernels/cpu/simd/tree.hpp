// The ten exhaustive stages of a tree as one.
#pragma once

#include <array>
#include <utility>

#include "kernels/cpu/scorer.hpp"
#include "kernels/cpu/simd/rates.hpp"
#include "kernels/cpu/tuned.hpp"
#include "kernels/host/sweep.hpp"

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

// The ten exhaustive stages of a tree as one: the SADs of its 8x8 leaves at every position, and
// those of all larger shapes as their sums.

using search::kTreeShapes;
using search::kTreeSide;
using search::kWholePixel;
using search::Window;

static_assert(Cost{16} * 8 * 255 + Cost{kMostTreeLambda} * search::kMostVectorBits <
              Narrow::kBarred);

class Search {
 public:
  explicit Search(const search::StageView& root) : root_(root) {}

  void run(Rect area, const Window& window, const Rate& rate) {
    constexpr int kSpan = kPartSide * kWholePixel;
    area_ = area;
    rate_ = rate;
    best_ = {};
    gather_tile(root_.current(), {}, area, block_.rows());
    for (int y = window.min.y; y <= window.max.y; y += kSpan) {
      for (int x = window.min.x; x <= window.max.x; x += kSpan) {
        scan(window.cut(x, y, x + kSpan - kWholePixel, y + kSpan - kWholePixel));
      }
    }
  }

  /// Of the block of a shape whose corner is at (x, y) of the tree.
  Choice& best(int shape, int x, int y) { return best_[shape][y / kLeafSide][x / kLeafSide]; }

 private:
  void scan(const Window& part) {
    const Rect tile{area_.x + (part.min.x >> 2), area_.y + (part.min.y >> 2),
                    area_.width + part.columns() - 1, area_.height + part.rows() - 1};
    gather_tile(root_.reference(), search::luma_outside(*root_.rules), tile, tile_.rows());
    batch_.part = part;
    // Starting just above the predictor leaves the later batches few blocks to improve.
    const int bands = search::divide_up(part.rows(), kPost);
    const int first = std::max(part.nearest(rate_.predictor).y - part.min.y - 2 * kWholePixel, 0) /
                      (kPost * kWholePixel);
    for (int band = first; band < first + bands; ++band) {
      for (int column = 0; column < part.columns(); ++column) {
        batch_.add(column, band % bands * kPost);
        if (batch_.posts == Batch::kPosts) score_batch();
      }
    }
    if (batch_.posts != 0) score_batch();
  }

  [[gnu::noinline]] void score_batch() {
    batch_.finish(rate_);
    Sads<Broad> quarters[4];
    for (int i = 0; i < 4; ++i) score_32x32(i % 2 * 32, i / 2 * 32, quarters[i]);
    Sads<Broad> root;
    merge<0>(quarters, quarters + 2, 0, 0, root);

    V32 least = words<V32>(-1);
    for (int i = 0; i < batch_.vectors; ++i) (root[i] + batch_.broad_rates[i]).lower(least);
    offer(least, best(0, 0, 0), root);
    batch_.posts = 0;
  }

  void score_32x32(int x, int y, Broad* sums) {
    Sads<Broad> quarters[4];
    for (std::ptrdiff_t half = 0; half < 2; ++half) {
      const int top = y + 16 * static_cast<int>(half);
      Sads<Narrow> upper[4];
      Sads<Narrow> lower[4];
      score_leaves(x, top, upper);
      score_leaves(x, top + kLeafSide, lower);
      merge<6>(upper, lower, x, top, quarters[2 * half]);
      merge<6>(upper + 2, lower + 2, x + 16, top, quarters[2 * half + 1]);
    }
    merge<3>(quarters, quarters + 2, x, y, sums);
  }

  void score_leaves(int x, int y, Sads<Narrow>* leaves) {
    const Size size{std::min(area_.width - x, kStrip.width),
                    std::min(area_.height - y, kStrip.height)};
    if (size.width <= 0 || size.height <= 0) {
      for (int leaf = 0; leaf < 4; ++leaf) std::fill_n(leaves[leaf], batch_.vectors, Narrow{});
      return;
    }
    size == kStrip ? slide<false>(x, y, size, leaves) : slide<true>(x, y, size, leaves);
    if (root_.rules->edge != Edge::inside) return;
    // A block is inside the picture if all its leaves are.
    for (int left = 0; left < size.width; left += kLeafSide) {
      const Window limits = root_.limits(
          {area_.x + x + left, area_.y + y, std::min(size.width - left, kLeafSide), size.height});
      if (limits.contains(batch_.part.min) && limits.contains(batch_.part.max)) continue;
      Narrow* sads = leaves[left / kLeafSide];
      for (int i = 0; i < batch_.vectors; ++i)
        sads[i] = within(limits, batch_.x[i], batch_.y[i], sads[i]);
    }
  }

  template <bool Cut>
  [[gnu::noinline]] void slide(int x, int y, Size size, Sads<Narrow>* leaves) {
    const Strip<Cut> strip(block_.rows().at(x, y), size);
    const std::uint8_t* corner = tile_.rows()[y] + x;
    for (int post = 0, posts = batch_.posts; post < posts; ++post) {
      const V32 sads = strip.post_sads({corner + batch_.offsets[post], kTileSide});
      const auto place = [&](int leaf) {
        return reinterpret_cast<std::uint64_t*>(leaves[leaf]) + post;
      };
      store8<0>(place(0), low_half(sads));
      store8<1>(place(1), low_half(sads));
      store8<0>(place(2), high_half(sads));
      store8<1>(place(3), high_half(sads));
    }
  }

  /// Takes two pairs of quarters of the square shape `Square` at (x, y). It offers the batch to
  /// them and to the four halves, and then sums them.
  template <int Square, class Sums>
  [[gnu::noinline]] void merge(const Sads<Sums>* upper, const Sads<Sums>* lower, int x, int y,
                               Broad* sums) {
    const Sums* rates = batch_.rates(upper[0]);
    V32 least[8];
    for (V32& lanes : least) lanes = words<V32>(-1);
    for (int i = 0, count = batch_.vectors; i < count; ++i) {
      const Sums sads[] = {upper[0][i], upper[1][i], lower[0][i], lower[1][i]};
#pragma GCC unroll 4
      for (int quarter = 0; quarter < 4; ++quarter) {
        const Sums cost = sads[quarter] + rates[i];
        cost.lower(least[quarter]);
        (cost + sads[kClockwise[quarter]]).lower(least[4 + quarter]);
      }
      sums[i] = widen((sads[0] + sads[1]) + (sads[2] + sads[3]));
    }
    const Sums* quarters[] = {upper[0], upper[1], lower[0], lower[1]};
    constexpr int kHalf = search::tree_shape(Square).width / 2;
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      const int next = kClockwise[i];
      const int corner = std::min(i, next);
      offer(least[i], best(Square + 3, x + i % 2 * kHalf, y + i / 2 * kHalf), quarters[i]);
      offer(least[4 + i], best(Square + (i ^ next), x + corner % 2 * kHalf, y + corner / 2 * kHalf),
            quarters[i], quarters[next]);
    }
  }

  /// `least` holds the least cost in the batch of a block that is made of `parts`.
  template <class Sums, class... More>
  void offer(V32 least, Choice& choice, const Sums* part, const More*... more) const {
    const std::uint32_t cost = Sums::least_of(least);
    if (cost > choice.cost || cost >= Sums::kBarred) return;
    search::admit<Cost>({first_that_costs(cost, part, more...), cost}, {}, choice);
  }

  template <class Sums, class... More>
  [[gnu::noinline]] Vector first_that_costs(std::uint32_t cost, const Sums* part,
                                            const More*... more) const {
    const Sums* rates = batch_.rates(part);
    // Orders are inverted, so that the lanes that do not count can be zero.
    V32 first = V32{};
    for (int i = 0; i < batch_.vectors; ++i) {
      const V32 equal = ((rates[i] + part[i]) + ... + more[i]).equals(cost);
      first = max_u16(first, ~batch_.orders[i] & equal);
    }
    return batch_.vector_of(least_word(~first));
  }

  /// Each quarter and the next make a half: side by side if their numbers differ by 1, which is
  /// also how far that shape comes after the square, and otherwise one above the other.
  static constexpr int kClockwise[] = {1, 3, 0, 2};

  Batch batch_;
  TileBuffer<std::uint8_t, kTreeSide, kTreeSide> block_{};
  TileBuffer<std::uint8_t, kTileSide, kTileSide> tile_{};
  const search::StageView& root_;
  Rect area_;
  Rate rate_;
  std::array<Choice[kTreeSide / kLeafSide][kTreeSide / kLeafSide], kTreeShapes> best_;
};

/// No block costs more than the root does at the same vector, so a guess for the root bounds all.
inline search::Window reach_of(const search::StageView& view, search::BlockPos pos,
                               const Rate& rate, Scorer<std::uint8_t>& scorer) {
  const Rect area = view.area(pos);
  const Vector guess = view.limits(area).nearest(search::snap(rate.predictor, search::kWholePixel));
  scorer.load(area);
  return affordable(view.stage->limits, rate, scorer.distortion(guess) + rate.own(guess));
}

/// Returns the number of blocks.
inline int write_shape(const search::StageView& view, int shape, Rect area, const Rate& rate,
                       Search& found) {
  const Grid& grid = view.grid;
  const int left = area.x / grid.block.width - grid.first_column;
  int blocks = 0;
  for (int y = 0, row = area.y / grid.block.height - grid.first_row; y < area.height;
       y += grid.block.height, ++row) {
    Match* result = view.results + view.index({left, row});
    for (int x = 0; x < area.width; x += grid.block.width, ++blocks) {
      *result++ = search::match_of(found.best(shape, x, y), rate);
    }
  }
  return blocks;
}

template <int... Shapes>
auto views_of(const search::StageView& root, std::integer_sequence<int, Shapes...> /*shapes*/) {
  return std::array{search::StageView(*root.rules, root.stage[Shapes], *root.job)...};
}

/// InstructionSet::tree.
inline std::uint64_t run(const InstructionSet& set, const Share& share) {
  const search::StageView& root = share.view;
  const auto views = views_of(root, std::make_integer_sequence<int, search::kTreeShapes>{});
  Scorer<std::uint8_t> scorer(set, share);
  Search trees(root);
  std::uint64_t scored = 0;
  for_each_block(share, [&](Rect /*patch*/, search::BlockPos pos) {
    const Rate rate = search::lone_rate<Cost>(root, pos);
    const search::Window reach = reach_of(root, pos, rate, scorer);
    trees.run(root.area(pos), reach, rate);
    for (int shape = 0; shape < search::kTreeShapes; ++shape) {
      const std::uint64_t blocks = write_shape(views[shape], shape, root.area(pos), rate, trees);
      scored += blocks * reach.columns() * reach.rows();
    }
  });
  return scored;
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA::tree
MVFIELD_END_SIMD
