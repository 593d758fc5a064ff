// search::Surroundings for a patch in each lane.
#pragma once

#include "kernels/cpu/simd/lanes.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// The block at one place in each of the patches.
struct Blocks {
  Mask present;  ///< Patches at the edge of the grid are smaller.
  Ints column;
  Ints row;
  Ints index;
  Vectors origin;  ///< In samples.
  Vectors left;
  Vectors up;
  Vectors corner;
  Vectors prior;
  Vectors other;  ///< In a joint stage, the fixed half.
  Ints usual_cost;
  Windows limits;
  Rates rate;
  search::BlockPos place;
};

/// That of a block in the far corner of a plane.
inline Vectors last_origin(Size plane, Size block) {
  return each(plane.width - block.width, plane.height - block.height);
}

/// Holds what the blocks see: at first the prior field in and around each patch, and then each
/// result in its place.
class LanePatches {
 public:
  explicit LanePatches(const search::StageView& view)
      : view_(view),
        stage_(*view.stage),
        lambda_(view.costs.entries != nullptr ? 1 : scaled(stage_.lambda)),
        is_joint_(stage_.kind == search::StageKind::joint),
        last_origin_(last_origin(view.grid.picture, view.grid.block)) {}

  /// Takes up to kLanes patches of a share, from the one numbered `first`.
  void begin(Rect patches, int first) {
    const int count = patches.width * patches.height;
    for (int lane = 0; lane < kLanes; ++lane) {
      const int i = std::min(first + lane, count - 1);
      const Rect patch = search::patch_at(view_.grid, stage_.patch, patches.x + i % patches.width,
                                          patches.y + i / patches.width);
      column_.set(lane, patch.x);
      row_.set(lane, patch.y);
      origin_.set(lane, origin_of(view_.area({patch.x, patch.y})));
      width_.set(lane, first + lane < count ? patch.width : 0);
      height_.set(lane, patch.height);
    }
    index_ = row_ * view_.grid.columns + column_;
    if (!is_joint_) load_prior();
  }

  /// Returns false if no patch has a block there.
  bool look(int column, int row, Blocks& blocks) const {
    blocks.present = (width_ > column) & (height_ > row);
    if (!any(blocks.present)) return false;
    // Lanes without a block repeat one that exists, so that their addresses stay valid.
    blocks.column = column_ + select(blocks.present, each(column));
    blocks.row = row_ + select(blocks.present, each(row));
    blocks.index = index_ + select(blocks.present, each(row * view_.grid.columns + column));
    const Size step = view_.grid.step;
    blocks.origin = origin_ + select(blocks.present, each(column * step.width, row * step.height));
    blocks.place = {column, row};
    blocks.limits = limits(blocks);
    blocks.rate.lambda = both(lambda_);
    blocks.rate.table = view_.costs;
    blocks.rate.coupled = view_.coupled;
    if (is_joint_) {
      take_halves(blocks);
    } else {
      blocks.prior = seen(column, row);
      blocks.usual_cost = usual_cost(column, row);
      find_neighbours(column, row, blocks);
      find_rate(column, row, blocks);
    }
    if (view_.predictors != nullptr || view_.lambdas != nullptr) take_callers_rate(blocks);
    if (view_.coupled && view_.caution > 0) add_caution(blocks);
    return true;
  }

  bool is_hinted() const { return view_.hinted; }

  /// Where each block's hints start in Job::hints, or with `next` those of the block after it.
  Ints hint_start(const Blocks& blocks, int next) const {
    return {gather32(view_.job->hint_starts + stage_.hint_table + next, blocks.index.lanes)};
  }
  Vectors hints_at(Ints index) const { return {gather32(view_.job->hints, index.lanes)}; }

  /// StageView::prior_vector().
  Vectors prior_vector(const Blocks& blocks, Vector away) const {
    if (view_.prior == nullptr) return Vectors{};
    // No result has taken the place of a later neighbour yet.
    const bool is_later = away.y == 1 ? std::abs(away.x) <= 1 : away == Vector{1, 0};
    if (is_later && stage_.resumes)
      return seen(blocks.place.column + away.x, blocks.place.row + away.y);
    const Ints index = index_in(view_.prior_map, blocks.column, blocks.row, away);
    return times(fetch<&Match::vector>(view_.prior, index), both(view_.prior_scale));
  }

