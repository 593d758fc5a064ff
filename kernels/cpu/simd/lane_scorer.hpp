// Scorer::offer() for a block in each lane.
#pragma once

#include "kernels/cpu/simd/block_scorer.hpp"
#include "kernels/cpu/simd/lane_patches.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// What the candidates of a batch are like.
enum class Spread {
  seeds,    ///< They often repeat each other, and what was just tried.
  close,    ///< They often repeat what was just tried.
  distant,  ///< They are new, and most are so bad that half the block shows it.
};

/// Candidate kLanes * slot + lane of a batch is a bit of a word, so that one loop with one
/// unpredictable exit scores all that are needed.
template <class Sample>
class LaneScorer {
 public:
  LaneScorer(const InstructionSet& set, const Share& share)
      : single_(set, share, kLanes),
        view_(share.view),
        block_(view_.grid.block),
        tiling_(set.tuned.of<Sample>(), view_.stage->metric, block_),
        finer_tiling_(halved(set.tuned.of<Sample>())),
        current_(view_.current()),
        reference_(view_.reference()),
        cache_(single_.cache()) {
    const std::ptrdiff_t samples = std::ptrdiff_t{block_.width} * block_.height;
    packed_ = {static_cast<Sample*>(thread_memory(kLanes * samples * sizeof(Sample))), samples};
  }

  void turn_to(const Blocks& blocks) {
    blocks_ = &blocks;
    const Ints right = view_.grid.picture.width - block_.width - blocks.x;
    whole_ =
        blocks.present & (right >= 0) & (blocks.y <= view_.grid.picture.height - block_.height);
    unpacked_ = bits_of(whole_);
    inside_ = {vectors_of(blocks.x * -4, blocks.y * -4),
               vectors_of(right * 4, (reference_.size.height - block_.height - blocks.y) * 4)};
    origins_ = blocks.y * static_cast<int>(reference_.stride) + blocks.x;
    for (Vectors& vectors : tried_) vectors = each(kNoVector);
  }

  /// Where the caller puts a batch.
  Vectors& operator[](int slot) { return vectors_[slot]; }

  [[gnu::noinline, gnu::flatten]] void offer(int slots, Spread spread, Mask active, Choices& best) {
    if (spread == Spread::distant) {
      for (int slot = 0; slot < slots; ++slot) wanted_[slot] = active;
    } else {
      slots = drop_repeats(slots, spread, active, best);
    }
    for (int first = 0; first < slots; first += kSlotsAtOnce) {
      const Round round{vectors_ + first, wanted_ + first, std::min(slots - first, kSlotsAtOnce),
                        best.cost};
      score(round, spread == Spread::distant ? finer_tiling_ : tiling_);
      choose(round, best);
    }
  }

