#include "tools/me-encode/lookahead/planner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace mvfield::encode {
namespace {

/// Steps of QP for each doubling of the error that depends on a macroblock.
constexpr float kStrength = 2;
/// Steps of QP for a B frame, as in x265. One that others refer to takes half.
constexpr double kBOffset = 2.27;
/// How far the last group is trusted to show what follows it.
constexpr float kTrust = 0.8F;
/// A macroblock of a B frame averages both references, unless one costs this many times the other.
constexpr float kLopsided = 1.3F;
/// What such an average leaves of the better one's cost.
constexpr float kAveraged = 0.85F;

/// For each macroblock, how many other macroblocks' worth of error depends on its own.
using Inherited = std::vector<float>;

/// The share of a reference's error that is still there once a macroblock is coded from it.
float share_kept(const Picture& picture, int block, float cost) {
  return std::max(1 - cost / static_cast<float>(picture.source->intra_costs[block] + 1), 0.0F);
}

class Propagator {
 public:
  explicit Propagator(const Grid& grid) : grid_(grid) {}

  Inherited& of(const Source& source) {
    return frames_.try_emplace(source.number, grid_.count(), 0.0F).first->second;
  }

  /// Propagates a picture's costs to its nearest references.
  void pass_on(const Picture& picture) {
    if (picture.type == FrameType::key) return;
    const Inherited& own = of(*picture.source);
    const Link& earlier = picture.lists[0].front();
    const Link& later = is_b(picture.type) ? picture.lists[1].front() : earlier;
    Inherited& before = of(*earlier.reference);
    Inherited& after = of(*later.reference);
    for (int i = 0; i < grid_.count(); ++i) {
      const auto first = static_cast<float>(earlier.costs[i]);
      const auto second = static_cast<float>(later.costs[i]);
      const float least = std::min(first, second);
      const bool both =
          is_b(picture.type) && std::max(first, second) <= kLopsided * least + kMacroblock;
      const float kept = share_kept(picture, i, both ? kAveraged * least : least);
      const float amount = (1 + own[i]) * (both ? kept / 2 : kept);
      if (both || first <= second) spread(before, i, earlier.vectors[i], amount);
      if (both || first > second) spread(after, i, later.vectors[i], amount);
    }
  }

  /// Supposes that the groups beyond the lookahead go on as `last` did: a geometric series.
  void extrapolate(const Group& last) {
    const Picture& picture = last.front();
    if (picture.type == FrameType::key) return;
    Inherited& own = of(*picture.source);
    const Link& link = picture.lists[0].front();
    for (int i = 0; i < grid_.count(); ++i) {
      const float kept = kTrust * share_kept(picture, i, static_cast<float>(link.costs[i]));
      own[i] = static_cast<float>(last.size()) * kept / (1 - kept);
    }
  }

 private:
  /// Shares `amount` among the four macroblocks that a moved macroblock overlaps.
  void spread(Inherited& to, int block, Vector vector, float amount) const {
    constexpr int kShift = 6;
    constexpr int kSide = 1 << kShift;
    static_assert(kSide == 4 * kMacroblock);
    const int left = block % grid_.columns + (vector.x >> kShift);
    const int top = block / grid_.columns + (vector.y >> kShift);
    const std::array widths{kSide - (vector.x & (kSide - 1)), vector.x & (kSide - 1)};
    const std::array heights{kSide - (vector.y & (kSide - 1)), vector.y & (kSide - 1)};
    for (int i = 0; i < 4; ++i) {
      const int column = left + i % 2;
      const int row = top + i / 2;
      if (column < 0 || column >= grid_.columns || row < 0 || row >= grid_.rows) continue;
      to[row * grid_.columns + column] +=
          amount * static_cast<float>(widths[i % 2] * heights[i / 2]) / (kSide * kSide);
    }
  }

  const Grid& grid_;
  std::map<std::int64_t, Inherited> frames_;
};

float frame_qp(const Rules& rules, FrameType type) {
  const double offset = type == FrameType::b ? kBOffset : kBOffset / 2;
  return static_cast<float>(rules.base_qp + (is_b(type) ? offset : 0));
}

/// Errors show less in texture, so it gives up bits to flat areas.
void mask_by_texture(Picture& picture, double strength) {
  std::vector<double> energies;
  for (const int cost : picture.source->intra_costs) {
    energies.push_back(2 * std::log2(cost + kMacroblock * kMacroblock));
  }
  const double mean =
      std::accumulate(energies.begin(), energies.end(), 0.0) / static_cast<double>(energies.size());
  for (std::size_t i = 0; i < energies.size(); ++i) {
    picture.qps[i] += static_cast<float>(strength * (energies[i] - mean));
  }
}

}  // namespace

void assign_qps(const Rules& rules, const Grid& grid, std::deque<Group>& groups, bool ends) {
  Propagator propagator(grid);
  if (rules.lookahead > 0) {
    if (!ends) propagator.extrapolate(groups.back());
    for (const Group& group : groups | std::views::reverse) {
      for (const Picture& picture : group | std::views::reverse) propagator.pass_on(picture);
    }
  }
  for (Picture& picture : groups.front()) {
    const float qp = frame_qp(rules, picture.type);
    for (const float inherited : propagator.of(*picture.source)) {
      picture.qps.push_back(qp - kStrength * std::log2(1 + inherited));
    }
    if (rules.adaptive_strength > 0) mask_by_texture(picture, rules.adaptive_strength);
  }
}

}  // namespace mvfield::encode
