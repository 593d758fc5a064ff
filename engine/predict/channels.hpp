// Y, Cb or Cr within the caller's planes, which may interleave them or align them high.
#pragma once

#include <vector>

#include "kernels/cpu/tiles.hpp"
#include "mvfield/compensate.hpp"

namespace mvfield::detail {

struct Channel {
  int plane = 0;
  int first = 0;  ///< Its first sample in a row,
  int step = 1;   ///< and the distance to the next.
  int shift = 0;  ///< The unused bits below a sample.
  Size size;

  Channel(const Format& format, int index)
      : plane(index),
        shift(format.sample_shift()),
        size(index == 0 ? format.size : format.chroma_size()) {
    if (index > 0 && format.interleaved_chroma) plane = 1, first = index - 1, step = 2;
  }

  bool is_plain() const { return step == 1 && shift == 0; }
};

/// The channel where it lies if it is plain, and otherwise a plain copy in `storage`.
template <class Sample>
search::Surface plain_surface(const PictureView& picture, const Channel& channel,
                              std::vector<Sample>& storage) {
  const PlaneView plane = picture.planes[channel.plane];
  const search::Surface stored{plane.data, plane.stride / std::ptrdiff_t{sizeof(Sample)},
                               channel.size};
  if (channel.is_plain()) return stored;
  const auto [width, height] = channel.size;
  const std::ptrdiff_t step = channel.step;
  const int shift = channel.shift;
  storage.resize(static_cast<std::size_t>(width) * height);
  for (int y = 0; y < height; ++y) {
    const Sample* from = stored.at<Sample>(channel.first, y);
    Sample* to = &storage[static_cast<std::size_t>(y) * width];
    for (int x = 0; x < width; ++x) to[x] = static_cast<Sample>(from[x * step] >> shift);
  }
  return {storage.data(), width, channel.size};
}

/// Writes plain samples to an area of the channel.
template <class Sample>
void store_tile(kernels::cpu::Rows<const Sample> from, Rect area, const MutablePicture& picture,
                const Channel& channel) {
  const MutablePlaneView plane = picture[channel.plane];
  const kernels::cpu::Rows<Sample> rows{static_cast<Sample*>(plane.data) + channel.first,
                                        plane.stride / std::ptrdiff_t{sizeof(Sample)}};
  if (channel.is_plain()) return kernels::cpu::scatter_tile(from, area, rows, channel.size);
  const std::ptrdiff_t step = channel.step;
  const int shift = channel.shift;
  for (int y = 0; y < area.height; ++y) {
    Sample* to = rows[area.y + y] + area.x * step;
    for (int x = 0; x < area.width; ++x) to[x * step] = static_cast<Sample>(from[y][x] << shift);
  }
}

}  // namespace mvfield::detail
