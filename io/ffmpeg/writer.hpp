#pragma once

#include <memory>
#include <string>

#include "io/video.hpp"

namespace mvfield::io::ffmpeg {

/// The extension picks a container or an image format. Unless `info` names a codec, Matroska, NUT
/// and AVI get FFV1, which is lossless, and other containers their usual one.
std::unique_ptr<VideoWriter> create(const std::string& path, const VideoInfo& info);

}  // namespace mvfield::io::ffmpeg
