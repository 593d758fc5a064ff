#pragma once

#include <memory>
#include <string>

#include "io/video.hpp"

namespace mvfield::io::ffmpeg {

/// The extension picks a container or an image format. Video is FFV1, which is lossless, wherever
/// the container can hold it.
std::unique_ptr<VideoWriter> create(const std::string& path, const VideoInfo& info);

}  // namespace mvfield::io::ffmpeg
