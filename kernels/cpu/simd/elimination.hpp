// Successive elimination: an exact scan that scores few of its candidates.
#pragma once

#include <cmath>

#include "kernels/cpu/scorer.hpp"
#include "kernels/cpu/simd/operations.hpp"
#include "kernels/cpu/simd/rates.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// `Side` is that of a square block, or 0 for any size. The block's corner must be on a cluster's,
/// and the block must hold an 8x8 box. Samples that fill no box add nothing to the bounds.
template <class Sample, int Side>
class BlockBounds {
 public:
  /// `clusters` are those of the first match.
  BlockBounds(Rows<const Sample> block, Size size, const Clusters& clusters, std::ptrdiff_t pitch,
              int shift)
      : size_(size), shift_(shift), clusters_(clusters), pitch_(pitch) {
    for (int y = 0; y < boxes_down(); y += 2) {
      for (int x = 0; x < boxes_across(); x += kBoxesInRun) sum_boxes(block, x, y);
    }
    for_each_large([&](int x, int y) { total_ += large_[y / 2][x]; });
  }

  /// A cluster in each lane: how far the block's 8x8 sums lie outside the range of the cluster's.
  template <class V>
  V of_clusters(std::ptrdiff_t first) const {
    V bounds{};
    for_each_large([&](int x, int y) {
      const V own = dwords<V>(large_[y / 2][x]);
      bounds =
          add(bounds, sub16(max_u16(own, load<V>(clusters_.least + x * pitch_ + first + y)),
                            min_u16(own, load<V>(clusters_.greatest + x * pitch_ + first + y))));
    });
    return bounds;
  }

  /// A candidate of the cluster in each lane, by 8x8 sums.
  V32 by_large(std::ptrdiff_t cluster) const {
    V32 bounds{};
    for_each_large([&](int x, int y) {
      const V32 own = dwords<V32>(large_[y / 2][x]);
      const V32 sums = large_at(cluster, x, y);
      bounds = add(bounds, sizeof(Sample) == 1 ? abs16(sub16(own, sums)) : distance_u16(own, sums));
    });
    return bounds;
  }

  /// The same by 4x4 sums.
  V32 by_small(std::ptrdiff_t cluster) const {
    if constexpr (kIsShort) {
      // |a - b| is 2 max(a - b, 0) - (a - b), and the large sums already hold the total of b.
      V32 total = sub16(V32{}, dwords<V32>(total_));
      for_each_large([&](int x, int y) { total = add16(total, large_at(cluster, x, y)); });
      const V32 excess =
          sum_small(cluster, [](auto own, auto sums) { return subs_u16(own, sums); });
      return add16(add16(excess, excess), total);
    } else {
      return sum_small(cluster, [](auto own, auto sums) { return abs16(sub16(own, sums)); });
    }
  }

 private:
  static constexpr int kBlockBoxes = (Side != 0 ? Side : kMaxBlockSide) / 4;
  static constexpr int kBoxesInRun = 4 / sizeof(Sample);
  /// No bound can overflow.
  static constexpr bool kIsShort = (Side == 8 || Side == 16) && sizeof(Sample) == 1;

  template <class V>
  static V add(V a, V b) {
    return kIsShort ? add16(a, b) : adds_u16(a, b);
  }

  int boxes_across() const { return Side != 0 ? Side / 4 : size_.width / 4; }
  int boxes_down() const { return Side != 0 ? Side / 4 : size_.height / 4; }

  template <class Visit>
  void for_each_large(Visit visit) const {
    for (int x = 0; x + 1 < boxes_across(); x += 2) {
      for (int y = 0; y + 1 < boxes_down(); y += 2) visit(x, y);
    }
  }

  V32 large_at(std::ptrdiff_t cluster, int x, int y) const {
    return load<V32>(clusters_.large + x * pitch_ + cluster + y);
  }

  V16 boxes_from(Rows<const Sample> top, int count) const {
    V16 pairs{};
#pragma GCC unroll 4
    for (int row = 0; row < 4; ++row) {
      prefetch(top[row], 64);
      const V16 samples = load_some(top[row], count * 4 * sizeof(Sample));
      pairs = sizeof(Sample) == 1 ? add16(pairs, dot_u8_i8(samples, bytes<V16>(1)))
                                  : add32(pairs, widen_pairs(samples));
    }
    V16 boxes = dot_i16(pairs, words<V16>(1));
    if constexpr (sizeof(Sample) == 2) {
      const V16 halves = zip_low32(pairs, zip_high64(pairs, pairs));
      boxes = right_u32(add32(halves, zip_high64(halves, halves)), shift_);
    }
    return boxes | left32(boxes, 16);
  }

