// Scorer::offer() for a block in each lane.
#pragma once

#include <array>
#include <span>
#include <utility>

#include "kernels/cpu/simd/block_scorer.hpp"
#include "kernels/cpu/simd/lane_patches.hpp"
#include "kernels/cpu/simd/lanes.hpp"
#include "kernels/cpu/simd/tiles.hpp"
#include "kernels/cpu/tuned.hpp"
#include "search/rules/stage.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

template <class Sample>
class LaneHalves {
 public:
  using Cache = HalfPixelCache<Sample>;

  LaneHalves() = default;
  explicit LaneHalves(const Cache& cache)
      : reach_{each(0, INT16_MIN), each(Cache::kLeft + cache.right(), INT16_MAX)},
        tile_mask_(each(-kColumn, cache.ring() - 1)),
        tile_steps_(each(cache.ring() / kColumn, 1)),
        sample_mask_(each(-1, cache.ring() * kHalfTile.height - 1)),
        sample_steps_(each(1, static_cast<int>(cache.pitch()))) {}

  /// For the tiles at `origins`, and the vectors in the first slots of a batch.
  void place(Vectors origins, int slots, LaneBatch& batch) const {
    origins = plus(origins, each(Cache::kLeft, Cache::kTop));
    for (int slot = 0; slot < slots; ++slot) {
      const Vectors vectors = get(batch.vectors, slot);
      const Vectors at = reach_.nearest(plus(origins, in_pixels(vectors)));
      const Vectors tile{right_i16(at.lanes, Cache::kRowShift)};
      put(batch.squares, slot, dot(tile & tile_mask_, tile_steps_));
      put(batch.rows, slot, tile >> 16);
      put(batch.cache_offsets, slot, dot(at & sample_mask_, sample_steps_) + -Cache::kLeft);
      put(batch.phases, slot, dot(vectors & both(3), each(1, 4)));
    }
  }

 private:
  /// One shift serves both components, and leaves this much for each column of tiles.
  static constexpr int kColumn = 1 << (Cache::kColumnShift - Cache::kRowShift);

  Windows reach_{};
  Vectors tile_mask_{};
  Vectors tile_steps_{};
  Vectors sample_mask_{};
  Vectors sample_steps_{};
};

class LaneOffer {
 public:
  /// The seeds of StepKind::near.
  using Near = std::array<Vectors, 6>;

  struct Slot {
    Vectors vectors;
    Mask wanted;
  };

  LaneOffer() { tried_.fill(each(kNoVector)); }

  /// There is room for those of `Near`, a hint, and one more step. A slot that no lane wants is
  /// dropped.
  void add(Vectors vectors, Mask wanted) {
    slots_[count_] = {vectors, wanted};
    count_ += any(wanted) ? 1 : 0;
  }

  /// These open most searches, so they are compared only with each other.
  void add_near(const Near& seeds, Vectors known, Mask active) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      Mask wanted = unless_equal(active, seeds[i], known);
      for (std::size_t j = 0; j < i; ++j) wanted = unless_equal(wanted, seeds[i], seeds[j]);
      add(seeds[i], wanted);
      tried_[i] = select(active, seeds[i], each(kNoVector));
    }
    remembered_ = seeds.size();
  }

  /// Seeds often repeat each other, and the points of a pattern do not.
  template <bool AreSeeds>
  void add_untried(std::span<const Vectors> batch, Vectors known, Mask active) {
    const Tried tried = tried_;  // So that it stays in registers.
    Slot* const first = slots_ + count_;
    Slot* end = first;
    for (const Vectors& vectors : batch) {
      Mask wanted = unless_among(unless_equal(active, vectors, known), vectors, tried);
      if constexpr (AreSeeds) {
        wanted = unless_among(wanted, vectors, std::span(batch.data(), &vectors));
      }
      *end = {vectors, wanted};
      end += any(wanted) ? 1 : 0;
    }
    count_ += end - first;
    for (const Slot& slot : std::span(first, end)) remember(slot);
  }

  /// The lanes of `active` in which a vector has not been tried lately.
  Mask untried(Vectors vectors, Mask active) const { return unless_among(active, vectors, tried_); }

  /// Valid until more are added.
  std::span<const Slot> take() { return {slots_, std::exchange(count_, 0)}; }

 private:
  using Tried = std::array<Vectors, search::kMaxBatch>;

  template <class Others>
  static Mask unless_among(Mask lanes, Vectors vectors, const Others& others) {
    for (const Vectors& other : others) lanes = unless_equal(lanes, vectors, other);
    return lanes;
  }

  void remember(const Slot& slot) {
    Vectors& oldest = tried_[remembered_++ % tried_.size()];
    oldest = select(slot.wanted, slot.vectors, oldest);
  }

  Slot slots_[std::tuple_size_v<Near> + 1 + search::kMaxBatch];
  Tried tried_;
  std::size_t count_ = 0;
  std::size_t remembered_ = 0;
};

