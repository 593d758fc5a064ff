
#include "tools/me-encode/lookahead/references.hpp"

#include <algorithm>
#include <cstdlib>

namespace mvfield::encode {

int reordered_frames(const Rules& rules) { return std::min(rules.b_frames, rules.pyramid ? 2 : 1); }

ReferenceWindow::ReferenceWindow(const Rules& rules)
    : list_sizes_{static_cast<std::size_t>(rules.references), rules.pyramid ? 2U : 1U},
      capacity_(std::max(reordered_frames(rules) + 2, rules.references)) {}

ReferenceNumbers ReferenceWindow::advance(std::int64_t number, FrameType type) {
  if (type == FrameType::key) frames_.clear();
  ReferenceNumbers lists;
  for (const std::int64_t frame : frames_) lists[frame > number ? 1 : 0].push_back(frame);
  for (int list = 0; list < 2; ++list) {
    std::ranges::sort(lists[list], {},
                      [&](std::int64_t frame) { return std::abs(frame - number); });
    lists[list].resize(std::min(lists[list].size(), list_sizes_[list]));
  }
  if (type != FrameType::b) frames_.push_back(number);
  if (frames_.size() > capacity_) frames_.pop_front();
  return lists;
}

bool ReferenceWindow::holds(std::int64_t number) const {
  return std::ranges::find(frames_, number) != frames_.end();
}

}  // namespace mvfield::encode
