// All that differs between FFmpeg's releases, from 5.1 on.
#pragma once

#include <optional>
#include <span>

#include "io/ffmpeg/libav.hpp"
#include "mvfield/geometry.hpp"

namespace mvfield::io::ffmpeg {

/// Whether an encoder takes only some frame rates.
bool has_fixed_rates(const AVCodec& codec);
/// It ends with AV_PIX_FMT_NONE. Null if the encoder does not say.
const AVPixelFormat* pixel_format_list(const AVCodec& codec);

std::span<const std::uint8_t> side_data_of(const AVStream& stream, AVPacketSideDataType type);
/// Null without memory.
std::uint8_t* new_side_data(AVStream& stream, AVPacketSideDataType type, std::size_t size);

/// As in VideoInfo.
char interlacing_of(const AVFrame& frame);
void set_interlacing(AVFrame& frame, char interlacing);

std::int64_t duration_of(const AVFrame& frame);

/// An AVIF or HEIC image that is coded in tiles, each a stream of one frame.
struct TileGrid {
  struct Tile {
    AVStream* stream;
    int x;  ///< In the part of the grid that is shown.
    int y;
  };

  Size shown;
  std::vector<Tile> tiles{};
  std::span<const AVPacketSideData> side_data{};
};

inline constexpr bool kHasTileGrids = LIBAVFORMAT_VERSION_MAJOR >= 61;

/// None unless the file's primary image is one.
std::optional<TileGrid> tile_grid_of(const AVFormatContext& file);

}  // namespace mvfield::io::ffmpeg