  void sum_boxes(Rows<const Sample> block, int x, int y) {
    const V16 upper = boxes_from(block.at(4 * x, 4 * y), boxes_across() - x);
    const V16 lower =
        y + 1 < boxes_down() ? boxes_from(block.at(4 * x, 4 * y + 4), boxes_across() - x) : V16{};
    const V16 both = add16(upper, lower);
    store(&small_[y][x], upper);
    store(&small_[y + 1][x], lower);
    store(&large_[y / 2][x], add16(both, right_u64(both, 32)));
  }

  template <class Term>
  V32 sum_small(std::ptrdiff_t cluster, Term term) const {
    using V = VectorOf<Side != 0 ? std::max(kWideBytes, 32) : 32>;  // Its rows may be odd.
    V bounds{};
    const auto* small = small_;
    // With too few registers to keep the block's sums, GCC would copy them to the stack first.
    if constexpr (kRegisterBytes < 64) asm volatile("" : "+r"(small));
    for (int x = 0; x < boxes_across(); ++x) {
      const ClusterSums* column = clusters_.small + x * pitch_ + cluster;
      for (int y = 0; y < boxes_down(); y += sizeof(V) / 32) {
        const V own = joined<V>([&](int i) { return dwords<V32>(small[y + i][x]); }, 1);
        bounds = add(bounds, term(own, load<V>(column + y)));
      }
    }
    return fold<32>(bounds, [](auto a, auto b) { return add(a, b); });
  }

  // The block's own sums, each in both halves of a word, which is broadcast with a mere load.
  std::uint32_t small_[kBlockBoxes][kBlockBoxes + 2];
  std::uint32_t large_[kBlockBoxes / 2][kBlockBoxes + 2];  ///< In the even columns.
  std::uint32_t total_ = 0;
  Size size_;
  int shift_;
  Clusters clusters_;
  std::ptrdiff_t pitch_;
};

/// The clusters of a window may reach beyond it. Clusters that lie outside it have a saturated
/// rate.
class ClusterRates {
 public:
  /// For windows within `limits`.
  ClusterRates(const search::Window& limits, int pitch)
      : pitch_(pitch), reciprocal_((std::uint64_t{1} << 32) / pitch + 1) {
    const std::ptrdiff_t columns = clusters_in(limits.min.x, limits.max.x);
    const std::size_t words = columns + pitch + columns * pitch + BoxSums::kSlack + 3 * kWords;
    across_ = static_cast<std::uint16_t*>(thread_memory(words * sizeof *across_));
    down_ = across_ + columns + kWords;
    least_ = down_ + pitch + kWords;
  }

  void set(const search::Window& window, Vector predictor, int lambda) {
    const Axis x = axis_of(window.min.x, window.max.x, predictor.x, lambda);
    const Axis y = axis_of(window.min.y, window.max.y, predictor.y, lambda);
    if (x == x_ && y == y_) return;
    if (x != x_) fill_axis(x_ = x, across_);
    if (y != y_) fill_axis(y_ = y, down_);
    fill();
  }

  /// The clusters from the window's first to its last.
  int count() const { return count_; }
  /// The least rate in each cluster.
  const std::uint16_t* least() const { return least_; }

  Vector corner_of(std::size_t cluster) const {
    // Exact, because there are about 2^20 clusters at most, and 2^10 in a column.
    const std::size_t column = cluster * reciprocal_ >> 32;
    const std::size_t row = cluster - column * pitch_;
    return search::vector_of(x_.start + static_cast<int>(column << kClusterShift),
                             y_.start + static_cast<int>(row << kClusterShift));
  }

  V32 in_cluster(Vector corner) const {
    const Vector first = search::vector_of(corner.x - x_.predictor, corner.y - y_.predictor);
    const V16 diagonal = add16(dwords<V16>(std::bit_cast<std::uint32_t>(first)),
                               pattern<V16, std::int16_t>(0, 0, 4, 4, 8, 8, 12, 12));
    const V32 rates = twice(mul16(golomb_bits(diagonal), words<V16>(x_.lambda)));
    return add16(look_up(rates, load<V32>(kByColumn)), look_up(rates, load<V32>(kByRow)));
  }

 private:
  static constexpr std::ptrdiff_t kWords = sizeof(Wide) / 2;

  // Where each candidate of a cluster finds its rates, among four pairs of x and y.
  static constexpr std::uint64_t kColumns = 0x0d0c'0908'0504'0100;
  static constexpr std::uint64_t kByColumn[] = {kColumns, kColumns, kColumns, kColumns};
  static constexpr std::uint64_t kByRow[] = {0x0302'0302'0302'0302, 0x0706'0706'0706'0706,
                                             0x0b0a'0b0a'0b0a'0b0a, 0x0f0e'0f0e'0f0e'0f0e};

