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

/// A batch is put() slot by slot and then settled. Candidate 8 * slot + lane is a bit of a word, so
/// that one loop with one unpredictable exit scores all that are needed.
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
    for (Vectors& vectors : tried_) vectors = each(kNoVector);
    former_best_ = each(kNoVector);
  }

  template <Spread Kind>
  void put(int slot, Vectors vectors, Mask active, const Choices& best) {
    vectors_[slot] = vectors;
    if constexpr (Kind != Spread::distant)
      active &= ~is_repeat(vectors, Kind == Spread::seeds ? slot : 0, best);
    if (!any(active)) return;
    const Ints price = blocks_->rate(vectors);
    active &= price < best.cost;
    costs_[slot] = select(active, price, each(Choices::kUnscored));
    live_slots_ |= 1U << slot;
    route(slot, vectors, active);
  }

  template <Spread Kind>
  void settle(int slots, Mask active, Choices& best) {
    if constexpr (Kind != Spread::distant) remember(slots, active, best);
    if (live_slots_ == 0) return;
    if (unloaded_ != 0) load_squares(direct_ | cached_);
    scored_ += _mm_popcnt_u64(direct_ | cached_);
    if constexpr (Kind == Spread::distant) {
      score_direct_by_halves(best.cost);
    } else {
      for_each_bit(direct_, [&](std::size_t i) {
        flat(costs_)[i] += squares_[i % kLanes].sad(direct_rows(i));
      });
    }
    for_each_bit(cached_, [&](std::size_t i) { flat(costs_)[i] += cached_sad(i); });
    if (others_ != 0) score_others();
    for_each_bit(live_slots_, [&](std::size_t slot) {
      best.vector = select(costs_[slot] < best.cost, vectors_[slot], best.vector);
      best.cost = least(costs_[slot], best.cost);
    });
    direct_ = cached_ = others_ = live_slots_ = 0;
  }

  /// The scorer of one lane's block.
  SquareScorer<Sample, Side>& single(std::size_t lane) {
    single_.load(view_.area({blocks_->column[lane], blocks_->row[lane]}));
    return single_;
  }

  Vector scout(std::size_t lane, Vector centre, Vector offset) const {
    const search::Scout scout(view_, view_.area({blocks_->column[lane], blocks_->row[lane]}),
                              centre, offset);
    return scout.vector(single_.scout(scout));
  }

  std::uint64_t scored() const { return scored_ + single_.scored(); }

 private:
  static constexpr Vector kNoVector{INT16_MIN, INT16_MIN};
  static constexpr int kSlots = search::kMaxBatch;
  static_assert(kSlots * kLanes <= 64);

  static int* flat(Ints* slots) { return reinterpret_cast<int*>(slots); }

  Mask is_repeat(Vectors vectors, int earlier_slots, const Choices& best) const {
    Mask repeat =
        (vectors == former_best_) | ((vectors == best.vector) & (best.cost != Choices::kUnscored));
    for (const Vectors& tried : tried_) repeat |= vectors == tried;
    for (int slot = 0; slot < earlier_slots; ++slot) repeat |= vectors == vectors_[slot];
    return repeat;
  }

  void remember(int slots, Mask active, const Choices& best) {
    former_best_ = select(active & (best.cost != Choices::kUnscored), best.vector, former_best_);
    for (int slot = 0; slot < slots; ++slot) {
      Vectors& oldest = tried_[remembered_++ % kSlots];
      oldest = select(active, vectors_[slot], oldest);
    }
  }

  /// In a later stage, most blocks have nothing new to try, and their samples are never read.
  void load_squares(std::uint64_t candidates) {
    for (int half = 32; half >= kLanes; half /= 2) candidates |= candidates >> half;
    for_each_bit(candidates & unloaded_, [&](std::size_t lane) {
      squares_[lane].load(rows_of<Sample>(current_, blocks_->x[lane], blocks_->y[lane]));
    });
    unloaded_ &= ~candidates;
  }

  /// Sorts a slot's candidates by where their samples come from.
  void route(int slot, Vectors vectors, Mask active) {
    const Ints x = blocks_->x + (x_of(vectors) >> 2);
    const Ints y = blocks_->y + (y_of(vectors) >> 2);
    const Mask on_pixel = (vectors & both(3)) == 0;
    const Mask direct = active & whole_ & on_pixel &
                        (x == clamp(x, 0, reference_.size.width - Side)) &
                        (y == clamp(y, 0, reference_.size.height - Side));
    const auto bits = [&](Mask mask) { return std::uint64_t{bits_of(mask)} << slot * kLanes; };
    offsets_[slot] = (y & direct) * static_cast<int>(reference_.stride) + x;
    direct_ |= bits(direct);
    active &= ~direct;
    if (cache_ != nullptr) {
      const Mask cached =
          active & whole_ & ~on_pixel & (x == clamp(x, -Side, reference_.size.width));
      const auto place = cache_->place_of(x, y);
      offsets_[slot] = select(cached, place.offset, offsets_[slot]);
      cache_squares_[slot] = place.square;
      cache_rows_[slot] = place.row;
      phases_[slot] = (vectors & 3) | (y_of(vectors) & 3) << 2;
      cached_ |= bits(cached);
      active &= ~cached;
    }
    others_ |= bits(active);
  }

  Rows<const Sample> direct_rows(std::size_t i) {
    return rows_of<Sample>(reference_, flat(offsets_)[i], 0);
  }

  void score_direct_by_halves(Ints bar) {
    for_each_bit(direct_, [&](std::size_t i) {
      flat(costs_)[i] += squares_[i % kLanes].sad_of_upper_half(direct_rows(i));
    });
    std::uint64_t hopeful = 0;
    for_each_bit(live_slots_, [&](std::size_t slot) {
      hopeful |= std::uint64_t{bits_of(costs_[slot] < bar)} << slot * kLanes;
    });
    for_each_bit(direct_ & hopeful, [&](std::size_t i) {
      flat(costs_)[i] += squares_[i % kLanes].sad_of_lower_half(direct_rows(i));
    });
  }

  std::uint32_t cached_sad(std::size_t i) {
    if (!cache_->holds(flat(cache_squares_)[i], flat(cache_rows_)[i])) [[unlikely]] {
      cache_->make_square(flat(cache_squares_)[i], flat(cache_rows_)[i]);
    }
    const auto [first, second] = cache_->halves(flat(offsets_)[i], flat(phases_)[i]);
    return squares_[i % kLanes].sad_of_average(first, second, cache_->pitch());
  }

  /// Blocks at the picture's edge, matches beyond it, and filters other than H.264's.
  [[gnu::noinline]] void score_others() {
    constexpr std::uint64_t kEverySlot = 0x0101010101010101;
    while (others_ != 0) {
      const std::size_t lane = _tzcnt_u64(others_) % kLanes;
      SquareScorer<Sample, Side>& scorer = single(lane);
      for_each_bit(others_ & kEverySlot << lane, [&](std::size_t i) {
        flat(costs_)[i] += static_cast<int>(scorer.distortion(vector_in(flat(vectors_)[i])));
      });
      others_ &= ~(kEverySlot << lane);
    }
  }

  Square<Sample, Side> squares_[kLanes];
  Vectors vectors_[kSlots];
  Ints costs_[kSlots];
  Ints offsets_[kSlots];
  Ints cache_squares_[kSlots];
  Ints cache_rows_[kSlots];
  Ints phases_[kSlots];
  Vectors tried_[kSlots];
  Vectors former_best_{};
  Mask whole_{};

  std::uint64_t unloaded_ = 0;
  std::uint64_t direct_ = 0;
  std::uint64_t cached_ = 0;
  std::uint64_t others_ = 0;
  std::uint64_t live_slots_ = 0;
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
