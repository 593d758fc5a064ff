#include "io/ffmpeg/nvdec.hpp"

#include <dlfcn.h>

#include "io/files/text.hpp"

namespace mvfield::io::ffmpeg {
namespace {

/// FFmpeg takes a context that is already in use only if its threads sleep while they wait. That
/// also leaves the cores to the writers, since most of our threads are waiting at any time.
void wait_without_spinning(int device) {
  constexpr unsigned kBlockingSync = 4;
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return;
  using SetFlags = int (*)(int device, unsigned flags);
  if (auto* set = reinterpret_cast<SetFlags>(dlsym(driver, "cuDevicePrimaryCtxSetFlags_v2"))) {
    set(device, kBlockingSync);
  }
  dlclose(driver);
}

}  // namespace

/// MPEG-2 and MPEG-4 leave their rounding open. VP9 and AV1 may change size without a key frame, at
/// which FFmpeg starts a new decoder that lacks the references.
bool nvdec_is_exact(AVCodecID codec, int profile, int pixel_format) {
  constexpr int kH264High = 100, kProfileBits = 0xff;
  const bool shallow = pixel_format == AV_PIX_FMT_YUV420P || pixel_format == AV_PIX_FMT_YUVJ420P;
  if (codec == AV_CODEC_ID_H264) return shallow && (profile & kProfileBits) <= kH264High;
  return codec == AV_CODEC_ID_HEVC && (shallow || pixel_format == AV_PIX_FMT_YUV420P10);
}

Owned<AVBufferRef> open_cuda(int device) {
  wait_without_spinning(device);
  AVDictionary* settings = nullptr;
  av_dict_set(&settings, "primary_ctx", "1", 0);
  AVBufferRef* handle = nullptr;
  explain(0);
  const int status = av_hwdevice_ctx_create(&handle, AV_HWDEVICE_TYPE_CUDA,
                                            std::to_string(device).c_str(), settings, 0);
  av_dict_free(&settings);
  if (status < 0) fail("FFmpeg cannot use the GPU: {}", explain(status));
  return own(handle);
}

std::pair<Format, PictureView> surface_of(const AVFrame& frame, bool chroma) {
  const auto& frames = *reinterpret_cast<const AVHWFramesContext*>(frame.hw_frames_ctx->data);
  // FFmpeg crops only the right and the bottom of such a frame.
  const auto left = static_cast<int>(frame.crop_left), top = static_cast<int>(frame.crop_top);
  const Size size{frame.width - left, frame.height - top};
  const Format format =
      frames.sw_format == AV_PIX_FMT_NV12 ? Format::nv12(size) : Format::p010(size);
  PictureView view{.memory = Memory::device};
  for (int plane = 0; plane < 2; ++plane) {
    const std::ptrdiff_t stride = frame.linesize[plane];
    const std::ptrdiff_t offset =
        (top >> plane) * stride + std::ptrdiff_t{left} * format.sample_bytes();
    view.planes[plane] = {frame.data[plane] + offset, stride};
  }
  return {chroma ? format : luma_only(format), view};
}

}  // namespace mvfield::io::ffmpeg