  /// All that the rates of one component depend on.
  struct Axis {
    std::int16_t start;  ///< Of the first cluster.
    std::int16_t clusters;
    std::int16_t predictor;
    std::int16_t lambda;

    bool operator==(const Axis& other) const {
      return std::bit_cast<std::uint64_t>(*this) == std::bit_cast<std::uint64_t>(other);
    }
  };

  static Axis axis_of(int low, int high, int predictor, int lambda) {
    return {static_cast<std::int16_t>(low & -(1 << kClusterShift)),
            static_cast<std::int16_t>(clusters_in(low, high)), static_cast<std::int16_t>(predictor),
            static_cast<std::int16_t>(lambda)};
  }

  /// The least rate of each cluster, and saturated ones to the end of a vector.
  [[gnu::noinline, gnu::flatten]] static void fill_axis(Axis axis, std::uint16_t* rates) {
    Wide clusters = counting_words<Wide>();
    for (std::ptrdiff_t i = 0; i < axis.clusters; i += kWords) {
      const Wide starts =
          add16(left16(clusters, kClusterShift), words<Wide>(axis.start - axis.predictor));
      const Wide nearest = max_i16(starts, min_i16(add16(starts, words<Wide>(12)), Wide{}));
      store(rates + i, mul16(golomb_bits(nearest), words<Wide>(axis.lambda)) |
                           greater_i16(clusters, words<Wide>(axis.clusters - 1)));
      clusters = add16(clusters, words<Wide>(kWords));
    }
  }

  [[gnu::noinline, gnu::flatten]] void fill() {
    const std::ptrdiff_t columns = x_.clusters;
    const std::ptrdiff_t pitch = pitch_;
    const std::uint16_t* across = across_;
    std::uint16_t* least = least_;
    // What spills from a column into the next is then written over.
    for (std::ptrdiff_t row = (pitch - 1) / kWords * kWords; row >= 0; row -= kWords) {
      const Wide down = row < y_.clusters ? load<Wide>(down_ + row) : words<Wide>(-1);
      for (std::ptrdiff_t column = 0; column < columns; ++column) {
        store(least + column * pitch + row, adds_u16(down, words<Wide>(across[column])));
      }
    }
    count_ = static_cast<int>((columns - 1) * pitch + y_.clusters);
    for (std::ptrdiff_t i = 0; i < BoxSums::kSlack; i += kWords) {
      store(least + count_ + i, words<Wide>(-1));
    }
  }

  std::ptrdiff_t pitch_;
  std::uint64_t reciprocal_;
  std::uint16_t* across_;
  std::uint16_t* down_;
  std::uint16_t* least_;
  Axis x_{};
  Axis y_{};
  int count_ = 0;
};

// An exact scan that scores few of its candidates.
//
// Each meets the three bounds of BlockBounds, each dearer and tighter than the last, and all with
// the rate added. Of the 289 clusters in a range of 32, about 20, 8 and 3 pass.

/// A cluster in which some candidates passed every bound.
struct Survivors {
  V32 rates;  ///< In the units of the bounds.
  V32 limit;  ///< The greatest SAD and rate that can still win.
  Vector corner;
  std::uint32_t bits;

  Vector operator[](std::size_t i) const {
    return search::vector_of(corner.x + static_cast<int>(i % 4) * search::kWholePixel,
                             corner.y + static_cast<int>(i / 4) * search::kWholePixel);
  }
};

/// Bits in a few words. One loop visits them all, and so has one unforeseen exit.
class SparseBits {
 public:
  static constexpr int kWords = 8;

  void add(std::ptrdiff_t first, std::uint64_t bits) {
    firsts_[count_] = first;
    words_[count_] = bits;
    count_ += bits != 0 ? 1 : 0;
  }

  template <class Visit>
  [[gnu::always_inline]] void for_each(Visit visit) {
    words_[count_] = 0;
    std::size_t word = 0;
    for (std::uint64_t bits = words_[0]; bits != 0;) {
      visit(firsts_[word] + std::countr_zero(bits));
      bits &= bits - 1;
      const std::uint64_t is_spent = bits == 0 ? 1 : 0;
      bits |= words_[word + 1] & -is_spent;
      word += is_spent;
    }
  }

 private:
  std::uint64_t words_[kWords + 1];
  std::ptrdiff_t firsts_[kWords];
  std::size_t count_ = 0;
};

template <class Bounds>
class SuccessiveElimination {
 public:
  SuccessiveElimination(const Bounds& bounds, const ClusterRates& rates,
                        search::MetricTraits metric, int samples, int shift)
      : bounds_(bounds), rates_(rates), metric_(metric), samples_(samples), shift_(shift) {}

