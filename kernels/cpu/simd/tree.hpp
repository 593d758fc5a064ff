// The ten exhaustive stages of a tree as one: the SADs of its 8x8 leaves at every position, and
// those of all larger shapes as their sums.
#pragma once

#include "kernels/cpu/simd/tree_lanes.hpp"

#include <array>
#include <utility>

#include "kernels/cpu/tuned.hpp"
#include "kernels/host/sweep.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA::tree {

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
inline search::Window reach_of(const search::StageView& view, search::Cell cell, const Rate& rate,
                               Scorer<std::uint8_t>& scorer) {
  const Rect area = view.area(cell);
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
  Scorer<std::uint8_t> scorer(root, set.table.shallow, 0);
  Search trees(root);
  std::uint64_t scored = 0;
  for_each_cell(share, [&](Rect /*patch*/, search::Cell cell) {
    const Rate rate = search::lone_rate<Cost>(root, cell);
    const search::Window reach = reach_of(root, cell, rate, scorer);
    trees.run(root.area(cell), reach, rate);
    for (int shape = 0; shape < search::kTreeShapes; ++shape) {
      const std::uint64_t blocks = write_shape(views[shape], shape, root.area(cell), rate, trees);
      scored += blocks * reach.columns() * reach.rows();
    }
  });
  return scored;
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA::tree
MVFIELD_END_SIMD
