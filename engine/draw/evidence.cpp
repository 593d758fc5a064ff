// A flat block matches anywhere, noise matches noise, and a still block may just have taken its
// neighbour's vector, which costs no bits.
#include "engine/draw/drawings.hpp"

namespace mvfield::render {
namespace {

/// The standard deviation, in 8-bit levels, of a clear sky or a plain wall within a block.
constexpr float kFaintestDetail = 1.5F;

/// Sums for a variance, which a change of brightness does not affect.
struct Spread {
  int sum = 0;
  int squares = 0;

  void add(int value) { sum += value, squares += value * value; }
  float variance(float count) const {
    return (float(squares) - float(sum) * float(sum) / count) / count;
  }
};

/// With a pixel more on each side, so that the edge of a plain object counts as its detail, and
/// without what has its match beyond the picture.
Rect compared(Rect area, int right, int down, Size picture) {
  const int left = std::max({area.x - 1, 0, -right}), top = std::max({area.y - 1, 0, -down});
  return {left, top, std::min({area.right() + 1, picture.width, picture.width - right}) - left,
          std::min({area.bottom() + 1, picture.height, picture.height - down}) - top};
}

}  // namespace

bool shows_motion(const Subject& subject, Rect area, Vector vector) {
  const DrawInput& input = subject.input;
  if (input.frame.data == nullptr) return true;
  const int right = (vector.x + 2) >> 2, down = (vector.y + 2) >> 2;
  area = compared(area, right, down, subject.format.size);
  if (area.width < 2 || area.height < 2) return false;
  const int shift = subject.format.depth + subject.format.sample_shift() - 8;
  Spread detail, moved, still;
  subject.with_luma([&](auto row) {
    for (int y = area.y; y < area.bottom(); y += 2) {
      const auto *now = row(input.frame, y) + area.x, *then = row(input.reference, y) + area.x;
      const auto* there = row(input.reference, y + down) + area.x + right;
      const auto level = [&](auto sample) { return sizeof sample == 1 ? sample : sample >> shift; };
      for (int x = 0; x < area.width; ++x) {
        const int own = level(now[x]);
        detail.add(own), moved.add(own - level(there[x])), still.add(own - level(then[x]));
      }
    }
  });
  const int rows = (area.height + 1) / 2;
  const auto count = float(area.width * rows);
  const float shown = detail.variance(count), left = moved.variance(count);
  // Rounded to whole pixels, a short vector need be no better than none.
  const bool is_short = std::max(std::abs(right), std::abs(down)) <= 1;
  return shown > kFaintestDetail * kFaintestDetail && left < shown &&
         still.variance(count) > (is_short ? 0.5F * left : 1.25F * left) + 0.25F;
}

}  // namespace mvfield::render
