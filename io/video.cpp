#include "io/video.hpp"

#include <unistd.h>

#include "io/ffmpeg_module.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"
#include "io/pgm.hpp"
#include "io/raw.hpp"
#include "io/text.hpp"
#include "io/y4m.hpp"

namespace mvfield::io {

std::unique_ptr<VideoReader> open_video(const std::string& path, const ReadOptions& options) {
  if (is_numbered(path) && access(path.c_str(), F_OK) != 0) {
    return ffmpeg_module(path).open_path(path, options);
  }
  InputFile file(path);
  const std::string extension = extension_of(path);
  if (file.peek(1).empty()) fail("{} is empty; check the program that wrote it", file.name());
  if (starts_as_y4m(file)) return read_y4m(std::move(file), options);
  if (options.raw) return read_raw(std::move(file), *options.raw, options);
  if (is_raw_extension(extension)) {
    reject("{} has no header; give --size WxH, and --pix-fmt unless it is yuv420p", path);
  }
  if (extension == ".y4m") return read_y4m(std::move(file), options);
  if (starts_as_pgm(file)) return read_pgm(std::move(file));
  const FfmpegModule& ffmpeg = ffmpeg_module(file.name());
  if (path != "-" && file.remaining()) return ffmpeg.open_path(path, options);
  return ffmpeg.open_stream(std::move(file), options);
}

std::unique_ptr<VideoWriter> create_video(const std::string& path, const VideoInfo& info) {
  const std::string extension = extension_of(path);
  const bool y4m = path == "-" || extension == ".y4m";
  if (!info.codec.empty() && (y4m || is_raw_extension(extension))) {
    reject("{} holds plain samples; drop --codec, or write .mkv", path);
  }
  if (y4m) return write_y4m(path, info);
  if (is_raw_extension(extension)) return write_raw(path);
  return ffmpeg_module(path).create(path, info);
}

}  // namespace mvfield::io