struct Points {
  Four<Vectors> vectors;
  Four<Ints> prices;
};

/// Patterns whose points take each component from `centre` or from a corner, and so share the
/// work on their rates.
struct Diamond {
  Vectors centre;
  Windows corners;

  /// In the order of search::kDiamond.
  Points points(const Rates& rate) const {
    return priced(sides(), Diamond{rate.bits(centre), bits_of_corners(rate)}.sides(), rate);
  }
  /// In the order of search::kDiagonals.
  Points diagonals(const Rates& rate) const {
    return priced(all_four(corners), all_four(bits_of_corners(rate)), rate);
  }

 private:
  Windows bits_of_corners(const Rates& rate) const {
    return {rate.bits(corners.min), rate.bits(corners.max)};
  }
  Four<Vectors> sides() const {
    return {{mix(centre, corners.min), mix(corners.min, centre), mix(corners.max, centre),
             mix(centre, corners.max)}};
  }
  static Four<Vectors> all_four(const Windows& of) {
    return {{of.min, mix(of.max, of.min), mix(of.min, of.max), of.max}};
  }
  static Points priced(const Four<Vectors>& vectors, const Four<Vectors>& bits, const Rates& rate) {
    Points points{vectors, {}};
    for (int i = 0; i < 4; ++i) points.prices.at[i] = rate.price_of(bits.at[i]);
    return points;
  }
};

/// Candidate kLanes * slot + lane of a batch is a bit of a word, so that one loop with one
/// unpredictable exit scores all that are needed.
template <class Sample>
class LaneScorer {
 public:
  LaneScorer(const InstructionSet& set, const Share& share)
      : single_(set, share, kLanes),
        matcher_(set, share.view, single_.sides()),
        view_(share.view),
        current_(view_.current()),
        reference_(view_.reference()),
        cache_(single_.sides()[0].cache),
        current_steps_(steps_in(current_)),
        reference_steps_(steps_in(reference_)) {
    matcher_.fit(view_.grid.block);
    tiling_ = matcher_.tiling();
    finer_tiling_ = halved(set.tuned.of<Sample>());
    last_origin_ = last_origin(current_.size, tiling_.block);
    last_match_ = last_origin(reference_.size, tiling_.block);
    const std::ptrdiff_t samples = matcher_.packed_samples();
    packed_ = {static_cast<Sample*>(thread_memory(kLanes * samples * sizeof(Sample))), samples};
    if (cache_ != nullptr) halves_ = LaneHalves(*cache_);
    const bool has_room = reference_.size.width >= tiling_.block.width + 2 &&
                          reference_.size.height >= tiling_.block.height + 2;
    if (view_.is_plain() && tiling_.tile == view_.grid.block && has_room) {
      score_diamonds_ = tiling_.kernels->score_diamonds;
    }
  }

  void turn_to(const Blocks& blocks) {
    blocks_ = &blocks;
    uncut_lanes_ = blocks.present & (lower(blocks.origin, last_origin_) == blocks.origin);
    unpacked_ = bits_of(uncut_lanes_);
    if (single_.mask().exists()) drop_masked();
    uncut_ = unpacked_ * kEverySlot;
    inside_ = {minus(Vectors{}, blocks.origin), minus(last_match_, blocks.origin)};
    offsets_ = dot(blocks.origin, reference_steps_);
  }

  /// Most `distant` candidates are so bad that half the block shows it.
  [[gnu::noinline, gnu::flatten]] void offer(std::span<const LaneOffer::Slot> slots, bool distant,
                                             Choices& best) {
    while (!slots.empty()) {
      Round round{best.cost, static_cast<int>(std::min(slots.size(), kSlots))};
      for (int i = 0; i < round.slots; ++i) {
        enter(round, i, slots[i].vectors, blocks_->rate(slots[i].vectors), slots[i].wanted);
        locate(round, i, slots[i].vectors);
      }
      score(round, distant ? finer_tiling_ : tiling_);
      choose(round, best);
      slots = slots.subspan(round.slots);
    }
  }

