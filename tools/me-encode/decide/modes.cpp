#include "tools/me-encode/decide/modes.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace mvfield::encode {
namespace {

// Typical bits for a unit's mode, without its vectors.
constexpr float kSkipBits = 1.5F;
constexpr float kMergeBits = 3;
constexpr float kInterBits = 7;
constexpr float kIntraBits = 10;
constexpr float kReferenceBits = 2;  ///< For each place down a list.

/// A merge is taken at once if it costs less than these bits, and so many more for each sample.
constexpr float kCheapBits = 11;
constexpr float kCheapBitsPerSample = 0.02F;

// How many times the best SAD so far a mode may have, and still get a closer look.
constexpr float kWorthPolish = 1.5F;
constexpr float kWorthTransform = 1.1F;
constexpr float kWorthIntra = 1.5F;

/// What HEVC's intra modes leave of the cost of our three.
constexpr float kIntraGain = 0.8F;

constexpr float kNever = std::numeric_limits<float>::infinity();

/// A merge candidate that is scaled by distance may be longer than any that the library takes.
Vector within_reach(Vector vector) {
  constexpr std::int16_t kReach = 4 * kMaxRange;
  const auto cut = [&](std::int16_t part) {
    return std::clamp<std::int16_t>(part, -kReach, +kReach);
  };
  return {cut(vector.x), cut(vector.y)};
}

int vector_bits(Vector vector, Vector predictor) {
  const auto bits = [](int difference) {
    return 2 * static_cast<int>(std::bit_width(static_cast<unsigned>(std::abs(difference)))) + 1;
  };
  return bits(vector.x - predictor.x) + bits(vector.y - predictor.y);
}

/// The searched vectors worth trying in a square: those of the macroblocks at its centre, or if it
/// is smaller than a macroblock, of the macroblocks nearest to it.
std::array<Vector, 4> searched_vectors(const Grid& grid, const Link& link, Square square) {
  const auto [x, y, side] = square;
  const auto near = [&](int start, int limit, int i) {
    return std::clamp(
        (start + side / 2 + (side == kMacroblock ? 0 : i * kMacroblock - kMacroblock / 2)) /
            kMacroblock,
        0, limit - 1);
  };
  std::array<Vector, 4> vectors;
  for (int i = 0; i < 4; ++i) {
    vectors[i] =
        link.vectors[near(y, grid.rows, i / 2) * grid.columns + near(x, grid.columns, i % 2)];
  }
  return vectors;
}

/// SADs pick the best merge and the best explicit motion. Their residuals then decide.
template <int Side>
class ModeChooser {
 public:
  ModeChooser(const Scene& scene, const MotionMap& map, Square square, const Prices& prices)
      : scene_(scene),
        picture_(scene.picture),
        neighbours_(scene, map, square),
        square_(square),
        prices_(prices) {
    load(luma(), square.x, square.y, current_);
  }

  Choice choose() {
    const Trial merge = best_merge();
    weigh_up(merge);
    if (best_.cost < prices_.bit * (kCheapBits + kCheapBitsPerSample * Side * Side)) return best_;
    const Trial inter = best_explicit(kWorthPolish * merge.cost);
    if (inter.cost < kWorthTransform * merge.cost && inter.mode.motion != merge.mode.motion) {
      weigh_up(inter);
    }
    try_intra(std::min(merge.cost, inter.cost));
    return best_;
  }

 private:
  struct Trial {
    Mode mode;
    float bits = 0;
    float cost = kNever;  ///< SAD, and bits at their price.
  };

  PlaneView luma() const { return picture_.source->luma.view.planes[0]; }

  void predict(int list, Motion motion, Samples<Side>& to) const {
    const mvfield::Prediction block{
        {square_.x, square_.y, Side, Side}, within_reach(motion.vector), {{{to.data(), Side}}}};
    scene_.predictor.predict(
        scene_.lists[list][motion.reference]->frame, {&block, 1},
        motion.reference == 0 ? picture_.lists[list].front().weight : Weight{});
  }

