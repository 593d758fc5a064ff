// What FFmpeg is told so that it opens the file that the user meant, and nothing else.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "io/ffmpeg/libav.hpp"
#include "io/video/video.hpp"

namespace mvfield::io::ffmpeg {

struct Opening {
  std::string url{};
  const AVInputFormat* demuxer = nullptr;  ///< Null lets FFmpeg tell.
  std::vector<std::pair<const char*, std::string>> settings{};
};

/// A file, numbered images, or with ReadOptions::network an address.
Opening opening_of(const std::string& path, const ReadOptions& options);
/// For bytes that the caller feeds: a container, or bare frames.
Opening stream_opening(const ReadOptions& options);
Opening raw_opening(const ReadOptions& options);

/// Whether the file names others, which hold the frames.
bool is_playlist(const AVFormatContext& file);

/// Whether its clock may leap, at the start of a part that follows at once.
inline bool has_splices(const AVFormatContext& file) {
  return (file.iformat->flags & AVFMT_TS_DISCONT) != 0 || is_playlist(file);
}

/// The video stream to take in place of cover art, or -1 to leave the choice to FFmpeg.
int moving_stream(const AVFormatContext& file);

}  // namespace mvfield::io::ffmpeg
