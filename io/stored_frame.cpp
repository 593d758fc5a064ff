#include "io/stored_frame.hpp"

#include <cstdint>

namespace mvfield::io {

std::size_t StoredFrame::bytes() const {
  return packed_bytes(format) + (alpha ? plane_shape(format, 0).bytes() : 0) - missing;
}

std::optional<Image> StoredFrame::read(InputFile& file, const ReadOptions& options) const {
  const Format wanted = options.chroma ? format : luma_only(format);
  const bool with_alpha = alpha && options.alpha;
  const std::size_t taken = with_alpha ? bytes() : packed_bytes(wanted);
  const auto data = file.take(taken, static_cast<std::size_t>(format.sample_bytes()));
  if (!data || file.skip(bytes() - taken) < bytes() - taken) return std::nullopt;
  Image image{wanted, packed_view(wanted, data.get()), {}, data};
  if (with_alpha) image.alpha = {data.get() + packed_bytes(format), image.view.planes[0].stride};
  return image;
}

bool fits_depth(const Image& image) {
  const Format& format = image.format;
  if (format.depth % 8 == 0 || format.high_aligned) return true;
  std::uint16_t bits = 0;
  for (std::size_t plane = 0; plane < plane_count(format); ++plane) {
    const PlaneShape shape = plane_shape(format, plane);
    for (int y = 0; y < shape.rows; ++y) {
      const auto* row = row_of<std::uint16_t>(image.view.planes[plane], y);
      for (int x = 0; x < shape.samples; ++x) bits |= row[x];
    }
  }
  return bits >> format.depth == 0;
}

void store_frame(const Image& image, std::string& bytes) {
  bytes.resize(packed_bytes(image.format));
  auto* next = reinterpret_cast<std::byte*>(bytes.data());
  for (std::size_t plane = 0; plane < plane_count(image.format); ++plane) {
    const PlaneShape shape = plane_shape(image.format, plane);
    pack_plane(image.view.planes[plane], shape, next);
    next += shape.bytes();
  }
}

}  // namespace mvfield::io
