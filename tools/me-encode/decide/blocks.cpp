
#include "tools/me-encode/decide/blocks.hpp"

namespace mvfield::encode {
namespace {

/// Beyond this, the largest block sees nothing but the picture's edge.
constexpr int kReach = 64;
constexpr int kBorder = kReach + 8;

/// Treats a plane as one long row. What wraps round lands where no block reads.
void interpolate(const std::uint8_t* __restrict from, std::ptrdiff_t step, std::ptrdiff_t count,
                 std::uint8_t* __restrict to) {
  for (std::ptrdiff_t i = 2 * step; i < count - 3 * step; ++i) {
    const auto pair = [&](int n) { return from[i - n * step] + from[i + (n + 1) * step]; };
    const auto sum = static_cast<std::int16_t>(20 * pair(0) - 5 * pair(1) + pair(2) + 16);
    to[i] = std::clamp<std::int16_t>(static_cast<std::int16_t>(sum >> 5), 0, 255);
  }
}

}  // namespace

void copy_luma(const io::Image& image, MutablePlaneView plane, Rect area) {
  const Size size = image.format.size;
  const int shift = image.format.depth - 8;
  io::with_sample_type(image.format, [&]<typename Sample>() {
    const auto narrowed = [by = sizeof(Sample) == 1 ? 0 : shift & 7](Sample sample) {
      return static_cast<std::uint8_t>(sample >> by);
    };
    for (int y = 0; y < area.height; ++y) {
      const auto* from =
          io::row_of<Sample>(image.view.planes[0], std::clamp(area.y + y, 0, size.height - 1));
      auto* to = std::fill_n(io::row_of<std::uint8_t>(plane, y), -area.x, narrowed(from[0]));
      to = std::transform(from, from + size.width, to, narrowed);
      std::fill_n(to, area.right() - size.width, to[-1]);
    }
  });
}

HalfPixels::HalfPixels(const io::Image& luma, io::BufferPool& pool) : size_(luma.format.size) {
  const int rows = size_.height + 2 * kBorder;
  const io::Canvas canvas = io::make_canvas({{size_.width + 2 * kBorder, 4 * rows}}, pool);
  copy_luma(luma, canvas.planes[0], {-kBorder, -kBorder, size_.width + 2 * kBorder, rows});
  const std::ptrdiff_t stride = canvas.planes[0].stride;
  const std::ptrdiff_t count = rows * stride;
  auto* whole = io::row_of<std::uint8_t>(canvas.planes[0], 0);
  interpolate(whole, 1, count, whole + count);
  interpolate(whole, stride, count, whole + 2 * count);
  interpolate(whole + count, stride, count, whole + 3 * count);
  planes_ = canvas.image;
}

std::array<const std::uint8_t*, 2> HalfPixels::halves(int quarter_x, int quarter_y) const {
  const int x = std::clamp(quarter_x, -4 * kReach, 4 * size_.width) + 4 * kBorder;
  const int y = std::clamp(quarter_y, -4 * kReach, 4 * size_.height) + 4 * kBorder;
  const auto at = [&](int half_x, int half_y) {
    const int plane = half_x % 2 + half_y % 2 * 2;
    const int row = plane * (size_.height + 2 * kBorder) + half_y / 2;
    return io::row_of<std::uint8_t>(planes_.view.planes[0], row) + half_x / 2;
  };
  // Of a square's two diagonals, take the one whose ends are each filtered once.
  const int flip = x % 2 == 1 && (x / 2 + y / 2) % 2 == 0 ? 1 : 0;
  return {at(x / 2, (y + flip) / 2), at((x + 1) / 2, (y + 1 - flip) / 2)};
}

}  // namespace mvfield::encode
