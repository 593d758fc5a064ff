// The door to io/ffmpeg. That target is a module, loaded only for a file that needs it, because
// FFmpeg's libraries take longer to load than a short Y4M clip takes to search. It also lets a
// program start on a machine that lacks them.
#pragma once

#include <memory>
#include <string>

#include "io/files/input_file.hpp"
#include "io/video/video.hpp"

namespace mvfield::io {

struct FfmpegModule {
  /// A file, or numbered images such as frame%03d.png.
  std::unique_ptr<VideoReader> (*open_path)(const std::string& path, const ReadOptions& options);
  std::unique_ptr<VideoReader> (*open_stream)(InputFile stream, const ReadOptions& options);
  std::unique_ptr<VideoWriter> (*create)(const std::string& path, const VideoInfo& info);
  std::unique_ptr<PacketWriter> (*create_hevc)(const std::string& path, const HevcStream& stream);
  /// Frames of the options' size and pixel format. `info` has what else is known of them.
  std::unique_ptr<VideoReader> (*open_raw)(InputFile file, const ReadOptions& options,
                                           const VideoInfo& info);
  bool (*knows_pixel_format)(const std::string& name);
  bool joins_tiles;  ///< Those of an AVIF or HEIC image.
};

/// Loads the module. Null if there is none.
const FfmpegModule* find_ffmpeg_module();
/// Loads the module, or throws an error that says `file` needs it.
const FfmpegModule& ffmpeg_module(std::string_view file);

/// The module's one export.
extern "C" [[gnu::visibility("default")]] const FfmpegModule* mvfield_ffmpeg_module();

}  // namespace mvfield::io
