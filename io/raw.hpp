// Frames with no header.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/input_file.hpp"
#include "io/video.hpp"

namespace mvfield::io {

[[noreturn]] void reject_pixel_format(std::string_view name);

/// One that names no layout, and so suits any.
bool is_raw_extension(std::string_view extension);

std::unique_ptr<VideoReader> read_raw(InputFile file, const ReadOptions& options);

/// Writes each frame in the layout that it has.
std::unique_ptr<VideoWriter> write_raw(const std::string& path);

}  // namespace mvfield::io
