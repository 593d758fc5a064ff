#include "io/ffmpeg/module.hpp"
#include "io/ffmpeg/versions.hpp"
#include "io/video/ffmpeg_module.hpp"

namespace mvfield::io {

const FfmpegModule* mvfield_ffmpeg_module() {
  static constexpr FfmpegModule kModule{
      ffmpeg::open_path, ffmpeg::open_stream,        ffmpeg::create,       ffmpeg::create_hevc,
      ffmpeg::open_raw,  ffmpeg::knows_pixel_format, ffmpeg::kHasTileGrids};
  return &kModule;
}

}  // namespace mvfield::io