  /// Most rounds are these.
  void offer(const Points& four, const Four<Mask>& wanted, bool fractional, Choices& best) {
    const auto& [points, prices] = four;
    Round round{best.cost, 4};
    for (int i = 0; i < 4; ++i) enter(round, i, points.at[i], prices.at[i], wanted.at[i]);
    if (round.wanted == 0) return;
    if (!fractional || cache_ == nullptr) {
      for (int i = 0; i < 4; ++i) locate(round, i, points.at[i]);
    }
    score(round, tiling_);
    choose(round, best);
  }

  /// The same for a diamond of whole pixels, by one kernel. It takes the lanes that the kernel
  /// suits, and returns the others.
  Mask offer_at_once(const Diamond& diamond, const Points& four, Mask active, Choices& best) {
    if (score_diamonds_ == nullptr) return active;
    const Vectors pixels = in_pixels(diamond.centre);
    const Windows inside{plus(inside_.min, both(1)), minus(inside_.max, both(1))};
    const Mask suited =
        active & uncut_lanes_ & (in_quarters(inside.nearest(pixels)) == diamond.centre) &
        (minus(diamond.corners.max, diamond.corners.min) == both(2 * search::kWholePixel));
    const std::uint64_t lanes = bits_of(suited);
    if ((lanes & unpacked_) != 0) pack(lanes);
    Places<Sample> centres;
    point(centres, reference_, offsets_ + dot(pixels, reference_steps_));
    score_diamonds_(lanes, packed_, centres, diamond_sums_);
    scored_ += 4 * std::popcount(lanes);
    const auto& [points, prices] = four;
    const Four<Ints> sums = by_slot(diamond_sums_);
    for (int i = 0; i < 4; ++i) {
      const Ints costs = select(suited, prices.at[i] + sums.at[i], best.cost);
      best.vector = select(costs < best.cost, points.at[i], best.vector);
      best.cost = least(costs, best.cost);
    }
    return active & ~suited;
  }

  /// The scorer of one lane's block.
  BlockScorer<Sample>& single(std::size_t lane) {
    single_.load(area(lane));
    if (is_joint()) single_.pair_with(vector_in(blocks_->other[lane]));
    return single_;
  }

  Vector probe(std::size_t lane, Vector centre, Vector offset) const {
    const search::CoarseProbe probe(view_, area(lane), centre, offset);
    return probe.vector(single_.probe(probe));
  }

  std::uint64_t scored() const { return scored_ + single_.scored(); }

 private:
  static constexpr std::size_t kSlots = LaneBatch::kSize / kLanes;
  /// The bits of lane 0.
  static constexpr std::uint64_t kEverySlot = UINT64_MAX / ((1U << kLanes) - 1);

  /// The slots of a LaneBatch that are in use.
  struct Round {
    Ints bar;  ///< What a candidate must cost less than.
    int slots;
    std::uint64_t wanted = 0;
    std::uint64_t in_plane = 0;  ///< The match is on whole pixels within the reference.
  };

  static Vectors steps_in(const search::Surface& plane) {
    return each(1, static_cast<int>(plane.stride));
  }
  static std::uint64_t bits_in(int slot, Mask mask) {
    return std::uint64_t{bits_of(mask)} << slot * kLanes;
  }

  /// From four values for each lane in turn.
  static Four<Ints> by_slot(const int* values) {
    Wide rows[4];
    for (std::ptrdiff_t i = 0; i < 4; ++i) {
      rows[i] =
          load_pieces<Wide, 16>([&](std::ptrdiff_t piece) { return values + 4 * (4 * piece + i); });
    }
    const auto [a, b, c, d] = rows;
    const Wide low[] = {zip_low32(a, b), zip_low32(c, d)};
    const Wide high[] = {zip_high32(a, b), zip_high32(c, d)};
    return {{{zip_low64(low[0], low[1])},
             {zip_high64(low[0], low[1])},
             {zip_low64(high[0], high[1])},
             {zip_high64(high[0], high[1])}}};
  }

  bool is_joint() const { return view_.stage->kind == search::StageKind::joint; }

  [[gnu::noinline]] void drop_masked() {
    for_each_bit(unpacked_, [&](std::size_t lane) {
      const Vector origin = vector_in(blocks_->origin[lane]);
      const Size size = view_.grid.block;
      if (single_.mask().touches({origin.x, origin.y, size.width, size.height}))
        unpacked_ ^= 1U << lane;
    });
  }

  Rect area(std::size_t lane) const {
    return view_.area({blocks_->column[lane], blocks_->row[lane]});
  }

