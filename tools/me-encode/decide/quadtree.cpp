#include "tools/me-encode/decide/decider.hpp"

#include <atomic>
#include <cmath>
#include <thread>

#include "tools/me-encode/decide/modes.hpp"

namespace mvfield::encode {
namespace {

/// A square that costs less than these bits is not worth cutting. Four 8x8 units seldom all skip.
constexpr float kUncutBits = 20;
constexpr float kUncutBits16 = 40;
/// Halves are tried if the quarters cost less than this many times the whole.
constexpr float kWorthHalves = 1.05F;
/// Nor are they if more than one quarter is cut again.
constexpr std::size_t kMostUnitsForHalves = 7;

class TreeBuilder {
 public:
  TreeBuilder(const Scene& scene, MotionMap& map, std::vector<Unit>& units)
      : scene_(scene), rules_(scene.rules), map_(map), units_(units) {}

  void add(Square square) {
    const auto [x, y, side] = square;
    const bool fits = x + side <= rules_.size.width && y + side <= rules_.size.height;
    const bool key = scene_.picture.type == FrameType::key;
    if (x >= rules_.size.width || y >= rules_.size.height) {
      units_.push_back({square});
    } else if (!fits || (key && side > rules_.qp_group)) {
      for (int i = 0; i < 4; ++i) add(square.quadrant(i));
    } else if (key) {
      add_leaf(square, {});  // x265 takes only the QPs of a key frame.
    } else {
      add_cheapest(square, Prices(std::max(qp_of(square), 0.0)), {});
    }
  }

 private:
  void add_leaf(Square square, const Choice& choice) {
    const Unit& unit = units_.emplace_back(square, rounded_qp(qp_of(square)), choice.mode,
                                           choice.shape, choice.second);
    for (int i = 0; i < unit.parts(); ++i)
      map_.fill(square.part(unit.shape, i), unit.mode_of(i).motion);
  }

  /// A doubtful skip goes as a merge, which x265 may still skip once it has seen the residual. So
  /// does any in a P frame, where small errors of colour would add up.
  Mode confirmed(Mode mode, Square square, const Prices& prices) const {
    if (mode.kind != Kind::skip || qp_of(square) > kHighestQp) return mode;
    if (!is_b(scene_.picture.type) || !chroma_is_quiet(scene_, square, mode.motion, prices)) {
      mode.kind = Kind::merge;
    }
    return mode;
  }

  /// Returns the cost. A whole tree has one set of prices, so that its costs can be compared.
  float add_cheapest(Square square, const Prices& prices, const Prediction& seed) {
    Choice best = choose_mode(scene_, map_, square, prices, seed);
    const float cheap =
        (square.side == 16 ? kUncutBits16 : kUncutBits) * rules_.effort.haste * prices.bit;
    if (square.side > rules_.min_unit && best.cost > cheap) {
      const std::size_t first = units_.size();
      const float limit = rules_.rectangles ? kWorthHalves * best.cost : best.cost;
      float parts = prices.bit;
      for (int i = 0; i < 4 && parts < limit; ++i)
        parts += add_cheapest(square.quadrant(i), prices, best.mode.motion);
      if (rules_.rectangles && parts < limit && units_.size() - first <= kMostUnitsForHalves) {
        best =
            std::ranges::min(best, choose_halves(scene_, map_, square, prices), {}, &Choice::cost);
      }
      if (parts < best.cost) return parts;
      units_.resize(first);
    }
    best.mode = confirmed(best.mode, square, prices);
    add_leaf(square, best);
    return best.cost;
  }

  /// The mean over the square, or over the QP group that it lies in.
  double qp_of(Square square) const {
    const Grid& grid = scene_.grid;
    const int side = std::max({square.side, rules_.qp_group, kMacroblock});
    const int left = (square.x & -side) / kMacroblock;
    const int top = (square.y & -side) / kMacroblock;
    const int right = std::min(left + side / kMacroblock, grid.columns);
    const int bottom = std::min(top + side / kMacroblock, grid.rows);
    double sum = 0;
    for (int row = top; row < bottom; ++row) {
      for (int column = left; column < right; ++column)
        sum += scene_.picture.qps[row * grid.columns + column];
    }
    return sum / ((right - left) * (bottom - top)) + scene_.qp_offset;
  }

  const Scene& scene_;
  const Rules& rules_;
  MotionMap& map_;
  std::vector<Unit>& units_;
};

struct TreeRow {
  std::vector<Unit> units;
  std::atomic<int> done = 0;  ///< Trees.
};

/// A wavefront: a tree waits for the one above and to the right.
void build_row(const Scene& scene, MotionMap& map, std::span<TreeRow> rows, int row) {
  const int side = scene.rules.max_unit;
  const int columns = (scene.rules.size.width + side - 1) / side;
  TreeBuilder builder(scene, map, rows[row].units);
  for (int column = 0; column < columns; ++column) {
    for (int done = 0; row > 0 && (done = rows[row - 1].done) < std::min(column + 2, columns);) {
      rows[row - 1].done.wait(done);
    }
    builder.add({column * side, row * side, side});
    ++rows[row].done;
    rows[row].done.notify_one();
  }
}

}  // namespace

int rounded_qp(double qp) { return std::clamp(static_cast<int>(std::lround(qp)), 0, kHighestQp); }

std::vector<Unit> build_trees(const Scene& scene, MotionMap& map, int threads) {
  const int count = (scene.rules.size.height + scene.rules.max_unit - 1) / scene.rules.max_unit;
  std::vector<TreeRow> rows(count);
  std::atomic<int> next = 0;
  const auto work = [&] {
    for (int row = next++; row < count; row = next++) build_row(scene, map, rows, row);
  };
  std::vector<std::jthread> helpers;
  for (int i = 1; i < std::min(threads, count); ++i) helpers.emplace_back(work);
  work();
  helpers.clear();

  std::vector<Unit> units;
  for (const TreeRow& row : rows) units.insert(units.end(), row.units.begin(), row.units.end());
  return units;
}

}  // namespace mvfield::encode
