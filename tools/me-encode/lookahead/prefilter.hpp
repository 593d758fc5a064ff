// The temporal filter, for the frames and blocks that others will be predicted from.
#pragma once

#include "tools/me-encode/lookahead/planner.hpp"

namespace mvfield::encode {

class Prefilter {
 public:
  Prefilter(const Rules& rules, MotionSearch& motion_search)
      : rules_(rules), motion_search_(motion_search) {}

  /// Takes each group as it is planned.
  void add(const Group& group);
  /// Takes them again in turn, with their QPs. Returns whether the key or P frame got a new source.
  bool apply(Group& group, double qp_offset);

 private:
  struct Member {
    std::shared_ptr<const Source> source;
    std::int64_t shot = 0;
  };

  bool filter(Picture& picture, double qp_offset);
  std::vector<Link> neighbours_of(const Picture& picture) const;

  const Rules& rules_;
  MotionSearch& motion_search_;
  std::map<std::int64_t, Member> window_;
  std::int64_t shots_ = 0;
  io::BufferPool pool_;
};

}  // namespace mvfield::encode
