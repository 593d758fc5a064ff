#pragma once

#include <memory>
#include <string>

#include "io/input_file.hpp"
#include "io/video.hpp"

namespace mvfield::io::ffmpeg {

/// A reader gives each coded frame once, as it is stored: none is repeated, dropped or rotated.
std::unique_ptr<VideoReader> open_path(const std::string& path, const ReadOptions& options);
std::unique_ptr<VideoReader> open_stream(InputFile stream, const ReadOptions& options);
std::unique_ptr<VideoReader> open_raw(InputFile file, const ReadOptions& options,
                                      const VideoInfo& info);
bool knows_pixel_format(const std::string& name);

}  // namespace mvfield::io::ffmpeg
