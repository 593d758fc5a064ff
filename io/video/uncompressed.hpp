// The formats that need no decoder: raw frames, YUV4MPEG2 and binary PGM.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/files/input_file.hpp"
#include "io/video/video.hpp"

namespace mvfield::io {

struct StoredFrame {
  Format format;
  bool alpha = false;       ///< A plane like luma follows the others.
  std::size_t missing = 0;  ///< Bytes of chroma that a faulty writer left out.

  std::size_t bytes() const;

  /// Takes the planes that `options` asks for and passes over the rest. Empty if the file ends
  /// first.
  std::optional<Image> read(InputFile& file, const ReadOptions& options) const;
};

/// Whether every sample lies within the format's depth.
bool fits_depth(const Image& image);

[[noreturn]] void reject_pixel_format(std::string_view name);

/// One that names no layout, and so suits any.
bool is_raw_extension(std::string_view extension);

std::unique_ptr<VideoReader> read_raw(InputFile file, const ReadOptions& options);

/// Writes each frame in the layout that it has.
std::unique_ptr<VideoWriter> write_raw(const std::string& path, const VideoInfo& info);

bool starts_as_y4m(InputFile& file);

std::unique_ptr<VideoReader> read_y4m(InputFile file, const ReadOptions& options);

std::unique_ptr<VideoWriter> write_y4m(const std::string& path, const VideoInfo& info);

bool starts_as_pgm(InputFile& file);

/// The depth is the fewest bits, from 8, that hold the file's maximum. Samples are scaled only
/// if that maximum is not the depth's own.
std::unique_ptr<VideoReader> read_pgm(InputFile file);

}  // namespace mvfield::io