  void predict(const Prediction& motion) {
    if (std::exchange(predicted_, motion) == motion) return;
    if (!motion[1].used()) return predict(0, motion[0], block_);
    if (!motion[0].used()) return predict(1, motion[1], block_);
    std::array<Samples<Side>, 2> halves;
    predict(0, motion[0], halves[0]);
    predict(1, motion[1], halves[1]);
    average(halves[0], halves[1], block_);
  }

  void keep_better(Trial& best, const Mode& mode, float bits) {
    const float price = prices_.bit_for_sad * bits;
    if (price >= best.cost || mode.motion == best.mode.motion) return;
    predict(mode.motion);
    const float cost = static_cast<float>(sad(current_, block_)) + price;
    if (cost < best.cost) best = {mode, bits, cost};
  }

  void consider(const Choice& choice) {
    if (choice.cost < best_.cost) best_ = choice;
  }

  void weigh_up(const Trial& trial) {
    predict(trial.mode.motion);
    const ResidualCost residual = residual_cost(current_, block_, prices_);
    consider({trial.mode, residual.coded + prices_.bit * trial.bits});
    if (trial.mode.kind != Kind::merge) return;
    consider({{Kind::skip, trial.mode.motion, trial.mode.index},
              residual.skipped + prices_.bit * (trial.bits - kMergeBits + kSkipBits)});
  }

  Trial best_merge() {
    const auto candidates = neighbours_.merge_candidates();
    Trial best;
    for (int i = 0; i < scene_.rules.merge_candidates; ++i) {
      keep_better(best, {Kind::merge, candidates[i], {static_cast<std::uint8_t>(i)}},
                  kMergeBits + static_cast<float>(i));
    }
    return best;
  }

  void try_vector(Trial& best, int list, Motion motion, const std::array<Vector, 2>& predictors) {
    if (!in_range(motion.vector)) return;
    const std::array bits{vector_bits(motion.vector, predictors[0]),
                          vector_bits(motion.vector, predictors[1])};
    const int index = bits[1] < bits[0] ? 1 : 0;
    if (!in_range(predictors[index])) return;
    Mode mode{Kind::inter};
    mode.motion[list] = motion;
    mode.index[list] = index;
    keep_better(best, mode,
                kInterBits + kReferenceBits * motion.reference + static_cast<float>(bits[index]));
  }

  /// The search saw the source in macroblocks. This fits its vector to the square and the decoded
  /// frame.
  void polish(Trial& best, int list, const std::array<Vector, 2>& predictors) {
    for (const int step : {2, 1}) {
      const auto [centre, reference] = best.mode.motion[list];
      for (const auto& [x, y] : {std::pair{step, 0}, {-step, 0}, {0, step}, {0, -step}}) {
        const Vector vector{static_cast<std::int16_t>(centre.x + x),
                            static_cast<std::int16_t>(centre.y + y)};
        try_vector(best, list, {vector, reference}, predictors);
      }
    }
  }

  Trial best_in(int list, float worth_polish) {
    Trial best;
    std::array<Vector, 2> best_predictors{};
    for (std::int8_t reference = 0; const Link& link : picture_.lists[list]) {
      const auto predictors = neighbours_.predictors(list, reference);
      const auto searched = searched_vectors(scene_.grid, link, square_);
      const std::array vectors{predictors[0], predictors[1], searched[0],
                               searched[1],   searched[2],   searched[3]};
      for (auto next = vectors.begin(); next != vectors.end(); ++next) {
        if (std::find(vectors.begin(), next, *next) != next) continue;
        try_vector(best, list, {*next, reference}, predictors);
      }
      if (best.mode.motion[list].reference == reference++) best_predictors = predictors;
    }
    if (best.cost < worth_polish) polish(best, list, best_predictors);
    return best;
  }

