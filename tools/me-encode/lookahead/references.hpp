// Which frames x265 will have in a frame's reference lists.
#pragma once

#include <deque>

#include "tools/me-encode/coding.hpp"

namespace mvfield::encode {

/// Frame numbers: earlier ones, then later ones, each with the nearest first.
using ReferenceNumbers = std::array<std::vector<std::int64_t>, 2>;

/// The most frames that a decoder holds back, to show them in order.
int reordered_frames(const Rules& rules);

/// Follows x265's decoded picture buffer, which keeps the reference frames that were coded last.
class ReferenceWindow {
 public:
  explicit ReferenceWindow(const Rules& rules);

  /// Takes the next frame in coding order, and returns its lists.
  ReferenceNumbers advance(std::int64_t number, FrameType type);
  bool holds(std::int64_t number) const;

 private:
  std::array<std::size_t, 2> list_sizes_;
  std::size_t capacity_;
  std::deque<std::int64_t> frames_;
};

}  // namespace mvfield::encode
