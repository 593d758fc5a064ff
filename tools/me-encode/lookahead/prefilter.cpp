#include "tools/me-encode/lookahead/prefilter.hpp"

#include <algorithm>
#include <cmath>

namespace mvfield::encode {
namespace {

/// HEVC's interpolation softens less than H.264's.
constexpr double kEmphasis = 0.7;

/// A block is blended as far as others depend on it. Its own QP is no guide: the finer that is, the
/// more frames will show its error.
std::vector<std::uint8_t> strengths_of(const Picture& picture) {
  constexpr float kFullStrength = 0.8F * kNormalStrength;
  std::vector<std::uint8_t> strengths(picture.inherited.size());
  std::ranges::transform(picture.inherited, strengths.begin(), [](float inherited) {
    return static_cast<std::uint8_t>(kFullStrength * inherited / (1 + inherited));
  });
  return strengths;
}

}  // namespace

void Prefilter::add(const Group& group) {
  if (rules_.effort.filter_neighbours == 0) return;
  shots_ += group.front().starts_shot ? 1 : 0;
  for (const Picture& picture : group) window_[picture.source->number] = {picture.source, shots_};
}

bool Prefilter::apply(Group& group, double qp_offset) {
  if (rules_.effort.filter_neighbours == 0) return false;
  const std::int64_t oldest =
      group.front().source->number + std::ranges::min(prefilter_offsets(false));
  const bool filtered = filter(group.front(), qp_offset);
  window_.erase(window_.begin(), window_.lower_bound(oldest));
  return filtered;
}

std::vector<Link> Prefilter::neighbours_of(const Picture& picture) const {
  const Source& frame = *picture.source;
  const bool key = picture.type == FrameType::key;
  std::vector<std::shared_ptr<const Source>> sources;
  for (const int offset : prefilter_offsets(key)) {
    const auto other = window_.find(frame.number + offset);
    if (other == window_.end() || other->second.shot != window_.at(frame.number).shot) continue;
    if (std::ssize(sources) < (key ? 2 : 1) * rules_.effort.filter_neighbours)
      sources.push_back(other->second.source);
  }
  return motion_search_.find_true_motion(frame, sources);
}

bool Prefilter::filter(Picture& picture, double qp_offset) {
  const Source& frame = *picture.source;
  const std::vector<Link> links = neighbours_of(picture);
  if (links.empty()) return false;
  std::vector<BlendSource> neighbours(links.size());
  std::ranges::transform(links, neighbours.begin(), [&](const Link& link) {
    return BlendSource{link.reference->image.view, link.vectors,
                       prefilter_weight(link.reference->number - frame.number)};
  });
  const double step =
      std::exp2((std::clamp<double>(rules_.base_qp + qp_offset, 0, kHighestQp) - 4) / 6);
  const std::vector<std::uint8_t> strengths = strengths_of(picture);
  const io::Canvas canvas = io::make_canvas(frame.image.format, pool_);
  blend(motion_search_.estimator(), frame.image.format, frame.image.view, neighbours,
        {Purpose::prefilter, {step, step, step}, strengths, kEmphasis}, canvas.planes);
  picture.source = motion_search_.replace(frame, canvas.image);
  return true;
}

}  // namespace mvfield::encode