  /// search::first_choice().
  Choices first_choice(const Blocks& blocks) const {
    if (!stage_.resumes) return {is_joint_ ? blocks.prior : Vectors{}, each(Choices::kUnscored)};
    const Match* before = is_joint_ ? view_.results : view_.prior;
    return {blocks.prior,
            fetch<&Match::distortion>(before, blocks.index) + blocks.rate(blocks.prior)};
  }

  void store(int column, int row, const Blocks& blocks, const Choices& best) {
    const Ints distortion = best.cost - blocks.rate(best.vector);
    const Ints cost = blocks.rate.coupled ? distortion + blocks.rate.own(best.vector) : best.cost;
    if (is_joint_) return store_halves(blocks, best, distortion);
    Vectors& place = seen_[row + 1][column + 1];
    place = select(blocks.present, best.vector, place);
    costs_[column] = cost;
    Match* results = view_.results;
    for_each_bit(bits_of(blocks.present), [&](std::size_t lane) {
      // As integers: through its members, GCC puts each vector together from two halves.
      const int vectors[] = {best.vector[lane], blocks.rate.predictor[lane]};
      Match& result = results[blocks.index[lane]];
      std::memcpy(static_cast<void*>(&result), vectors, sizeof vectors);
      result.distortion = static_cast<std::uint32_t>(distortion[lane]);
      result.cost = static_cast<std::uint32_t>(cost[lane]);
    });
  }

 private:
  Vectors seen(int column, int row) const { return seen_[row + 1][column + 1]; }
  static Vector origin_of(Rect area) { return search::vector_of(area.x, area.y); }

  static Ints mapped(search::Mapping mapping, Ints index, int away, int count) {
    return clamp(((index * mapping.scale + mapping.bias) >> 16) + away, 0, count - 1);
  }

  /// GridMap::index().
  static Ints index_in(const search::GridMap& map, Ints column, Ints row, Vector away = {}) {
    return mapped(map.row, row, away.y, map.rows) * map.columns +
           mapped(map.column, column, away.x, map.columns);
  }

  /// The first 32 bits of a member.
  template <auto Member>
  static Ints fetch(const Match* matches, Ints index) {
    return {gather32(&(matches->*Member), (index * int{sizeof(Match) / 4}).lanes)};
  }

  int scaled(int lambda) const {
    return static_cast<int>(search::scaled_lambda(lambda, stage_.metric, view_.rules->depth));
  }

  void load_prior() {
    const Size patch = stage_.patch;
    const search::GridMap map = view_.prior_map;
    const Match* prior = view_.prior;
    const Vectors scale = both(view_.prior_scale);
    Ints columns[kLanePatchSide + 2];
    for (int i = 0; i < patch.width + 2; ++i)
      columns[i] = mapped(map.column, column_ + (i - 1), 0, map.columns);
    for (int row = 0; row < patch.height + 2; ++row) {
      const Ints first = mapped(map.row, row_ + (row - 1), 0, map.rows) * map.columns;
      for (int i = 0; i < patch.width + 2; ++i) {
        seen_[row][i] = prior == nullptr
                            ? Vectors{}
                            : times(fetch<&Match::vector>(prior, first + columns[i]), scale);
      }
    }
  }

  Ints usual_cost(int column, int row) const {
    if (row == 0) return column == 0 ? Ints{} : costs_[column - 1];
    return column == 0 ? costs_[0] : least(costs_[column - 1], costs_[column]);
  }

  Windows limits(const Blocks& blocks) const {
    const Windows all{each(stage_.limits.min), each(stage_.limits.max)};
    if (view_.rules->edge != Edge::inside) return all;
    const Windows pixels{both(-kMaxRange), both(kMaxRange)};
    const Vectors room = upper(minus(last_origin_, blocks.origin), Vectors{});
    return {all.nearest(in_quarters(pixels.nearest(minus(Vectors{}, blocks.origin)))),
            all.nearest(in_quarters(pixels.nearest(room)))};
  }

