
#include "tools/me-encode/decide/blocks.hpp"

namespace mvfield::encode {

io::Image copy_luma(const io::Image& image, Size size, io::BufferPool& pool, int border) {
  const io::Canvas canvas = io::make_canvas({size}, pool);
  const Size own = image.format.size;
  const int shift = image.format.depth - 8;
  io::with_sample_type(image.format, [&]<typename Sample>() {
    const auto narrowed = [by = sizeof(Sample) == 1 ? 0 : shift & 7](Sample sample) {
      return static_cast<std::uint8_t>(sample >> by);
    };
    for (int y = 0; y < size.height; ++y) {
      const auto* from =
          io::row_of<Sample>(image.view.planes[0], std::clamp(y - border, 0, own.height - 1));
      auto* to =
          std::fill_n(io::row_of<std::uint8_t>(canvas.planes[0], y), border, narrowed(*from));
      to = std::transform(from, from + own.width, to, narrowed);
      std::fill_n(to, size.width - border - own.width, to[-1]);
    }
  });
  return canvas.image;
}

}  // namespace mvfield::encode
