// NVDEC, through FFmpeg's own support for it.
#pragma once

#include "io/ffmpeg/libav.hpp"
#include "io/video/video.hpp"

namespace mvfield::io::ffmpeg {

/// Whether NVDEC gives the same samples as software does. It does not for monochrome H.264, which
/// the caller must rule out.
bool nvdec_is_exact(AVCodecID codec, int profile, int pixel_format);

/// FFmpeg's handle on the context in which the library works. Throws Error.
Owned<AVBufferRef> open_cuda(int device);

/// The planes of a frame of AV_PIX_FMT_CUDA, whose chroma is left out unless it is wanted.
std::pair<Format, PictureView> surface_of(const AVFrame& frame, bool chroma);

}  // namespace mvfield::io::ffmpeg