  void find_neighbours(int column, int row, Blocks& blocks) const {
    const bool has_prior = view_.prior != nullptr;
    const Mask has_left = (has_prior ? blocks.column : each(column)) > 0;
    const Mask has_up = (has_prior ? blocks.row : each(row)) > 0;
    const Mask has_right = (has_prior ? each(view_.grid.columns) - column_ : width_) > column + 1;
    blocks.left = select(has_left, seen(column - 1, row));
    blocks.up = select(has_up, seen(column, row - 1), blocks.left);
    const Vectors corner =
        select(has_right, seen(column + 1, row - 1), select(has_left, seen(column - 1, row - 1)));
    blocks.corner = select(has_up, corner, blocks.left);
  }

  void find_rate(int column, int row, Blocks& blocks) const {
    Rates& rate = blocks.rate;
    rate.predictor = stage_.predictor == search::PredictorRule::median
                         ? median(blocks.left, blocks.up, blocks.corner)
                         : fetch<&Match::predictor>(
                               view_.prior, index_in(view_.prior_map, blocks.column, blocks.row));
    if (!rate.coupled) return;
    rate.pulls[0] = seen(column + 1, row);
    rate.pulls[1] = seen(column, row + 1);
    rate.pulls[2] = median(blocks.left, blocks.up, seen(column - 1, row - 1));
  }

  Match* other_halves() const { return view_.job->matches + stage_.other_slot; }

  /// The start and the end of search::search_jointly().
  void take_halves(Blocks& blocks) const {
    blocks.prior = fetch<&Match::vector>(view_.results, blocks.index);
    blocks.other = fetch<&Match::vector>(other_halves(), blocks.index);
    blocks.rate.predictor = fetch<&Match::predictor>(view_.results, blocks.index);
    blocks.left = blocks.up = blocks.corner = blocks.usual_cost = Ints{};
  }

  void store_halves(const Blocks& blocks, const Choices& best, Ints distortion) const {
    Rates of_other = blocks.rate;
    of_other.predictor = fetch<&Match::predictor>(other_halves(), blocks.index);
    const Ints price = of_other(blocks.other);
    for_each_bit(bits_of(blocks.present), [&](std::size_t lane) {
      Match& own = view_.results[blocks.index[lane]];
      Match& other = other_halves()[blocks.index[lane]];
      own.vector = vector_in(best.vector[lane]);
      own.distortion = other.distortion = static_cast<std::uint32_t>(distortion[lane]);
      own.cost = other.cost = std::uint64_t(best.cost[lane]) + std::uint64_t(price[lane]);
    });
  }

  void add_caution(Blocks& blocks) const {
    const Ints left = fetch<&Match::distortion>(
        view_.prior, index_in(view_.prior_map, blocks.column, blocks.row));
    const Ints rise =
        least(least(left >> 4, each(1 << 20)) * view_.caution >> 8, each(search::kMostCaution));
    blocks.rate.lambda = (rise + lambda_) * 0x10001;
  }

  void take_callers_rate(Blocks& blocks) const {
    const Ints index = index_in(view_.main_map, blocks.column, blocks.row);
    if (view_.predictors != nullptr) {
      blocks.rate.predictor = {gather32(view_.predictors, index.lanes)};
    }
    for (int lane = 0; lane < kLanes && view_.lambdas != nullptr; ++lane) {
      blocks.rate.lambda.set(lane, scaled(view_.lambdas[index[lane]]) * 0x10001);
    }
  }

  const search::StageView& view_;
  const search::Stage& stage_;
  int lambda_;
  bool is_joint_;
  Vectors last_origin_;
  Vectors origin_{};
  Ints index_{};
  Ints column_{};
  Ints row_{};
  Ints width_{};
  Ints height_{};
  Vectors seen_[kLanePatchSide + 2][kLanePatchSide + 2];
  Ints costs_[kLanePatchSide];  ///< The latest in each column.
};

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
