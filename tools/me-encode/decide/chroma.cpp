#include <cmath>

#include "tools/me-encode/decide/modes.hpp"

namespace mvfield::encode {
namespace {

constexpr bool lies_in(Rect area, Size size) {
  return area.x >= 0 && area.y >= 0 && area.right() <= size.width && area.bottom() <= size.height;
}

template <typename Sample>
std::uint64_t squared_error(PlaneView first, Rect area, PlaneView second, Rect moved) {
  std::uint64_t sum = 0;
  for (int y = 0; y < area.height; ++y) {
    const Sample* a = io::row_of<Sample>(first, area.y + y) + area.x;
    const Sample* b = io::row_of<Sample>(second, moved.y + y) + moved.x;
    int row = 0;
    for (int x = 0; x < area.width; ++x) row += (a[x] - b[x]) * (a[x] - b[x]);
    sum += row;
  }
  return sum;
}

bool matches(const io::Image& frame, const io::Image& reference, Square square, Vector vector,
             const Prices& prices) {
  const Format& format = frame.format;
  const int across = format.chroma_shift_x();
  const int down = format.chroma_shift_y();
  const auto rounded = [](int quarters, int shift) {
    return (quarters + (2 << shift)) >> (2 + shift);
  };
  const Rect area{square.x >> across, square.y >> down, square.side >> across, square.side >> down};
  const Rect moved{area.x + rounded(vector.x, across), area.y + rounded(vector.y, down), area.width,
                   area.height};
  if (!lies_in(area, format.chroma_size()) || !lies_in(moved, format.chroma_size())) return false;
  const float limit = std::ldexp(prices.quiet(area.width * area.height), 2 * (format.depth - 8));
  return io::with_sample_type(format, [&]<typename Sample>() {
    const auto error = [&](int plane) {
      return squared_error<Sample>(frame.view.planes[plane], area, reference.view.planes[plane],
                                   moved);
    };
    return static_cast<float>(std::max(error(1), error(2))) < limit;
  });
}

}  // namespace

bool chroma_is_quiet(const Scene& scene, Square square, const Prediction& motion,
                     const Prices& prices) {
  const io::Image& frame = scene.picture.source->image;
  if (frame.format.chroma == Chroma::none) return true;
  return std::ranges::all_of(std::array{0, 1}, [&](int list) {
    const auto [vector, reference] = motion[list];
    if (reference < 0) return true;
    return matches(frame, scene.lists[list][reference]->source->image, square, vector, prices);
  });
}

}  // namespace mvfield::encode
