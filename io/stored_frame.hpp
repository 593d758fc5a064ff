// Uncompressed frames as Y4M and raw files store them: plane after plane, without padding.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "io/input_file.hpp"
#include "io/video.hpp"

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

/// Replaces the contents of `bytes` with the image's planes.
void store_frame(const Image& image, std::string& bytes);

}  // namespace mvfield::io
