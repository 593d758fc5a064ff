
#include "tools/me-encode/x265/checker.hpp"

#include <algorithm>
#include <utility>

#include "io/files/text.hpp"

namespace mvfield::encode {
namespace {

void require(bool holds, const Coding& coding, const char* fault) {
  if (holds) return;
  io::fail("the record of frame {} {}; report this command as a bug", coding.number, fault);
}

constexpr bool within(int value, int least, int most) { return value >= least && value <= most; }

/// Walks the quadtrees as x265 will.
class TreeChecker {
 public:
  TreeChecker(const Rules& rules, const Coding& coding, ReferenceNumbers lists)
      : rules_(rules), coding_(coding), lists_(std::move(lists)) {}

  void check() {
    for (int y = 0; y < rules_.size.height; y += rules_.max_unit) {
      for (int x = 0; x < rules_.size.width; x += rules_.max_unit)
        check_node({x, y, rules_.max_unit});
    }
    require(next_ == coding_.units.size(), coding_, "has too many units");
  }

 private:
  void check_node(Square square) {
    require(next_ < coding_.units.size(), coding_, "has too few units");
    const Unit& unit = coding_.units[next_];
    if (unit.square.side < square.side && square.side > rules_.min_unit) {
      for (int i = 0; i < 4; ++i) check_node(square.quadrant(i));
      return;
    }
    ++next_;
    require(unit.square == square, coding_, "is not a quadtree");
    const auto [x, y, side] = square;
    if (x >= rules_.size.width || y >= rules_.size.height) return;
    require(x + side <= rules_.size.width && y + side <= rules_.size.height, coding_,
            "has a unit across the picture's edge");
    require(within(unit.qp, 0, kHighestQp), coding_, "has a unit with no such QP");
    for (int i = 0; i < unit.parts(); ++i) {
      const Kind kind = unit.mode_of(i).kind;
      const bool may_halve =
          rules_.rectangles && side > 8 && (kind == Kind::inter || kind == Kind::merge);
      require(unit.shape == Shape::whole || may_halve, coding_, "has a unit that cannot be halved");
      check_mode(unit.mode_of(i), side);
    }
  }

  void check_mode(const Mode& mode, int side) const {
    const bool intra = mode.kind == Kind::intra;
    require(intra != has_motion(mode.motion), coding_, "has a unit whose kind and motion disagree");
    require(!intra || side < 64 || coding_.type == FrameType::key, coding_,
            "has an intra unit that is too large");
    const bool coded = mode.kind == Kind::inter;
    for (int list = 0; list < 2; ++list) {
      const auto [vector, reference] = mode.motion[list];
      require(within(reference, -1, static_cast<int>(lists_[list].size()) - 1), coding_,
              "names a reference that does not exist");
      require(!coded || in_range(vector), coding_, "has a vector beyond the range");
      require(mode.index[list] < (coded ? 2 : rules_.merge_candidates), coding_,
              "names a candidate that does not exist");
    }
  }

  const Rules& rules_;
  const Coding& coding_;
  ReferenceNumbers lists_;
  std::size_t next_ = 0;
};

}  // namespace

void Checker::check(const Coding& coding) {
  check_order(coding);
  require(within(coding.qp, 0, kHighestQp), coding, "has no such QP");
  const bool may_weigh = rules_.weights && coding.type == FrameType::p;
  require(coding.weight == Weight{} || (may_weigh && can_be_coded(coding.weight)), coding,
          "has a weight that cannot be coded");
  TreeChecker(rules_, coding, window_.advance(coding.number, coding.type)).check();
}

// The stream's headers promise a decoder this order: a P frame, at most one B frame that others
// refer to, and then the other B frames as they are shown.
void Checker::check_order(const Coding& coding) {
  if (is_b(coding.type)) {
    const auto place = std::ranges::find(awaited_, coding.number);
    const bool in_turn = coding.type == FrameType::b ? place == awaited_.begin() : may_refer_to_b_;
    require(place != awaited_.end() && in_turn, coding, "is out of order");
    awaited_.erase(place);
    may_refer_to_b_ = false;
    return;
  }
  const std::int64_t skipped = coding.number - last_ - 1;
  const int most = coding.type == FrameType::key ? 0 : rules_.b_frames;
  require(awaited_.empty() && skipped >= 0 && skipped <= most, coding, "is out of order");
  require(last_ >= 0 || coding.type == FrameType::key, coding, "comes before any key frame");
  while (++last_ < coding.number) awaited_.push_back(last_);
  may_refer_to_b_ = rules_.pyramid && skipped > 1;
}

}  // namespace mvfield::encode
