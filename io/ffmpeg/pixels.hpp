// Between FFmpeg's frames and ours.
#pragma once

#include "io/ffmpeg/libav.hpp"
#include "io/video/video.hpp"

namespace mvfield::io::ffmpeg {

/// Whether a format has no luma of its own: RGB, a palette, XYZ, floats or single bits.
bool lacks_luma(AVPixelFormat format);

/// The library has no 4:1:0 or 4:4:0, so those repeat their chroma to fill 4:4:4.
Chroma chroma_of(const AVPixFmtDescriptor& layout);

/// The planar format that holds `format`'s samples in the low bits, or AV_PIX_FMT_NONE.
AVPixelFormat planar_pixel_format(const Format& format);

/// Changes a frame's pixel format, with the same result on every processor. YUV keeps its matrix,
/// and RGB becomes BT.601.
class Converter {
 public:
  struct Target {
    AVPixelFormat format = AV_PIX_FMT_NONE;
    AVColorRange range = AVCOL_RANGE_JPEG;
    AVChromaLocation siting = AVCHROMA_LOC_UNSPECIFIED;
    Size size{};    ///< By default, the frame's.
    Size padded{};  ///< Larger, to repeat the last columns and rows of planar YUV.
    friend bool operator==(const Target&, const Target&) = default;
  };

  Owned<AVFrame> convert(const AVFrame& frame, Target target);

 private:
  void set_up(const Target& source, const Target& target);

  Owned<SwsContext> scaler_;
  Target source_;  ///< What the scaler is set up for.
  Target target_;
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
