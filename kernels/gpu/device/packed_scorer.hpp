// The Scorer of every search. A wave calls it as one. A few lanes form a team, and each team scores
// one candidate of a batch.
#pragma once

#include "kernels/gpu/device/packed_block.hpp"
#include "kernels/gpu/device/window_scan.hpp"
#include "search/rules/batches.hpp"

namespace mvfield::kernels::gpu {

/// The metrics that a PackedScorer is compiled for: SAD at whole pixels, SAD, or any. All but the
/// last need costs below 2^31.
enum class Metrics : std::uint8_t { whole_sad, sad, any_narrow, any };

/// What else it is compiled for: nothing; chroma and weights; or those and a second reference.
enum class Terms : std::uint8_t { luma, all, joint };

template <bool kNarrow>
struct CostFor {
  using Type = Word;
};
template <>
struct CostFor<false> {
  using Type = Wide;
};

/// How a PackedScorer's lanes share out a block that is not held as a square. A unit of several
/// cells takes fewer loads and addresses, and hides their wait, but only SAD has the registers.
template <class Isa, class Sample, int kSide, Metrics kMetrics>
struct Units {
  static constexpr bool kWide = kMetrics == Metrics::sad;
  static constexpr int kColumns = kWide ? 2 : 1;
  static constexpr int kRows = kWide && kSide > 16 ? 2 : 1;
  using Block = PackedBlock<Isa, Sample, kSide, kColumns, kRows>;
};

template <class Instructions, class Sample, int kSide, Metrics kMetrics, Terms kTerms = Terms::luma>
class PackedScorer
    : public BlockMatcher<Instructions, Sample,
                          typename Units<Instructions, Sample, kSide, kMetrics>::Block> {
 public:
  using Isa = Instructions;
  using Cost = typename CostFor<kMetrics != Metrics::any>::Type;
  using Rate = search::Rate<Cost>;
  using Choice = search::Choice<Cost>;
  using Unit = Units<Isa, Sample, kSide, kMetrics>;
  using Block = typename Unit::Block;
  using Matcher = BlockMatcher<Isa, Sample, Block>;
  using Cell = PackedCell<Sample>;
  static constexpr bool kJoint = kTerms == Terms::joint;

  struct Shared : Block::Shared {
    Cell other[kJoint ? Block::kAcross * Block::kAcross : 1];  ///< The fixed vector's luma.
    Word contenders[search::kMaxBatch];
  };

  MVFIELD_DEVICE PackedScorer(const StageLaunch& launch, const search::StageView& view,
                              Shared& shared)
      : Matcher(launch, view, shared),
        shared_(shared),
        chroma_(launch, view),
        weight_(weight_of(launch.stage.side)) {}

  MVFIELD_DEVICE void load(Rect area) {
    Matcher::load(area);
    if (has_chroma()) chroma_.load(area, block_.hides());
  }

  MVFIELD_DEVICE void pair_with(Vector other) {
    const int side = 1 - launch_.stage.side;
    const BorderedPlane<Isa, Sample> plane(view_.job->references[side].luma[0],
                                           launch_.rules.picture, launch_.border);
    const Prediction prediction(plane, area_.x, area_.y, other,
                                Prediction::needs_blend(launch_.rules, other));
    const Weight weight = weight_of(side);
    MVFIELD_KEEP_LOOP
    for (int i = Isa::lane(); i < block_.count(); i += Isa::kWave) {
      const Cell cell = prediction.cell(block_.place_of(i));
      shared_.other[i] =
          weight == Weight{} ? cell : Math::weighted(cell, weight, launch_.rules.peak());
    }
    other_ = other;
    Isa::sync_wave();
  }

  MVFIELD_DEVICE Cost distortion(Vector v) {
    ++scored_;
    return Wave<Isa>::sum(
        part_at(v, Prediction::needs_blend(launch_.rules, v), Isa::lane(), Isa::kWave));
  }

  template <class Batch>
  MVFIELD_DEVICE void offer(const Batch& batch, const Rate& rate, Choice& best) {
    const int size = batch.size();
    const Teams teams = teams_for(size);
    MVFIELD_KEEP_LOOP
    for (int first = 0; first < size; first += teams.count()) {
      const int index = first + teams.own();
      Entry entry{batch[search::least(index, size - 1)], false, teams};
      Cost price = rate(entry.vector);
      const bool known = best.scored() && entry.vector == best.vector;
      entry.contends = index < size && price < best.cost && !known;
      if (!kSlim && !Isa::any(entry.contends)) continue;
      if (!Block::kSquare && teams.count() == search::kMaxBatch) {
        entry = regrouped(entry);
        price = rate(entry.vector);
      }
      const Cost sum = team_distortion(entry);
      const Cost cost = entry.contends ? sum + price : Choice::kUnscored;
      const Cost least = Wave<Isa>::least(cost);
      if (least < best.cost) {
        best = {Wave<Isa>::vector_from(entry.vector, Isa::first_lane(cost == least)), least};
      }
    }
  }

  MVFIELD_DEVICE void scan(const search::Window& window, const Rate& rate, const Choice& floor,
                           Choice& best) {
    scored_ += static_cast<Word>(window.columns() * window.rows());
    if constexpr (kSlides) {
      best = WindowScan<Isa, Sample, Block>(block_, this->reference_, area_, window, rate)
                 .run(floor, best);
    } else {
      const int columns = window.columns();
      for (int i = Isa::lane(); i < columns * window.rows(); i += Isa::kWave) {
        const Vector v = window.at(i % columns, i / columns);
        search::admit<Cost>({v, part_at(v, false, 0, 1) + rate.own(v)}, floor, best);
      }
      best = Wave<Isa>::first(best);
    }
  }

 private:
  using Matcher::area_;
  using Matcher::block_;
  using Matcher::launch_;
  using Matcher::scored_;
  using Matcher::view_;
  using Math = CellMath<Isa, Sample>;
  using Prediction = LumaPrediction<Isa, Sample>;
  /// Small teams take a batch in one round, and large ones leave no lane idle in a batch of four.
  /// Only the code for whole pixels is short enough to have both. These are for squares.
  static constexpr int kSmallTeam = kSide == 8 || kMetrics == Metrics::whole_sad ? 4 : 8;
  static constexpr int kLargeTeam = kSide == 8 ? 4 : 8;
  /// Slim waves share a real one, which pays for each way that any of them goes.
  static constexpr bool kSlim = Isa::kAbreast > 1;
  /// Only exhaustive stages and the top of a pyramid have windows that repay a WindowScan's code.
  static constexpr bool kSlides =
      kMetrics <= Metrics::sad && kTerms == Terms::luma &&
      (kMetrics == Metrics::whole_sad || kSide == 8 || sizeof(Sample) > 1);

  /// The wave, cut into equal teams.
  struct Teams {
    int halvings;

    /// The fewest that are enough for up to 16 candidates.
    MVFIELD_DEVICE static Teams of(int candidates) {
      return {(candidates > 1 ? 1 : 0) + (candidates > 2 ? 1 : 0) + (candidates > 4 ? 1 : 0) +
              (candidates > 8 ? 1 : 0)};
    }
    MVFIELD_DEVICE int count() const { return 1 << halvings; }
    MVFIELD_DEVICE int lanes() const { return Isa::kWave >> halvings; }
    MVFIELD_DEVICE int own() const {
      return static_cast<int>(static_cast<Word>(Isa::lane() << halvings) / Isa::kWave);
    }
  };

  /// The candidate of this lane's team.
  struct Entry {
    Vector vector;
    bool contends;
    Teams teams;
  };

  MVFIELD_DEVICE static Teams teams_for(int size) {
    if (!Block::kSquare) return Teams::of(size);
    return size <= Isa::kWave / kLargeTeam ? Teams::of(Isa::kWave / kLargeTeam)
                                           : Teams::of(Isa::kWave / kSmallTeam);
  }

  MVFIELD_DEVICE bool has_chroma() const { return kTerms != Terms::luma && launch_.stage.chroma; }
  MVFIELD_DEVICE Metric metric() const {
    return kMetrics <= Metrics::sad ? Metric::sad : launch_.stage.metric;
  }
  MVFIELD_DEVICE Weight weight_of(int side) const {
    return kTerms != Terms::luma && launch_.weighs_cells ? view_.job->tally->weights[side]
                                                         : Weight{};
  }

  /// Seeds are often the same, and their cells take most of the time. So the wave is dealt out
  /// again among the distinct contenders, in their order.
  MVFIELD_DEVICE Entry regrouped(const Entry& entry) const {
    const Word own = word_of(entry.vector);
    constexpr int kLanes = Isa::kWave / search::kMaxBatch;
    const int team = Isa::lane() / kLanes;
    bool stands = entry.contends && Isa::lane() % kLanes == 0;
    MVFIELD_UNROLL
    for (int i = 0; i + 1 < search::kMaxBatch; ++i) {
      const bool same = Isa::shuffle(own, i * kLanes) == own;
      stands = stands && !(same && i < team);
    }
    const Wide standing = Isa::ballot(stands);
    const int count = Isa::count_ones(standing);
    Isa::sync_wave();
    if (stands) shared_.contenders[Isa::count_ones(standing << 1 << (63 - Isa::lane()))] = own;
    Isa::sync_wave();
    const Teams teams = Teams::of(count);
    const bool contends = teams.own() < count;
    return {contends ? vector_in(shared_.contenders[teams.own()]) : entry.vector, contends, teams};
  }

  MVFIELD_DEVICE Cost team_distortion(const Entry& entry) {
    if constexpr (!Block::kSquare) {
      return Wave<Isa>::sum_of_some(own_part(entry, entry.teams.lanes()), entry.teams.lanes());
    } else if (kSmallTeam != kLargeTeam && entry.teams.lanes() == kSmallTeam) {
      return Wave<Isa>::sum(own_part<kSmallTeam>(entry, kSmallTeam), kSmallTeam);
    } else {
      return Wave<Isa>::sum(own_part<kLargeTeam>(entry, kLargeTeam), kLargeTeam);
    }
  }

  /// All teams take the same way, because a wave that splits pays for both.
  MVFIELD_DEVICE bool needs_blends(const Entry& entry) const {
    if (kMetrics == Metrics::whole_sad) return false;
    if (!kSlim)
      return Isa::any(entry.contends && Prediction::needs_blend(launch_.rules, entry.vector));
    return launch_.rules.filter == Filter::h264 && launch_.stage.precision < search::kWholePixel;
  }

  template <int kTeam = 0>
  MVFIELD_DEVICE Cost own_part(const Entry& entry, int lanes) {
    const bool blends = needs_blends(entry);
    if (!entry.contends) return 0;
    scored_ += entry.teams.count();
    return part_at<kTeam>(entry.vector, blends, Isa::lane() & (lanes - 1), lanes);
  }

  /// The distortion of every `step`-th unit or cell. A square's team of kTeam lanes takes
  /// them all at once.
  template <int kTeam = 0>
  MVFIELD_DEVICE Cost part_at(Vector v, bool blends, int first, int step) const {
    // This tells the compiler that there is no fraction.
    if (kMetrics == Metrics::whole_sad) v = search::vector_of(v.x & -4, v.y & -4);
    const Prediction prediction = this->predict(v, blends);
    Cost sum = 0;
    if constexpr (kTeam > 0) {
      constexpr int kCells = Block::kAcross * Block::kAcross / kTeam;
      sum = add_cells<1, kCells, kTeam / Block::kAcross>(prediction, block_.place_of(first), 0);
    } else {
      MVFIELD_KEEP_LOOP
      for (int unit = first; unit < block_.units(); unit += step) {
        sum = add_cells<Unit::kColumns, Unit::kRows>(prediction, block_.place_of_unit(unit), sum);
      }
    }
    if constexpr (kTerms != Terms::luma) {
      if (has_chroma())
        sum += chroma_.template part<Cost>(metric(), kJoint ? 2 : 1, v, other_, first, step);
    }
    return sum;
  }

  template <int kColumns, int kRows, int kRowStep = 1>
  MVFIELD_DEVICE Cost add_cells(const Prediction& prediction, search::BlockPos place,
                                Cost sum) const {
    Cell cells[kColumns * kRows];
    prediction.template read<kColumns, kRowStep>(place, cells);
    const auto for_cells = [&](const auto& visit) {
      MVFIELD_UNROLL
      for (int i = 0; i < kColumns * kRows; ++i) {
        const int row = place.row + i / kColumns * kRowStep;
        visit(cells[i], row * block_.columns() + place.column + i % kColumns);
      }
    };
    if (weight_ != Weight{}) {
      for_cells([&](Cell& cell, int /*index*/) {
        cell = Math::weighted(cell, weight_, launch_.rules.peak());
      });
    }
    if constexpr (kJoint) {
      for_cells([&](Cell& cell, int index) { cell = Math::average(cell, shared_.other[index]); });
    }
    if (block_.masked()) {
      for_cells([&](Cell& cell, int index) { cell = Math::kept(cell, block_.keep(index)); });
    }
    for_cells([&](const Cell& cell, int index) {
      if constexpr (kMetrics <= Metrics::sad) {
        sum = Math::sad(cell, block_.samples(index), sum);
      } else {
        sum += static_cast<Cost>(Math::distortion(metric(), cell, block_.samples(index)));
      }
    });
    return sum;
  }

  Shared& shared_;
  ChromaBlock<Isa, Sample> chroma_;
  Weight weight_;
  Vector other_;
};

}  // namespace mvfield::kernels::gpu
