#include "tools/me-encode/decide/modes.hpp"

#include "tools/me-encode/decide/motions.hpp"

namespace mvfield::encode {
namespace {

constexpr float kSkipBits = 1.5F;
constexpr float kIntraBits = 13;

/// A merge is taken at once if it costs less than these bits, and so many more for each sample.
constexpr float kCheapBits = 18;
constexpr float kCheapBitsPerSample = 0.02F;

// How many times the best SAD so far a mode may have, and still get a closer look.
constexpr float kWorthPolish = 1.5F;
constexpr float kWorthPolishInHalves = 1.2F;
constexpr float kWorthTransform = 1.2F;
constexpr float kWorthIntra = 2;

/// What HEVC's intra modes leave of the cost of our three.
constexpr float kIntraGain = 0.88F;

/// SADs pick the best merges and the best explicit motion. Their residuals then decide.
template <int Side>
class ModeChooser {
 public:
  ModeChooser(const Scene& scene, const MotionMap& map, Square square, const Prices& prices)
      : scene_(scene), motions_(scene, map, {square}, prices), square_(square), prices_(prices) {}

  Choice choose(const Prediction& seed) {
    const auto merges = motions_.merges();
    const Trial& merge = merges.front();
    weigh_up(merge);
    if (best_.cost <
        scene_.rules.effort.haste * prices_.bit * (kCheapBits + kCheapBitsPerSample * Side * Side))
      return best_;
    for (const Trial& other :
         std::span(merges).subspan(1, scene_.rules.effort.weighed_merges - 1)) {
      if (other.cost < kWorthTransform * merge.cost) weigh_up(other);
    }
    const Trial inter = motions_.best_explicit({&seed, 1}, kWorthPolish * merge.cost);
    if (inter.cost < kWorthTransform * merge.cost && inter.mode.motion != merge.mode.motion) {
      weigh_up(inter);
    }
    try_intra(std::min(merge.cost, inter.cost));
    return best_;
  }

 private:
  void consider(const Mode& mode, float cost) {
    if (cost < best_.cost) best_ = {.mode = mode, .cost = cost};
  }

  void weigh_up(const Trial& trial) {
    const ResidualCost residual =
        residual_cost(motions_.current(), motions_.predict(trial.mode.motion), prices_);
    consider(trial.mode, residual.coded + prices_.bit * trial.bits);
    if (trial.mode.kind != Kind::merge) return;
    consider({Kind::skip, trial.mode.motion, trial.mode.index},
             residual.skipped + prices_.bit * (trial.bits - kMergeBits + kSkipBits));
  }

  void try_intra(float inter_sad) {
    if constexpr (Side < 64) {
      if (is_b(scene_.picture.type) && !scene_.rules.intra_in_b) return;
      Samples<Side> block;
      const int intra_sad = predict_intra(scene_.picture.source->luma.view.planes[0], square_.x,
                                          square_.y, motions_.current(), block);
      if (static_cast<float>(intra_sad) > kWorthIntra * inter_sad) return;
      const float residual = residual_cost(motions_.current(), block, prices_).coded;
      consider({Kind::intra}, kIntraGain * residual + prices_.bit * kIntraBits);
    }
  }

