// YUV4MPEG2.
#pragma once

#include <memory>
#include <string>

#include "io/input_file.hpp"
#include "io/video.hpp"

namespace mvfield::io {

bool starts_as_y4m(InputFile& file);

std::unique_ptr<VideoReader> read_y4m(InputFile file, const ReadOptions& options);

std::unique_ptr<VideoWriter> write_y4m(const std::string& path, const VideoInfo& info);

}  // namespace mvfield::io
