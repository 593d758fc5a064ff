// Between FFmpeg's frames and ours.
#pragma once

#include "io/ffmpeg/libav.hpp"
#include "io/video/video.hpp"

namespace mvfield::io::ffmpeg {

/// Whether a format has no luma of its own: RGB, a palette, XYZ, floats or single bits.
bool lacks_luma(AVPixelFormat format);

/// The planar format that holds `format`'s samples in the low bits, or AV_PIX_FMT_NONE.
AVPixelFormat planar_pixel_format(const Format& format);

/// Changes a frame's pixel format, with the same result on every processor.
class Converter {
 public:
  /// The result keeps the frame's matrix, and has `range`.
  Owned<AVFrame> convert(const AVFrame& frame, AVPixelFormat format, AVColorRange range);

 private:
  Owned<SwsContext> scaler_;
};

/// Luma is untouched if the frame has any. Other frames become full-range BT.601 4:4:4.
class Importer {
 public:
  explicit Importer(const ReadOptions& options) : options_(options) {}

  Image import(Owned<AVFrame> frame);

 private:
  Owned<AVFrame> from_rgb(const AVFrame& frame);
  Image unpack(const AVFrame& frame, const Format& format, bool with_alpha);

  ReadOptions options_;
  Converter rgb_converter_;
  Converter converter_;
  BufferPool pool_;
};

}  // namespace mvfield::io::ffmpeg
