// The words for the size and layout of raw frames, in options and in the names of files.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "mvfield/picture.hpp"

namespace mvfield::io {

/// Parses "WxH". Throws InvalidArgument.
Size parse_size(std::string_view size);

/// In lower case, and with an alias such as I420 or YUY2 replaced by FFmpeg's name.
std::string pixel_format_name(std::string_view name);

struct RawLayout {
  Format format;
  bool cr_first = false;  ///< As in YV12.
};

/// Empty for a pixel format that only FFmpeg can read, if anything can.
std::optional<RawLayout> raw_layout(Size size, std::string_view pixel_format);

/// What a name such as clip_1920x1080_50_10bit.yuv or foreman_cif.yuv tells.
struct NameClues {
  std::optional<Size> size{};  ///< Empty too if the name has two.
  std::string pixel_format{};
  int frame_rate = 0;
};

NameClues clues_in(std::string_view path);

/// Such as "; its length fits --pix-fmt yuv422p, or --size 352x288", with options that change one
/// thing each and make `bytes` a whole number of frames. "" if no common one does.
std::string fitting_options(std::size_t bytes, const Format& format);

}  // namespace mvfield::io
