
#include "io/video/image.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>

#include "io/files/text.hpp"

namespace mvfield::io {
namespace {

static_assert(std::endian::native == std::endian::little,
              "Files hold little-endian numbers, which are read and written as they stand.");

std::string_view chroma_suffix(Chroma chroma) {
  switch (chroma) {
    case Chroma::yuv420: return " 4:2:0";
    case Chroma::yuv422: return " 4:2:2";
    case Chroma::yuv444: return " 4:4:4";
    case Chroma::yuv411: return " 4:1:1";
    case Chroma::none: break;
  }
  return "";
}

template <typename Sample>
void extract_component(const Image& image, std::size_t component, const Canvas& to) {
  const bool woven = component > 0 && image.format.interleaved_chroma;
  const PlaneView from = image.view.planes[woven ? 1 : component];
  const std::ptrdiff_t step = woven ? 2 : 1;
  const int shift = image.format.sample_shift();
  const PlaneShape shape = plane_shape(to.image.format, component);
  for (int y = 0; y < shape.rows; ++y) {
    const Sample* in = row_of<Sample>(from, y) + (woven ? component - 1 : 0);
    auto* out = row_of<Sample>(to.planes[component], y);
    for (int x = 0; x < shape.samples; ++x) out[x] = static_cast<Sample>(in[x * step] >> shift);
  }
}

template <typename From, typename To>
void resample_plane(const Image& image, std::size_t plane, const Canvas& to) {
  const Format& format = to.image.format;
  const PlaneShape had = plane_shape(image.format, plane), shape = plane_shape(format, plane);
  const auto at_depth = [from = image.format.depth, depth = format.depth](unsigned sample) {
    return static_cast<To>(
        std::min(((sample << depth) + (1U << from >> 1)) >> from, (1U << depth) - 1));
  };
  const bool made_up = plane >= plane_count(image.format);
  for (int y = 0; y < shape.rows; ++y) {
    auto* out = row_of<To>(to.planes[plane], y);
    if (made_up) {
      std::fill_n(out, shape.samples, static_cast<To>(1 << (format.depth - 1)));
      continue;
    }
    const From* in = row_of<From>(image.view.planes[plane], y * had.rows / shape.rows);
    if (had.samples == shape.samples) {
      std::transform(in, in + shape.samples, out, at_depth);
      continue;
    }
    for (int x = 0; x < shape.samples; ++x) out[x] = at_depth(in[x * had.samples / shape.samples]);
  }
}

}  // namespace

std::size_t plane_count(const Format& format) {
  if (format.chroma == Chroma::none) return 1;
  return format.interleaved_chroma ? 2 : 3;
}

PlaneShape plane_shape(const Format& format, std::size_t plane) {
  const Size size = plane == 0 ? format.size : format.chroma_size();
  const int components = plane > 0 && format.interleaved_chroma ? 2 : 1;
  return {size.width * components, size.height, format.sample_bytes()};
}

std::size_t packed_bytes(const Format& format) {
  std::size_t bytes = 0;
  for (std::size_t plane = 0; plane < plane_count(format); ++plane) {
    bytes += plane_shape(format, plane).bytes();
  }
  return bytes;
}

PictureView packed_view(const Format& format, const std::byte* data) {
  PictureView view;
  for (std::size_t plane = 0; plane < plane_count(format); ++plane) {
    const PlaneShape shape = plane_shape(format, plane);
    view.planes[plane] = {data, shape.row_bytes()};
    data += shape.bytes();
  }
  return view;
}

void pack_plane(PlaneView plane, PlaneShape shape, std::byte* to) {
  for (int y = 0; y < shape.rows; ++y, to += shape.row_bytes()) {
    std::memcpy(to, row_of<std::byte>(plane, y), static_cast<std::size_t>(shape.row_bytes()));
  }
}

Format luma_only(Format format) {
  format.chroma = Chroma::none;
  format.interleaved_chroma = false;
  return format;
}

std::string describe(const Format& format) {
  return text("{}x{} {}-bit{}{}{}", format.size.width, format.size.height, format.depth,
              chroma_suffix(format.chroma), format.interleaved_chroma ? " semi-planar" : "",
              format.high_aligned ? " (in the high bits)" : "");
}

Size checked_size(std::int64_t width, std::int64_t height, const std::string& source) {
  if (width < 1 || height < 1 || width > kMaxPictureSide || height > kMaxPictureSide) {
    fail("{} has pictures of {}x{}; each side must be from 1 to {}", source, width, height,
         kMaxPictureSide);
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

Canvas make_canvas(const Format& format, BufferPool& pool, bool with_alpha) {
  const PlaneShape luma = plane_shape(format, 0);
  const auto storage = pool.take(packed_bytes(format) + (with_alpha ? luma.bytes() : 0));
  Canvas canvas{{format, packed_view(format, storage.get()), {}, storage}};
  std::byte* next = storage.get();
  for (std::size_t plane = 0; plane < plane_count(format); ++plane) {
    canvas.planes[plane] = {next, canvas.image.view.planes[plane].stride};
    next += plane_shape(format, plane).bytes();
  }
  if (with_alpha) {
    canvas.alpha = {next, luma.row_bytes()};
    canvas.image.alpha = {next, luma.row_bytes()};
  }
  return canvas;
}

Canvas packed_copy(const Image& image, BufferPool& pool) {
  Canvas canvas = make_canvas(image.format, pool);
  for (std::size_t plane = 0; plane < plane_count(image.format); ++plane) {
    pack_plane(image.view.planes[plane], plane_shape(image.format, plane),
               row_of<std::byte>(canvas.planes[plane], 0));
  }
  canvas.image.time = image.time;
  return canvas;
}

Image packed(const Image& image, BufferPool& pool) {
  const Format& format = image.format;
  const PictureView tight = packed_view(format, row_of<std::byte>(image.view.planes[0], 0));
  const auto is_same = [](PlaneView a, PlaneView b) {
    return a.data == nullptr || (a.data == b.data && a.stride == b.stride);
  };
  const bool is_packed = std::ranges::equal(tight.planes, image.view.planes, is_same);
  return is_packed ? image : packed_copy(image, pool).image;
}

std::string_view bytes_of(const Image& image) {
  return {row_of<char>(image.view.planes[0], 0), packed_bytes(image.format)};
}

Image as_image(OwnedPicture picture, const PixelWork& pixels) {
  return {picture.format, picture.view, {}, std::move(picture.owner), {}, pixels};
}

Image on_host(const Image& image) {
  if (!image.on_device()) return image;
  Image copy = as_image(image.pixels.copy(image.format, image.view, Memory::pinned), {});
  copy.time = image.time;
  return copy;
}

Image planar(const Image& image, BufferPool& pool) {
  const Format format{image.format.size, image.format.depth, image.format.chroma};
  if (format == image.format) return image;
  const Canvas canvas = make_canvas(format, pool);
  for (std::size_t component = 0; component < plane_count(format); ++component) {
    with_sample_type(
        format, [&]<typename Sample>() { extract_component<Sample>(image, component, canvas); });
  }
  return canvas.image;
}

Image converted(const Image& image, const Format& format, BufferPool& pool) {
  Image source = planar(image, pool);
  if (source.format == format) return source;
  const Canvas canvas = make_canvas(format, pool);
  for (std::size_t plane = 0; plane < plane_count(format); ++plane) {
    with_sample_type(source.format, [&]<typename From>() {
      with_sample_type(format,
                       [&]<typename To>() { resample_plane<From, To>(source, plane, canvas); });
    });
  }
  return canvas.image;
}

}  // namespace mvfield::io