  /// The scorer of one lane's block.
  BlockScorer<Sample>& single(std::size_t lane) {
    single_.turn_to(area(lane));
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
  static constexpr int kSlotsAtOnce = std::min(kSlots, LaneBatch::kSize / kLanes);
  /// The bits of lane 0.
  static constexpr std::uint64_t kEverySlot = UINT64_MAX / ((1U << kLanes) - 1);

  /// The slots that fill a LaneBatch.
  struct Round {
    const Vectors* vectors;
    const Mask* wanted;
    int slots;
    Ints bar;  ///< What a candidate must cost less than.
  };

  /// The candidates to score, by where their samples come from.
  struct Routes {
    std::uint64_t direct = 0;
    std::uint64_t cached = 0;
    std::uint64_t others = 0;
  };

  static Ints get(const int* slots, int slot) {
    return ints(load<Wide>(slots + std::ptrdiff_t{slot} * kLanes));
  }
  static void put(int* slots, int slot, Ints values) {
    store(slots + std::ptrdiff_t{slot} * kLanes, wide(values));
  }
  static std::uint64_t bits_in(int slot, Mask mask) {
    return std::uint64_t{bits_of(mask)} << slot * kLanes;
  }

  Rect area(std::size_t lane) const {
    return view_.area({blocks_->column[lane], blocks_->row[lane]});
  }

  /// Except for SATD, a packed 16x16 tile is also two of 16x8.
  Tiling<Sample> halved(const TunedKernels<Sample>& kernels) const {
    const Metric metric = view_.stage->metric;
    return block_ == Size{16, 16} && metric != Metric::satd ? Tiling(kernels, metric, block_, 1)
                                                            : tiling_;
  }

  /// Fills wanted_, and drops the slots in which it has no lane. Returns how many are left.
  int drop_repeats(int slots, Spread spread, Mask active, const Choices& best) {
    const Vectors known = select(best.cost == Choices::kUnscored, each(kNoVector), best.vector);
    int kept = 0;
    for (int slot = 0; slot < slots; ++slot) {
      const Vectors vectors = vectors_[slot];
      Mask repeat = vectors == known;
      for (const Vectors& tried : tried_) repeat |= vectors == tried;
      const Mask wanted = active & ~repeat;
      vectors_[kept] = vectors;
      wanted_[kept] = wanted;
      kept += any(wanted) ? 1 : 0;
      if (spread == Spread::seeds) remember(vectors, wanted);
    }
    for (int slot = 0; slot < kept && spread != Spread::seeds; ++slot) {
      remember(vectors_[slot], wanted_[slot]);
    }
    return kept;
  }

  void remember(Vectors vectors, Mask lanes) {
    Vectors& oldest = tried_[remembered_++ % kSlots];
    oldest = select(lanes, vectors, oldest);
  }

  /// Sets each cost to the rate, and leaves out the candidates whose rate alone is too high.
  Routes route(const Round& round) {
    const Vectors steps = each(search::vector_of(1, static_cast<int>(reference_.stride)));
    Routes routes;
    for (int slot = 0; slot < round.slots; ++slot) {
      const Vectors vectors = round.vectors[slot];
      const Ints price = blocks_->rate(vectors);
      const Mask wanted = round.wanted[slot] & (price < round.bar);
      const Mask direct =
          whole_ & ((inside_.nearest(vectors) & both(-search::kWholePixel)) == vectors);
      put(batch_.costs, slot, select(wanted, price, each(Choices::kUnscored)));
      put(batch_.offsets, slot, origins_ + dot(in_pixels(vectors), steps));
      routes.direct |= bits_in(slot, direct);
      routes.others |= bits_in(slot, wanted);
    }
    routes.direct &= routes.others;
    routes.others &= ~routes.direct;
    if (cache_ != nullptr && routes.others != 0) {
      routes.cached = routes.others & find_phases(round);
      routes.others &= ~routes.cached;
    }
    return routes;
  }

  /// Returns the candidates that the cache serves.
  std::uint64_t find_phases(const Round& round) {
    const int last_x = reference_.size.width - block_.width + tiling_.tile.width;
    std::uint64_t served = 0;
    for (int slot = 0; slot < round.slots; ++slot) {
      const Ints x = blocks_->x + (x_of(round.vectors[slot]) >> 2);
      const Ints phases = dot(round.vectors[slot] & both(3), each(Vector{1, 4}));
      put(batch_.phases, slot, phases);
      served |= bits_in(slot, whole_ & (phases != 0) & (x == clamp(x, -kMaxBlockSide, last_x)));
    }
    return served;
  }

  void place_in_cache(const Round& round, int x, int y) {
    const Ints left = blocks_->x + x;
    const Ints top = blocks_->y + y;
    for (int slot = 0; slot < round.slots; ++slot) {
      const Vectors vectors = round.vectors[slot];
      const auto place = cache_->place_of(left + (x_of(vectors) >> 2), top + (y_of(vectors) >> 2));
      put(batch_.squares, slot, place.square);
      put(batch_.rows, slot, place.row);
      put(batch_.cache_offsets, slot, place.offset);
    }
  }

  /// A candidate drops out as soon as the tiles so far cost too much.
  void score(const Round& round, const Tiling<Sample>& tiling) {
    Routes routes = route(round);
    if (unpacked_ != 0) pack(routes.direct | routes.cached);
    scored_ += std::popcount(routes.direct | routes.cached);
    tiling.for_each([&](int x, int y, int start) {
      const std::uint64_t hopeful = start == 0 ? UINT64_MAX : below_the_bar(round);
      const Rows<const Sample> packed = packed_.at(start, 0);
      if (const std::uint64_t direct = routes.direct & hopeful; direct != 0) {
        tiling.kernels->score_each(direct, packed, rows_of<Sample>(reference_, x, y), batch_);
      }
      if (const std::uint64_t cached = routes.cached & hopeful; cached != 0) {
        place_in_cache(round, x, y);
        tiling.kernels->score_cached(cached, packed, *cache_, batch_);
      }
    });
    if (routes.others != 0) score_singly(round.vectors, routes.others);
  }

  std::uint64_t below_the_bar(const Round& round) const {
    std::uint64_t bits = 0;
    for (int slot = 0; slot < round.slots; ++slot) {
      bits |= bits_in(slot, get(batch_.costs, slot) < round.bar);
    }
    return bits;
  }

  /// In a later stage, most blocks have nothing new to try, and their samples are never read.
  void pack(std::uint64_t candidates) {
    for (int half = 32; half >= kLanes; half /= 2) candidates |= candidates >> half;
    int origins[kLanes];
    put(origins, 0, blocks_->y * static_cast<int>(current_.stride) + blocks_->x);
    tiling_.for_each([&](int x, int y, int start) {
      tiling_.kernels->pack_each(candidates & unpacked_, rows_of<Sample>(current_, x, y), origins,
                                 packed_.at(start, 0));
    });
    unpacked_ &= ~candidates;
  }

  /// Blocks at the picture's edge, matches beyond it, and filters other than H.264's.
  [[gnu::noinline, gnu::flatten]] void score_singly(const Vectors* vectors,
                                                    std::uint64_t candidates) {
    while (candidates != 0) {
      const std::size_t lane = std::countr_zero(candidates) % kLanes;
      BlockScorer<Sample>& scorer = single(lane);
      for_each_bit(candidates & kEverySlot << lane, [&](std::size_t i) {
        batch_.costs[i] +=
            static_cast<int>(scorer.distortion(vector_in(vectors[i / kLanes][lane])));
      });
      candidates &= ~(kEverySlot << lane);
    }
  }

  void choose(const Round& round, Choices& choices) const {
    Choices best = choices;
    for (int slot = 0; slot < round.slots; ++slot) {
      const Ints costs = get(batch_.costs, slot);
      best.vector = costs < best.cost ? round.vectors[slot] : best.vector;
      best.cost = least(costs, best.cost);
    }
    choices = best;
  }

  LaneBatch batch_;
  Mask whole_{};
  Windows inside_{};  ///< The vectors that keep a block within the reference.
  Ints origins_{};
  Vectors tried_[kSlots];
  Vectors vectors_[kSlots];
  Mask wanted_[kSlots];

  BlockScorer<Sample> single_;
  const search::StageView& view_;
  Size block_;
  Tiling<Sample> tiling_;
  Tiling<Sample> finer_tiling_;
  search::Surface current_;
  search::Surface reference_;
  HalfPixelCache<Sample>* cache_;
  Rows<Sample> packed_{};  ///< A row for each lane.
  const Blocks* blocks_ = nullptr;
  std::uint64_t unpacked_ = 0;
  std::uint64_t remembered_ = 0;
  std::uint64_t scored_ = 0;
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
