
#include "io/video/video.hpp"

#include <unistd.h>

#include "io/files/input_file.hpp"
#include "io/files/output_file.hpp"
#include "io/files/paths.hpp"
#include "io/files/text.hpp"
#include "io/video/ffmpeg_module.hpp"
#include "io/video/raw_names.hpp"
#include "io/video/uncompressed.hpp"

namespace mvfield::io {

namespace {

/// Whether a path that is no file stands for something that FFmpeg can open.
bool is_indirect(const std::string& path, const ReadOptions& options) {
  if (access(path.c_str(), F_OK) == 0) return false;
  if (path.find("://") == std::string::npos) return is_numbered(path);
  if (!options.network) {
    fail("{} is not a local file; to read from a network, add --allow-network", path);
  }
  return true;
}

}  // namespace

bool is_raw(const std::string& path, const ReadOptions& options) {
  if (options.size || !options.pixel_format.empty()) return true;
  // Formats' names serve as extensions too, as in clip.i420.
  const std::string extension = extension_of(path);
  return is_raw_extension(extension) || !clues_in(extension).pixel_format.empty();
}

void check_pixel_format(const std::string& name) {
  if (raw_layout({}, name)) return;
  const FfmpegModule* ffmpeg = find_ffmpeg_module();
  if (ffmpeg == nullptr || !ffmpeg->knows_pixel_format(pixel_format_name(name))) {
    reject_pixel_format(name);
  }
}

std::unique_ptr<VideoReader> open_video(const std::string& path, const ReadOptions& options) {
  if (is_indirect(path, options)) return ffmpeg_module(path).open_path(path, options);
  InputFile file(path);
  const std::string extension = extension_of(path);
  if (file.peek(1).empty()) fail("{} is empty; check the program that wrote it", file.name());
  if (starts_as_y4m(file)) return read_y4m(std::move(file), options);
  if (is_raw(path, options)) return read_raw(std::move(file), options);
  if (extension == ".y4m") return read_y4m(std::move(file), options);
  if (starts_as_pgm(file)) return read_pgm(std::move(file));
  const FfmpegModule& ffmpeg = ffmpeg_module(file.name());
  if (path != "-" && file.remaining()) return ffmpeg.open_path(path, options);
  return ffmpeg.open_stream(std::move(file), options);
}

std::unique_ptr<VideoWriter> create_video(const std::string& path, const VideoInfo& info) {
  const std::string extension = extension_of(path);
  const bool y4m = is_plain_stream(path) || extension == ".y4m";
  if (!info.codec.empty() && (y4m || is_raw_extension(extension))) {
    reject("{} holds plain samples; drop --codec, or write .mkv", path);
  }
  if (y4m) return write_y4m(path, info);
  if (is_raw_extension(extension)) return write_raw(path);
  return ffmpeg_module(path).create(path, info);
}

}  // namespace mvfield::io