  Trial best_explicit(float worth_polish) {
    const Trial first = best_in(0, worth_polish);
    if (!is_b(picture_.type)) return first;
    const Trial second = best_in(1, worth_polish);
    Trial best = first.cost <= second.cost ? first : second;
    if (std::max(first.cost, second.cost) == kNever) return best;
    const Mode both{Kind::inter,
                    {first.mode.motion[0], second.mode.motion[1]},
                    {first.mode.index[0], second.mode.index[1]}};
    keep_better(best, both, first.bits + second.bits - kInterBits);
    return best;
  }

  void try_intra(float inter_sad) {
    if constexpr (Side < 64) {
      if (is_b(picture_.type) && !scene_.rules.intra_in_b) return;
      const int intra_sad = predict_intra(luma(), square_.x, square_.y, current_, block_);
      if (static_cast<float>(intra_sad) > kWorthIntra * inter_sad) return;
      const float residual = residual_cost(current_, block_, prices_).coded;
      consider({{Kind::intra}, kIntraGain * residual + prices_.bit * kIntraBits});
    }
  }

  const Scene& scene_;
  const Picture& picture_;
  Neighbours neighbours_;
  Square square_;
  const Prices& prices_;
  Choice best_{.cost = kNever};
  Samples<Side> current_;
  Samples<Side> block_;
  Prediction predicted_{};  ///< What `block_` holds.
};

}  // namespace

Choice choose_mode(const Scene& scene, const MotionMap& map, Square square, const Prices& prices) {
  switch (square.side) {
    case 8: return ModeChooser<8>(scene, map, square, prices).choose();
    case 16: return ModeChooser<16>(scene, map, square, prices).choose();
    case 32: return ModeChooser<32>(scene, map, square, prices).choose();
    default: return ModeChooser<64>(scene, map, square, prices).choose();
  }
}

namespace {

constexpr bool lies_in(Rect area, Size size) {
  return area.x >= 0 && area.y >= 0 && area.right() <= size.width && area.bottom() <= size.height;
}

template <typename Sample>
std::uint64_t squared_error(PlaneView first, Rect area, PlaneView second, Rect moved) {
  std::uint64_t sum = 0;
  for (int y = 0; y < area.height; ++y) {
    const Sample* a = io::row_of<Sample>(first, area.y + y) + area.x;
    const Sample* b = io::row_of<Sample>(second, moved.y + y) + moved.x;
    int row = 0;
    for (int x = 0; x < area.width; ++x) row += (a[x] - b[x]) * (a[x] - b[x]);
    sum += row;
  }
  return sum;
}

bool matches(const io::Image& frame, const io::Image& reference, Square square, Vector vector,
             const Prices& prices) {
  const Format& format = frame.format;
  const int across = format.chroma_shift_x();
  const int down = format.chroma_shift_y();
  const auto rounded = [](int quarters, int shift) {
    return (quarters + (2 << shift)) >> (2 + shift);
  };
  const Rect area{square.x >> across, square.y >> down, square.side >> across, square.side >> down};
  const Rect moved{area.x + rounded(vector.x, across), area.y + rounded(vector.y, down), area.width,
                   area.height};
  if (!lies_in(area, format.chroma_size()) || !lies_in(moved, format.chroma_size())) return false;
  const float limit = std::ldexp(prices.quiet(area.width * area.height), 2 * (format.depth - 8));
  return io::with_sample_type(format, [&]<typename Sample>() {
    const auto error = [&](int plane) {
      return squared_error<Sample>(frame.view.planes[plane], area, reference.view.planes[plane],
                                   moved);
    };
    return static_cast<float>(std::max(error(1), error(2))) < limit;
  });
}

}  // namespace

bool chroma_is_quiet(const Picture& picture, Square square, const Prediction& motion,
                     const Prices& prices) {
  const io::Image& frame = picture.source->image;
  if (frame.format.chroma == Chroma::none) return true;
  return std::ranges::all_of(std::array{0, 1}, [&](int list) {
    const auto [vector, reference] = motion[list];
    if (reference < 0) return true;
    return reference < std::ssize(picture.lists[list]) &&
           matches(frame, picture.lists[list][reference].reference->image, square, vector, prices);
  });
}

}  // namespace mvfield::encode