  /// Unless the metric transforms, a packed 16x16 tile is also two of 16x8.
  Tiling<Sample> halved(const TunedKernels<Sample>& kernels) const {
    const Metric metric = view_.stage->metric;
    return tiling_.block == Size{16, 16} && !search::traits_of(metric).transforms
               ? Tiling(kernels, metric, view_.rules->depth, tiling_.block, 1)
               : tiling_;
  }

  /// A cost starts as the rate, and one whose rate alone is too high goes no further.
  void enter(Round& round, int slot, Vectors vectors, Ints price, Mask lanes) {
    const Ints costs = select(lanes, price, each(Choices::kUnscored));
    put(batch_.vectors, slot, vectors);
    put(batch_.costs, slot, costs);
    round.wanted |= bits_in(slot, costs < round.bar);
  }

  void locate(Round& round, int slot, Vectors vectors) {
    const Vectors pixels = in_pixels(vectors);
    put(batch_.offsets, slot, offsets_ + dot(pixels, reference_steps_));
    round.in_plane |= bits_in(slot, in_quarters(inside_.nearest(pixels)) == vectors);
  }

  /// A candidate drops out as soon as the tiles so far cost too much.
  void score(const Round& round, const Tiling<Sample>& tiling) {
    const std::uint64_t tiled = round.wanted & uncut_;
    const std::uint64_t direct = tiled & round.in_plane;
    if ((tiled & unpacked_ * kEverySlot) != 0) pack(tiled);
    scored_ += std::popcount(tiled);
    tiling.for_each([&](int x, int y, int start) {
      const std::uint64_t hopeful = start == 0 ? tiled : tiled & below_the_bar(round);
      const Rows<const Sample> packed = packed_.at(start, 0);
      if ((hopeful & ~direct) != 0 && cache_ != nullptr) {
        halves_.place(plus(blocks_->origin, each(x, y)), round.slots, batch_);
      }
      if (!matcher_.is_plain()) return score_matched(hopeful, direct, tiling, {x, y}, start);
      if ((hopeful & direct) != 0) {
        tiling.kernels->score_each(hopeful & direct, packed, rows_of<Sample>(reference_, x, y),
                                   batch_);
      }
      if ((hopeful & ~direct) == 0) return;
      if (cache_ == nullptr) return score_matched(hopeful & ~direct, 0, tiling, {x, y}, start);
      tiling.kernels->score_cached(hopeful & ~direct, packed, *cache_, batch_);
    });
    if (view_.stage->chroma) add_chroma(round, tiled & below_the_bar(round));
    if (tiled != round.wanted) score_singly(round.wanted & ~tiled);
  }

  /// One tile, `corner` samples into the block, of matches that need more than to be looked up.
  [[gnu::noinline, gnu::flatten]] void score_matched(std::uint64_t candidates, std::uint64_t direct,
                                                     const Tiling<Sample>& tiling, Size corner,
                                                     int start) {
    const Rows<const Sample> plane = rows_of<Sample>(reference_, corner.width, corner.height);
    const auto packed = [&](std::size_t i) { return packed_[static_cast<int>(i % kLanes)]; };
    for_each_bit(candidates & direct, [&](std::size_t i) {
      batch_.costs[i] +=
          matcher_.measure(tiling, packed(i), start, plane.at(batch_.offsets[i], 0), nullptr);
    });
    for_each_bit(candidates & ~direct, [&](std::size_t i) {
      if (cache_ != nullptr) {
        const auto [first, second] = cached_halves(*cache_, batch_, i);
        batch_.costs[i] +=
            matcher_.measure(tiling, packed(i), start, {first, cache_->pitch()}, second);
      } else {
        const Vector origin = vector_in(blocks_->origin[i % kLanes]);
        batch_.costs[i] += matcher_.distortion(tiling, packed(i), start, origin.x + corner.width,
                                               origin.y + corner.height, batch_.vectors[i]);
      }
    });
  }

  /// Calls visit(the lane, its scorer, its candidates).
  template <class Visit>
  void for_each_lane(std::uint64_t candidates, Visit visit) {
    while (candidates != 0) {
      const std::size_t lane = std::countr_zero(candidates) % kLanes;
      visit(lane, single(lane), candidates & kEverySlot << lane);
      candidates &= ~(kEverySlot << lane);
    }
  }

