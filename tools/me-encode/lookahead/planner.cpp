#include "tools/me-encode/lookahead/planner.hpp"

#include <algorithm>

namespace mvfield::encode {
namespace {

/// Above this share of its cost as a key frame, a frame matches poorly.
constexpr double kPoorMatch = 0.75;
/// A group is halved if its end matches poorly, and this much worse than its first frame does.
constexpr double kDecay = 0.3;

/// x265's lists have room for one B frame that others refer to, which serves three best. A longer
/// group pays only if its fourth frame and its last match this well.
constexpr int kUsualGroup = 4;
constexpr double kLastingMatch = 0.43;
constexpr double kLastingMatchAtTheEnd = 0.5;
/// The others, and a B frame's, are reached only by merging.
constexpr std::size_t kReferencesOfP = 2;

}  // namespace

Group Planner::next_group() {
  const int length = choose_length();
  Group group;
  if (length == 0) {
    const bool is_due = next_key_ == waiting_.front()->number;
    next_key_ = waiting_.front()->number + rules_.key_interval;
    group.push_back(settle(0, FrameType::key));
    group.back().starts_shot = !is_due || !anchor_ || frames_before_a_cut(1) == 0;
  } else {
    const int middle = rules_.pyramid && length > 2 ? (length - 1) / 2 : -1;
    group.push_back(settle(length - 1, FrameType::p));
    if (middle >= 0) group.push_back(settle(middle, FrameType::referenced_b));
    for (int i = 0; i < length - 1; ++i) {
      if (i != middle) group.push_back(settle(i, FrameType::b));
    }
  }
  anchor_ = group.front().source;
  trials_.clear();
  for (std::size_t i = 0; i < group.size(); ++i, waiting_.pop_front()) {
    planned_.push_back(waiting_.front()->luma);
    if (planned_.size() > SceneAnalyser::kFramesBefore) planned_.pop_front();
  }
  std::erase_if(references_, [&](const auto& entry) { return !window_.holds(entry.first); });
  return group;
}

/// How many frames the next group has, or 0 for a key frame. The P and B frames reuse the
/// searches that this makes.
int Planner::choose_length() {
  const std::int64_t until_key = next_key_ - waiting_.front()->number;
  int length = static_cast<int>(
      std::min<std::int64_t>({std::ssize(waiting_), rules_.b_frames + 1, until_key}));
  if (length > 0) length = frames_before_a_cut(length);
  if (length == 0) return 0;
  if (length > kUsualGroup &&
      (unexplained(kUsualGroup) > kLastingMatch || unexplained(length) > kLastingMatchAtTheEnd)) {
    length = kUsualGroup;
  }
  const auto poor = [&](int frames) { return unexplained(frames) > kPoorMatch; };
  while (poor(length) && unexplained(length) - unexplained(1) > kDecay) length = (length + 1) / 2;
  return length;
}

int Planner::frames_before_a_cut(int most) const {
  const SceneAnalyser& scenes = motion_search_.scenes();
  const std::array ends{anchor_->luma.view, waiting_[most - 1]->luma.view};
  if (most > 1 && scenes.is_cut(ends, 1, false) == false) return most;
  std::vector<PictureView> lumas;
  lumas.reserve(planned_.size() + waiting_.size());
  for (const io::Image& luma : planned_) lumas.push_back(luma.view);
  for (const auto& source : waiting_) lumas.push_back(source->luma.view);
  const auto first = static_cast<int>(planned_.size());
  int count = 0;
  while (count < most && scenes.is_cut(lumas, first + count, true) == false) ++count;
  return count;
}

const Link& Planner::link_to_anchor(int length) {
  const Source& frame = *waiting_[length - 1];
  const auto [trial, is_new] = trials_.try_emplace(frame.number);
  if (is_new) trial->second = motion_search_.search(frame, anchor_);
  return trial->second;
}

/// What the last frame of such a group costs as a P frame, over what it costs as a key frame.
double Planner::unexplained(int length) {
  const std::vector<int>& intra_costs = waiting_[length - 1]->intra_costs;
  const Link& link = link_to_anchor(length);
  double inter = 0;
  double intra = 1;
  for (std::size_t i = 0; i < intra_costs.size(); ++i) {
    inter += std::min(link.costs[i], intra_costs[i]);
    intra += intra_costs[i];
  }
  return inter / intra;
}

Picture Planner::settle(int index, FrameType type) {
  Picture picture{waiting_[index], type};
  const Source& frame = *picture.source;
  const ReferenceNumbers numbers = window_.advance(frame.number, type);
  for (int list = 0; list < 2; ++list) {
    const std::size_t count =
        std::min(numbers[list].size(), type == FrameType::p ? kReferencesOfP : 1);
    for (const std::int64_t number : std::span(numbers[list]).first(count)) {
      const bool tried =
          number == anchor_->number && (type == FrameType::p || trials_.contains(frame.number));
      picture.lists[list].push_back(
          tried ? link_to_anchor(index + 1)
                : motion_search_.search_quickly(frame, references_.at(number)));
    }
  }
  if (type == FrameType::p && rules_.weights) {
    motion_search_.follow_fade(frame, picture.lists[0].front());
  }
  if (type != FrameType::b) references_[frame.number] = picture.source;
  return picture;
}

}  // namespace mvfield::encode
