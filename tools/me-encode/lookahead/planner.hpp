// Chooses frame types, and searches each frame in its references.
#pragma once

#include <deque>
#include <map>
#include <numeric>

#include "tools/me-encode/lookahead/motion_search.hpp"
#include "tools/me-encode/lookahead/references.hpp"

namespace mvfield::encode {

/// A frame whose type and references are settled.
struct Picture {
  std::shared_ptr<const Source> source;
  FrameType type = FrameType::key;
  std::array<std::vector<Link>, 2> lists{};  ///< The start of each of x265's reference lists.
  std::vector<float> qps{};                  ///< For each macroblock. assign_qps() sets them.
  /// For each, how many other macroblocks' worth of error depends on its own.
  std::vector<float> inherited{};
  double load = 0;  ///< Its bits at those QPs are about in proportion to this.
  bool starts_shot = false;

  double mean_qp() const {
    return std::accumulate(qps.begin(), qps.end(), 0.0) /
           static_cast<double>(std::max<std::size_t>(qps.size(), 1));
  }
};

/// A key frame, or a P frame and the B frames before it, in coding order.
using Group = std::vector<Picture>;

class Planner {
 public:
  Planner(const Rules& rules, const MotionSearch& motion_search)
      : rules_(rules), motion_search_(motion_search), window_(rules) {}

  void push(std::shared_ptr<const Source> source) { waiting_.push_back(std::move(source)); }
  bool empty() const { return waiting_.empty(); }
  /// Whether enough frames wait for the longest group and, if latency allows, to judge a cut in it.
  bool full() const {
    return std::ssize(waiting_) >
           rules_.b_frames + (rules_.b_frames > 0 ? SceneAnalyser::kFramesAfter : 0);
  }

  Group next_group();

 private:
  int choose_length();
  int frames_before_a_cut(int most) const;
  const Link& link_to_anchor(int length);
  double unexplained(int length);
  Picture settle(int index, FrameType type);

  const Rules& rules_;
  const MotionSearch& motion_search_;
  ReferenceWindow window_;
  std::deque<std::shared_ptr<const Source>> waiting_;
  std::deque<io::Image> planned_;  ///< The luma of the last few frames before those.
  std::map<std::int64_t, std::shared_ptr<const Source>> references_;
  std::shared_ptr<const Source> anchor_;  ///< The last frame of the group before.
  std::map<std::int64_t, Link> trials_;   ///< From waiting frames to the anchor.
  std::int64_t next_key_ = 0;
};

/// Sets the QPs of the first group's pictures, or with a target rate of all, from the motion of
/// all. `ends` says that no frame follows the last group.
void assign_qps(const Rules& rules, const Grid& grid, std::deque<Group>& groups, bool ends);

}  // namespace mvfield::encode
