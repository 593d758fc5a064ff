// Opens the part of each input that a request needs.
#pragma once

#include <cstdint>
#include <memory>

#include "io/video/video.hpp"
#include "tools/me-cli/request.hpp"

namespace mvfield::cli {

struct Clip {
  std::unique_ptr<io::VideoReader> reader;
  /// The number of the frame that it gives next or, if it ended earlier, its length.
  std::int64_t first = 0;
};

struct Clips {
  Clip input;
  Clip reference;  ///< Without a reader if the input is its own reference.
};

/// Each clip is read ahead on a thread of its own, and ends after the last frame that is needed.
Clips open_clips(const Request& request);

/// What the user should know of how the clips are read.
std::vector<std::string> notes_on(const Clips& clips);

/// How many frames the request will search, or 0 if that cannot be told.
std::int64_t expected_frames(const Request& request, const io::VideoInfo& info);

}  // namespace mvfield::cli
