// What a file's name, first bytes and last bytes say of it, without FFmpeg.
#pragma once

#include "io/files/input_file.hpp"

namespace mvfield::io {

/// Whether it is a container, a compressed stream or an image, and so no bare samples.
bool states_its_format(InputFile& file);

/// Whether it is an AVIF or HEIC image that is stored as tiles.
bool is_tiled(InputFile& file);

enum class TsEnding : std::uint8_t { whole, between_frames, inside_frame };

/// Where an MPEG-TS file seems to be cut off, for the stream with this PID. The format states no
/// lengths, so FFmpeg does not notice.
TsEnding ts_ending(const std::string& path, int pid);

}  // namespace mvfield::io
