// What the module offers: see io/video/ffmpeg_module.hpp.
#pragma once

#include <memory>
#include <string>

#include "io/files/input_file.hpp"
#include "io/video/video.hpp"

namespace mvfield::io::ffmpeg {

/// A reader gives each coded frame once, as it is stored: none is repeated, dropped or rotated.
std::unique_ptr<VideoReader> open_path(const std::string& path, const ReadOptions& options);
std::unique_ptr<VideoReader> open_stream(InputFile stream, const ReadOptions& options);
std::unique_ptr<VideoReader> open_raw(InputFile file, const ReadOptions& options,
                                      const VideoInfo& info);
bool knows_pixel_format(const std::string& name);

/// The extension picks a container or an image format. Unless `info` names a codec, Matroska, NUT
/// and AVI get FFV1, which is lossless, and other containers their usual one.
std::unique_ptr<VideoWriter> create(const std::string& path, const VideoInfo& info);

/// The extension picks the container: .mp4, .mov or .mkv.
std::unique_ptr<PacketWriter> create_hevc(const std::string& path, const HevcStream& stream);

}  // namespace mvfield::io::ffmpeg
