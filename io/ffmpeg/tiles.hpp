// An image that is coded in tiles, as phones write HEIC and AVIF.
#pragma once

#include "io/ffmpeg/versions.hpp"

namespace mvfield::io::ffmpeg {

/// Reads the rest of the file, and decodes the tiles into one picture. Returns that as a packet of
/// raw video, and makes the first tile's stream describe it. `name` is for messages.
Owned<AVPacket> join_tiles(AVFormatContext& file, const TileGrid& grid, const std::string& name);

}  // namespace mvfield::io::ffmpeg