  const Scene& scene_;
  MotionChooser<Side, Side> motions_;
  Square square_;
  const Prices& prices_;
  Choice best_{.cost = kNever};
};

/// HEVC gives a unit of halves a transform for each quarter.
template <int Side>
float quarters_cost(const Samples<Side>& current, const Samples<Side>& prediction,
                    const Prices& prices) {
  float cost = 0;
  for (int i = 0; i < 4; ++i) {
    const Square quarter = Square{0, 0, Side}.quadrant(i);
    std::array<Samples<Side / 2>, 2> both;
    load({current.data(), Side}, quarter.x, quarter.y, both[0]);
    load({prediction.data(), Side}, quarter.x, quarter.y, both[1]);
    cost += residual_cost(both[0], both[1], prices).coded;
  }
  return cost;
}

/// The map holds the motions that the square's quarters chose, which are the seeds.
template <int Side, Shape kShape>
Choice choose_halves_of(const Scene& scene, const MotionMap& map, Square square,
                        const Prices& prices) {
  constexpr Rect kHalf = Square{0, 0, Side}.part(kShape, 0);
  Samples<Side> current, prediction;
  Choice choice{.shape = kShape};
  for (int i = 0; i < 2; ++i) {
    const Part part{square, kShape, i, choice.mode.motion};
    const Rect area = part.area();
    MotionChooser<kHalf.width, kHalf.height> motions(scene, map, part, prices);
    const std::array seeds{map.at(area.x, area.y), map.at(area.right() - 1, area.bottom() - 1)};
    const Trial merge = motions.merges().front();
    const Trial inter = motions.best_explicit(seeds, kWorthPolishInHalves * merge.cost);
    const Trial& best = inter.cost < merge.cost ? inter : merge;
    (i == 0 ? choice.mode : choice.second) = best.mode;
    choice.cost += prices.bit * best.bits;
    const auto& block = motions.predict(best.mode.motion);
    for (int y = 0; y < kHalf.height; ++y) {
      std::copy_n(block.row(y), kHalf.width,
                  prediction.row(area.y - square.y + y) + (area.x - square.x));
    }
  }
  if (choice.mode.motion == choice.second.motion) return {.cost = kNever};
  load(scene.picture.source->luma.view.planes[0], square.x, square.y, current);
  choice.cost += quarters_cost(current, prediction, prices);
  return choice;
}

template <int Side>
Choice choose_halves_of(const Scene& scene, const MotionMap& map, Square square,
                        const Prices& prices) {
  const Choice wide = choose_halves_of<Side, Shape::wide_halves>(scene, map, square, prices);
  const Choice tall = choose_halves_of<Side, Shape::tall_halves>(scene, map, square, prices);
  return wide.cost <= tall.cost ? wide : tall;
}

}  // namespace

std::array<Vector, 4> searched_vectors(const Scene& scene, Rect area, int list, int reference) {
  const std::vector<Link>& links = scene.picture.lists[list];
  const bool searched = reference < std::ssize(links);
  const Link& link = links[searched ? reference : 0];
  const auto near = [&](int start, int side, int limit, int i) {
    const int aside = side == kMacroblock ? 0 : i * kMacroblock - kMacroblock / 2;
    return std::clamp((start + side / 2 + aside) / kMacroblock, 0, limit - 1);
  };
  const auto scaled = [&](int part) {
    const int far = part * scene.distance(list, reference) / scene.distance(list, 0);
    return static_cast<std::int16_t>(std::clamp(far, INT16_MIN, INT16_MAX));
  };
  std::array<Vector, 4> vectors;
  for (int i = 0; Vector& vector : vectors) {
    vector = link.vectors[near(area.y, area.height, scene.grid.rows, i / 2) * scene.grid.columns +
                          near(area.x, area.width, scene.grid.columns, i % 2)];
    if (!searched) vector = {scaled(vector.x), scaled(vector.y)};
    ++i;
  }
  return vectors;
}

Choice choose_mode(const Scene& scene, const MotionMap& map, Square square, const Prices& prices,
                   const Prediction& seed) {
  switch (square.side) {
    case 8: return ModeChooser<8>(scene, map, square, prices).choose(seed);
    case 16: return ModeChooser<16>(scene, map, square, prices).choose(seed);
    case 32: return ModeChooser<32>(scene, map, square, prices).choose(seed);
    default: return ModeChooser<64>(scene, map, square, prices).choose(seed);
  }
}

Choice choose_halves(const Scene& scene, const MotionMap& map, Square square,
                     const Prices& prices) {
  switch (square.side) {
    case 16: return choose_halves_of<16>(scene, map, square, prices);
    case 32: return choose_halves_of<32>(scene, map, square, prices);
    default: return choose_halves_of<64>(scene, map, square, prices);
  }
}

}  // namespace mvfield::encode
