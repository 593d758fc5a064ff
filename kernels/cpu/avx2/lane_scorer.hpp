// Scorer::offer() for eight blocks.
#pragma once

#include "kernels/cpu/avx2/lane_patches.hpp"
#include "kernels/cpu/avx2/square_scorer.hpp"

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {

/// What the candidates of a batch are like.
enum class Spread {
  seeds,    ///< They often repeat each other, and what was just tried.
  close,    ///< They often repeat what was just tried.
  distant,  ///< They are new, and most are so bad that half the block shows it.
};

/// Candidate 8 * slot + lane of a batch is a bit of a word, so that one loop with one unpredictable
/// exit scores all that are needed.
template <class Sample, int Side>
class LaneScorer {
 public:
  LaneScorer(const search::StageView& view, SquareScorer<Sample, Side>& single)
      : view_(view),
        single_(single),
        current_(view.current()),
        reference_(view.reference()),
        cache_(single.cache()) {}

  void load(const Blocks& blocks) {
    blocks_ = &blocks;
    const Size picture = view_.grid.picture;
    whole_ =
        blocks.present & (blocks.x <= picture.width - Side) & (blocks.y <= picture.height - Side);
    unloaded_ = bits_of(whole_);
    inside_ = {vectors_of(blocks.x * -4, blocks.y * -4),
               vectors_of((picture.width - Side - blocks.x) * 4,
                          (reference_.size.height - Side - blocks.y) * 4)};
    origins_ = blocks.y * static_cast<int>(reference_.stride) + blocks.x;
    for (Vectors& vectors : tried_) vectors = each(kNoVector);
  }

  /// Where the caller puts a batch.
  Vectors& operator[](int slot) { return vectors_[slot]; }

  [[gnu::noinline, gnu::flatten]] void offer(int slots, Spread spread, Mask active, Choices& best) {
    const std::uint64_t fresh = spread == Spread::distant
                                    ? take_all(slots, active)
                                    : drop_repeats(slots, spread, active, best);
    if (fresh == 0) return;
    score(route(fresh, best.cost), spread, best.cost);
    for_each_bit(fresh, [&](std::size_t slot) {
      best.vector = select(costs_[slot] < best.cost, vectors_[slot], best.vector);
      best.cost = least(costs_[slot], best.cost);
    });
  }

  /// The scorer of one lane's block.
  SquareScorer<Sample, Side>& single(std::size_t lane) {
    single_.load(area(lane));
    return single_;
  }

  Vector scout(std::size_t lane, Vector centre, Vector offset) const {
    const search::Scout scout(view_, area(lane), centre, offset);
    return scout.vector(single_.scout(scout));
  }

  std::uint64_t scored() const { return scored_ + single_.scored(); }

 private:
  static constexpr Vector kNoVector{INT16_MIN, INT16_MIN};
  static constexpr int kSlots = search::kMaxBatch;
  static_assert(kSlots * kLanes <= 64);

  /// The candidates to score, by where their samples come from.
  struct Routes {
    std::uint64_t direct = 0;
    std::uint64_t cached = 0;
    std::uint64_t others = 0;
  };

  static int* flat(Ints* slots) { return reinterpret_cast<int*>(slots); }
  static std::uint64_t bits_in(std::size_t slot, Mask mask) {
    return std::uint64_t{bits_of(mask)} << slot * kLanes;
  }
  Rect area(std::size_t lane) const {
    return view_.area({blocks_->column[lane], blocks_->row[lane]});
  }

  // These two fill wanted_, and return the slots in which it has any lane.
  std::uint64_t take_all(int slots, Mask active) {
    for (int slot = 0; slot < slots; ++slot) wanted_[slot] = active;
    return (1U << slots) - 1;
  }

  std::uint64_t drop_repeats(int slots, Spread spread, Mask active, const Choices& best) {
    const Vectors known = select(best.cost == Choices::kUnscored, each(kNoVector), best.vector);
    std::uint64_t fresh = 0;
    for (int slot = 0; slot < slots; ++slot) {
      const Vectors vectors = vectors_[slot];
      Mask repeat = vectors == known;
      for (const Vectors& tried : tried_) repeat |= vectors == tried;
      wanted_[slot] = active & ~repeat;
      fresh |= std::uint64_t{any(wanted_[slot])} << slot;
      if (spread == Spread::seeds) remember(vectors, wanted_[slot]);
    }
    for (int slot = 0; slot < slots && spread != Spread::seeds; ++slot)
      remember(vectors_[slot], wanted_[slot]);
    return fresh;
  }

  void remember(Vectors vectors, Mask lanes) {
    Vectors& oldest = tried_[remembered_++ % kSlots];
    oldest = select(lanes, vectors, oldest);
  }

  /// Sets each cost to the rate, and leaves out the candidates whose rate alone is not below `bar`.
  Routes route(std::uint64_t slots, Ints bar) {
    const Vectors steps = each(search::vector_of(1, static_cast<int>(reference_.stride)));
    Routes routes;
    for_each_bit(slots, [&](std::size_t slot) {
      const Vectors vectors = vectors_[slot];
      const Ints price = blocks_->rate(vectors);
      const Mask wanted = wanted_[slot] & (price < bar);
      const Mask direct =
          wanted & whole_ & ((inside_.nearest(vectors) & both(-search::kWholePixel)) == vectors);
      costs_[slot] = select(wanted, price, each(Choices::kUnscored));
      offsets_[slot] = origins_ + dot(in_pixels(vectors), steps);
      routes.direct |= bits_in(slot, direct);
      routes.others |= bits_in(slot, wanted);
    });
    routes.others &= ~routes.direct;
    if (cache_ != nullptr && routes.others != 0) {
      for_each_bit(
          slots, [&](std::size_t slot) { routes.cached |= routes.others & place_in_cache(slot); });
      routes.others &= ~routes.cached;
    }
    return routes;
  }

  /// Returns the candidates that the cache serves.
  std::uint64_t place_in_cache(std::size_t slot) {
    const Vectors vectors = vectors_[slot];
    const Ints x = blocks_->x + (x_of(vectors) >> 2);
    places_[slot] = cache_->place_of(x, blocks_->y + (y_of(vectors) >> 2));
    phases_[slot] = dot(vectors & both(3), each(Vector{1, 4}));
    return bits_in(slot,
                   whole_ & (phases_[slot] != 0) & (x == clamp(x, -Side, reference_.size.width)));
  }

  void score(const Routes& routes, Spread spread, Ints bar) {
    if (unloaded_ != 0) load_squares(routes.direct | routes.cached);
    scored_ += _mm_popcnt_u64(routes.direct | routes.cached);
    if (spread == Spread::distant) {
      score_by_halves(routes.direct, bar);
    } else {
      for_each_bit(routes.direct, [&](std::size_t i) {
        flat(costs_)[i] += squares_[i % kLanes].sad(direct_rows(i));
      });
    }
    for_each_bit(routes.cached,
                 [&](std::size_t i) { flat(costs_)[i] += cached_sad(i / kLanes, i % kLanes); });
    if (routes.others != 0) score_singly(routes.others);
  }

  /// In a later stage, most blocks have nothing new to try, and their samples are never read.
  void load_squares(std::uint64_t candidates) {
    for (int half = 32; half >= kLanes; half /= 2) candidates |= candidates >> half;
    for_each_bit(candidates & unloaded_, [&](std::size_t lane) {
      squares_[lane].load(rows_of<Sample>(current_, blocks_->x[lane], blocks_->y[lane]));
    });
    unloaded_ &= ~candidates;
  }

  Rows<const Sample> direct_rows(std::size_t i) {
    return rows_of<Sample>(reference_, flat(offsets_)[i], 0);
  }

  void score_by_halves(std::uint64_t candidates, Ints bar) {
    for_each_bit(candidates, [&](std::size_t i) {
      flat(costs_)[i] += squares_[i % kLanes].sad_of_upper_half(direct_rows(i));
    });
    std::uint64_t hopeful = 0;
    for (std::size_t slot = 0; slot < kSlots; ++slot) hopeful |= bits_in(slot, costs_[slot] < bar);
    for_each_bit(candidates & hopeful, [&](std::size_t i) {
      flat(costs_)[i] += squares_[i % kLanes].sad_of_lower_half(direct_rows(i));
    });
  }

  std::uint32_t cached_sad(std::size_t slot, std::size_t lane) {
    const auto& [square, row, offset] = places_[slot];
    if (!cache_->holds(square[lane], row[lane])) [[unlikely]]
      cache_->make_square(square[lane], row[lane]);
    const auto [first, second] = cache_->halves(offset[lane], phases_[slot][lane]);
    return squares_[lane].sad_of_average(first, second, cache_->pitch());
  }

  /// Blocks at the picture's edge, matches beyond it, and filters other than H.264's.
  [[gnu::noinline, gnu::flatten]] void score_singly(std::uint64_t candidates) {
    constexpr std::uint64_t kEverySlot = 0x0101010101010101;
    while (candidates != 0) {
      const std::size_t lane = _tzcnt_u64(candidates) % kLanes;
      SquareScorer<Sample, Side>& scorer = single(lane);
      for_each_bit(candidates & kEverySlot << lane, [&](std::size_t i) {
        flat(costs_)[i] += static_cast<int>(scorer.distortion(vector_in(flat(vectors_)[i])));
      });
      candidates &= ~(kEverySlot << lane);
    }
  }

  Square<Sample, Side> squares_[kLanes];
  Mask whole_{};
  Windows inside_{};  ///< The vectors that keep a block within the reference.
  Ints origins_{};
  Vectors tried_[kSlots];

  Vectors vectors_[kSlots];
  Mask wanted_[kSlots];
  Ints costs_[kSlots] = {};
  Ints offsets_[kSlots];
  typename HalfPixelCache<Sample>::template Place<Ints> places_[kSlots];
  Ints phases_[kSlots];

  std::uint64_t unloaded_ = 0;
  std::uint64_t remembered_ = 0;
  std::uint64_t scored_ = 0;

  const search::StageView& view_;
  SquareScorer<Sample, Side>& single_;
  const Blocks* blocks_ = nullptr;
  search::Surface current_;
  search::Surface reference_;
  HalfPixelCache<Sample>* cache_;
};

}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2