  /// Luma alone rules out most candidates, and more once one before them has its chroma.
  [[gnu::noinline, gnu::flatten]] void add_chroma(const Round& round, std::uint64_t candidates) {
    for_each_lane(candidates, [&](std::size_t lane, Scorer<Sample>& scorer, std::uint64_t own) {
      int bar = round.bar[lane];
      for_each_bit(own, [&](std::size_t i) {
        if (batch_.costs[i] >= bar) return;
        batch_.costs[i] += static_cast<int>(scorer.chroma_distortion(batch_.vectors[i]));
        bar = std::min(bar, batch_.costs[i]);
      });
    });
  }

  std::uint64_t below_the_bar(const Round& round) const {
    std::uint64_t bits = 0;
    for (int slot = 0; slot < round.slots; ++slot) {
      bits |= bits_in(slot, get(batch_.costs, slot) < round.bar);
    }
    return bits;
  }

  /// In a later stage, most blocks have nothing new to try, and their samples are never read.
  [[gnu::noinline]] void pack(std::uint64_t candidates) {
    for (int half = 32; half >= kLanes; half /= 2) candidates |= candidates >> half;
    tiling_.for_each([&](int x, int y, int start) {
      tiling_.kernels->pack_each(candidates & unpacked_, packing(x, y), packed_.at(start, 0));
    });
    for_each_bit(is_joint() ? candidates & unpacked_ : 0, [&](std::size_t lane) {
      const Vector origin = vector_in(blocks_->origin[lane]);
      matcher_.pack_other(origin.x, origin.y, vector_in(blocks_->other[lane]),
                          packed_[static_cast<int>(lane)]);
    });
    unpacked_ &= ~candidates;
  }

  /// Processors do not foresee reads of so many rows. So the four blocks across a patch share the
  /// fetching of the four below, and of their likely matches.
  Packing<Sample> packing(int x, int y) const {
    const int column = blocks_->place.column;
    const Size step = view_.grid.step;
    const Vectors below =
        plus(blocks_->origin,
             each(4 * x - column * step.width, y + step.height + column * tiling_.tile.height / 4));
    const Vectors match = plus(plus(below, in_pixels(blocks_->prior)), each(2 * step.width, 1));
    Packing<Sample> packing;
    point(packing.tiles, current_, dot(plus(blocks_->origin, each(x, y)), current_steps_));
    point(packing.later[0], current_, dot(below, current_steps_));
    point(packing.later[1], reference_, dot(match, reference_steps_));
    return packing;
  }

  static void point(Places<Sample>& places, const search::Surface& plane, Ints offsets) {
    places.plane = rows_of<Sample>(plane, 0, 0);
    put(places.offsets, 0, offsets);
  }

  /// Blocks that the picture's edge or a mask cuts.
  [[gnu::noinline, gnu::flatten]] void score_singly(std::uint64_t candidates) {
    for_each_lane(candidates, [&](std::size_t /*lane*/, Scorer<Sample>& scorer, std::uint64_t own) {
      for_each_bit(own, [&](std::size_t i) {
        batch_.costs[i] += static_cast<int>(scorer.distortion(batch_.vectors[i]));
      });
    });
  }

  void choose(const Round& round, Choices& choices) const {
    Choices best = choices;
    for (int slot = 0; slot < round.slots; ++slot) {
      const Ints costs = get(batch_.costs, slot);
      best.vector = select(costs < best.cost, get(batch_.vectors, slot), best.vector);
      best.cost = least(costs, best.cost);
    }
    choices = best;
  }

  LaneBatch batch_;
  Windows inside_{};  ///< In pixels, the vectors that keep a block within the reference.
  Ints offsets_{};
  Mask uncut_lanes_{};  ///< By the picture's edge.
  int diamond_sums_[4 * kLanes] = {};
  decltype(TileKernels<Sample>::score_diamonds) score_diamonds_ = nullptr;

  BlockScorer<Sample> single_;
  Matcher<Sample> matcher_;
  const search::StageView& view_;
  Tiling<Sample> tiling_;
  Tiling<Sample> finer_tiling_;
  search::Surface current_;
  search::Surface reference_;
  HalfPixelCache<Sample>* cache_;
  LaneHalves<Sample> halves_;
  Vectors last_origin_{};
  Vectors last_match_{};
  Vectors current_steps_;
  Vectors reference_steps_;
  Rows<Sample> packed_{};  ///< A row for each lane.
  const Blocks* blocks_ = nullptr;
  std::uint64_t unpacked_ = 0;
  std::uint64_t uncut_ = 0;  ///< In every slot, the blocks that no edge or mask cuts.
  std::uint64_t scored_ = 0;
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
