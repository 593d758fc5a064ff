// Pictures that own their pixels, and the layout of their planes.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/files/buffer_pool.hpp"
#include "mvfield/compensate.hpp"
#include "mvfield/pixels.hpp"

namespace mvfield::io {

/// When a frame is shown, in units of VideoInfo::time_base.
struct Timing {
  std::optional<std::int64_t> start{};
  std::int64_t duration = 0;  ///< 0 if unknown.
};

/// A cheap, shared handle.
struct Image {
  Format format;
  PictureView view;
  PlaneView alpha{};                      ///< Null if the source has none. Stored as luma is.
  std::shared_ptr<const void> storage{};  ///< Keeps the planes alive.
  Timing time{};
  PixelWork pixels{};  ///< That of the GPU, if the planes are in its memory.
  /// Shared by all copies, so that it is taken once. It is -1 until then.
  std::shared_ptr<std::atomic<std::int64_t>> fingerprint =
      std::make_shared<std::atomic<std::int64_t>>(-1);

  bool on_device() const { return view.memory == Memory::device; }
};

/// An image to be filled in.
struct Canvas {
  Image image;
  MutablePicture planes{};
  MutablePlaneView alpha{};
};

/// The extent of a plane without padding.
struct PlaneShape {
  int samples = 0;  ///< In a row. An interleaved plane counts both Cb and Cr.
  int rows = 0;
  int sample_bytes = 1;

  std::ptrdiff_t row_bytes() const { return std::ptrdiff_t{samples} * sample_bytes; }
  std::size_t bytes() const { return static_cast<std::size_t>(row_bytes() * rows); }
};

std::size_t plane_count(const Format& format);
PlaneShape plane_shape(const Format& format, std::size_t plane);
/// The size of all planes, without padding.
std::size_t packed_bytes(const Format& format);
/// The planes of a picture that is stored without padding.
PictureView packed_view(const Format& format, const std::byte* data);
/// Copies a plane to `to`, without padding.
void pack_plane(PlaneView plane, PlaneShape shape, std::byte* to);

Format luma_only(Format format);
/// Such as "1920x1080 10-bit 4:2:0".
std::string describe(const Format& format);
/// Throws unless the library can search pictures of this size. `source` is the file to blame.
Size checked_size(std::int64_t width, std::int64_t height, const std::string& source);

Canvas make_canvas(const Format& format, BufferPool& pool, bool with_alpha = false);
/// A copy whose planes follow each other with no padding.
Canvas packed_copy(const Image& image, BufferPool& pool);
/// The image itself if it is laid out so, and otherwise such a copy.
Image packed(const Image& image, BufferPool& pool);
/// Those of an image that is packed.
std::string_view bytes_of(const Image& image);
Image as_image(OwnedPicture picture, const PixelWork& pixels);
/// The image itself, or a copy if it is on a GPU.
Image on_host(const Image& image);
/// The same samples with a plane for each component, in the low bits.
Image planar(const Image& image, BufferPool& pool);
/// In another planar format, by the nearest sample. More bits or more chroma lose nothing.
Image converted(const Image& image, const Format& format, BufferPool& pool);

template <typename Sample>
const Sample* row_of(PlaneView plane, int y) {
  return reinterpret_cast<const Sample*>(static_cast<const std::byte*>(plane.data) +
                                         y * plane.stride);
}

template <typename Sample>
Sample* row_of(MutablePlaneView plane, int y) {
  return reinterpret_cast<Sample*>(static_cast<std::byte*>(plane.data) + y * plane.stride);
}

/// Calls `function.operator()<Sample>()` with the type of the format's samples.
template <typename Function>
decltype(auto) with_sample_type(const Format& format, Function&& function) {
  if (format.sample_bytes() == 1) return function.template operator()<std::uint8_t>();
  return function.template operator()<std::uint16_t>();
}

}  // namespace mvfield::io
