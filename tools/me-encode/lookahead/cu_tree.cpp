#include "tools/me-encode/lookahead/planner.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace mvfield::encode {
namespace {

/// Steps of QP for a B frame, and for one that others refer to.
constexpr double kBOffset = 2.7;
constexpr double kReferencedBOffset = 2;
/// How far the last group is trusted to show what follows it.
constexpr float kTrust = 0.9F;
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
  const double offset = type == FrameType::b ? kBOffset : kReferencedBOffset;
  return static_cast<float>(rules.base_qp + (is_b(type) ? offset : 0));
}

/// The sum of each macroblock's squared differences from its mean.
std::vector<double> energies_of(const Source& source, const Grid& grid) {
  std::vector<double> energies(grid.count());
  for (int i = 0; double& energy : energies) {
    const Rect area = grid.area(i++);
    int sum = 0, squares = 0;
    for (int y = area.y; y < area.bottom(); ++y) {
      for (const int sample : std::span(
               io::row_of<std::uint8_t>(source.luma.view.planes[0], y) + area.x, area.width)) {
        sum += sample, squares += sample * sample;
      }
    }
    const double samples = area.width * area.height;
    energy = (squares - 1.0 * sum * sum / samples) * kMacroblock * kMacroblock / samples + 1;
  }
  return energies;
}

/// Errors show less in texture, so it gives up bits to flat areas. The curves are those of x265's
/// modes, since a CRF would otherwise mean another quality.
void mask_by_texture(Picture& picture, const Rules& rules, const Grid& grid) {
  constexpr double kUsualLogEnergy = 14.427, kUsualSquare = 11;
  std::vector<double> levels = energies_of(*picture.source, grid);
  double mean = 0, mean_square = 0;
  for (double& level : levels) {
    level = rules.adaptive_mode == 1 ? std::log2(level) : std::pow(level, 0.1);
    mean += level / grid.count(), mean_square += level * level / grid.count();
  }
  for (int i = 0; const double level : levels) {
    double offset = mean * (level - mean) + (mean_square - kUsualSquare) / 2;
    if (rules.adaptive_mode == 1) offset = 1.04 * (level - kUsualLogEnergy);
    if (rules.adaptive_mode == 3) offset += 1 - kUsualSquare / (level * level);
    picture.qps[i++] += static_cast<float>(rules.adaptive_strength * offset);
  }
}

double load_of(const Picture& picture) {
  constexpr int kCostOfAMode = 32;
  double load = 0;
  for (std::size_t i = 0; i < picture.qps.size(); ++i) {
    int cost = picture.source->intra_costs[i];
    for (const std::vector<Link>& list : picture.lists) {
      if (!list.empty()) cost = std::min(cost, list.front().costs[i]);
    }
    load += static_cast<float>(cost + kCostOfAMode) * std::exp2((4 - picture.qps[i]) / 6);
  }
  return load;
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
  const bool targeted = rules.rate.mean > 0 || rules.rate.buffer > 0;
  for (Group& group : groups | std::views::take(targeted ? groups.size() : 1)) {
    for (Picture& picture : group) {
      picture.inherited = propagator.of(*picture.source);
      picture.qps.assign(grid.count(), frame_qp(rules, picture.type));
      for (int i = 0; const float inherited : picture.inherited) {
        picture.qps[i++] -=
            static_cast<float>(rules.propagation_strength) * std::log2(1 + inherited);
      }
      if (targeted) picture.load = load_of(picture);
    }
  }
  for (Picture& picture : groups.front()) {
    if (rules.adaptive_strength > 0) mask_by_texture(picture, rules, grid);
  }
}

}  // namespace mvfield::encode