  /// Calls score(survivors) for the candidates that may not cost more than `best`, which score()
  /// lowers. Some may lie outside the window.
  template <class Score>
  void scan(const Choice& best, Score score) {
    for (int first = 0; first < rates_.count(); first += kRun) {
      const int count = sift(first, std::min(rates_.count() - first, kRun), limit_for(best.cost));
      // Many clusters pass when the guess was poor. The most promising one lowers the limit.
      Group group = count > kGroup ? Group{most_promising(count), 1} : Group{};
      for (int next = 0;; next += kGroup) {
        if (group.bits != 0) refine(group, best, score);
        if (next >= count) break;
        group = group_from(next, count, limit_for(best.cost));
      }
    }
  }

 private:
  static constexpr int kRun = 64 * SparseBits::kWords;  ///< Clusters that are sifted by one limit.
  static constexpr int kGroup = 32;                     ///< Clusters that are refined by one limit.

  /// Some of the clusters that are listed from `first` on.
  struct Group {
    int first = 0;
    std::uint32_t bits = 0;
  };

  /// The greatest bound that a candidate of this cost can have. SATD holds half of each 4x4 sum,
  /// and SSD is at least SAD squared over the number of samples.
  int limit_for(Cost cost) const {
    cost = std::min<Cost>(cost, UINT32_MAX) << metric_.bound_shift();
    if (metric_.squares) {
      cost = static_cast<Cost>(std::sqrt(static_cast<double>(cost) * samples_)) + 1;
    }
    if (shift_ != 0) cost = (cost >> shift_) + kBoxError * samples_ / 16;
    return static_cast<int>(std::min<Cost>(cost, UINT16_MAX));
  }

  /// A bit for each of 32 clusters that passes the first bound.
  std::uint64_t pass_first(std::ptrdiff_t cluster, int limit) const {
    const auto from = [&](int i) {
      using V = VectorOf<std::max(kWideBytes, 32)>;
      V bounds = adds_u16(bounds_.template of_clusters<V>(cluster + i),
                          load<V>(rates_.least() + cluster + i));
      pin(bounds);
      return bounds;
    };
    return bits_at_most(joined<V64>(from, 16), words<V64>(limit));
  }

  int least_with_rate(V32 bounds, std::ptrdiff_t cluster) const {
    return std::min(least_word(bounds) + rates_.least()[cluster], UINT16_MAX);
  }

  /// Lists the clusters that pass the first bound, with the least of their second. Returns how
  /// many.
  int sift(int first, int count, int limit) {
    SparseBits passed;
    for (int i = first; i < first + count; i += 64) {
      std::uint64_t bits = pass_first(i, limit);
      if (i + 32 < first + count) bits |= pass_first(i + 32, limit) << 32;
      passed.add(i, bits);
    }
    std::ptrdiff_t listed = 0;
    passed.for_each([&](std::ptrdiff_t cluster) {
      clusters_[listed] = cluster;
      least_[listed++] =
          static_cast<std::uint16_t>(least_with_rate(bounds_.by_large(cluster), cluster));
    });
    store(least_ + listed, words<V64>(-1));
    return static_cast<int>(listed);
  }

  int most_promising(int count) const {
    V64 least = load<V64>(least_);
    for (int i = kGroup; i < count; i += kGroup) least = min_u16(least, load<V64>(least_ + i));
    return static_cast<int>(std::find(least_, least_ + count, least_word(least)) - least_);
  }

  Group group_from(int first, int count, int limit) const {
    const std::uint32_t listed = UINT32_MAX >> std::max(first + kGroup - count, 0);
    return {first, listed & bits_at_most(load<V64>(least_ + first), words<V64>(limit))};
  }

  /// Scores what passes the third bound. The first loop has no branch on that, and runs ahead.
  template <class Score>
  void refine(Group group, const Choice& best, Score& score) {
    const std::ptrdiff_t* clusters = clusters_ + group.first;
    const int limit = limit_for(best.cost);
    V32 bounds[kGroup];
    std::uint32_t passed = 0;
    for_each_bit(group.bits, [&](std::size_t i) {
      bounds[i] = bounds_.by_small(clusters[i]);
      passed |= std::uint32_t{least_with_rate(bounds[i], clusters[i]) <= limit} << i;
    });
    for_each_bit(passed, [&](std::size_t i) {
      const Vector corner = rates_.corner_of(clusters[i]);
      const V32 rates = rates_.in_cluster(corner);
      const V32 most = words<V32>(limit_for(best.cost));
      score(Survivors{rates, most, corner, bits_at_most(adds_u16(bounds[i], rates), most)});
    });
  }

  alignas(64) std::uint16_t least_[kRun + kGroup];
  std::ptrdiff_t clusters_[kRun];
  const Bounds& bounds_;
  const ClusterRates& rates_;
  search::MetricTraits metric_;
  int samples_;
  int shift_;  ///< box_shift().
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
