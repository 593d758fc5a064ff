// Binary PGM (P5): one grey image, or several end to end.
#pragma once

#include <memory>

#include "io/input_file.hpp"
#include "io/video.hpp"

namespace mvfield::io {

bool starts_as_pgm(InputFile& file);

/// The depth is the fewest bits, from 8, that hold the file's maximum. Samples are scaled only
/// if that maximum is not the depth's own.
std::unique_ptr<VideoReader> read_pgm(InputFile file);

}  // namespace mvfield::io
