// Frames in a GPU's memory, for vf_mvfield.c.
#ifndef AVFILTER_MVFIELD_CUDA_H
#define AVFILTER_MVFIELD_CUDA_H

#include "config.h"
#include "libavutil/frame.h"
#include "libavutil/hwcontext.h"
#include "mvfield_settings.h"

#if CONFIG_CUDA
#include "libavutil/hwcontext_cuda_internal.h"

static const AVCUDADeviceContext* cuda_of(const AVFrame* frame) {
  return ((const AVHWFramesContext*)frame->hw_frames_ctx->data)->device_ctx->hwctx;
}

static int cuda_device_of(const AVFrame* frame) { return cuda_of(frame)->internal->cuda_device; }

/// Frees the decoder's surface, of which there are too few to fill a batch. FFmpeg usually has a
/// context of its own, whose stream ours cannot follow, so this also waits for the pixels.
static int settle_cuda_frame(AVFrame* frame) {
  const AVCUDADeviceContext* cuda = cuda_of(frame);
  const CudaFunctions* driver = cuda->internal->cuda_dl;
  const int width = frame->width, height = frame->height;
  CUcontext popped;
  CUresult waited;
  TRY(av_frame_make_writable(frame));
  frame->width = width;  // The copy has the size of the surface, which is rounded up.
  frame->height = height;
  if (driver->cuCtxPushCurrent(cuda->cuda_ctx) != CUDA_SUCCESS) return AVERROR_EXTERNAL;
  waited = driver->cuStreamSynchronize(cuda->stream);
  driver->cuCtxPopCurrent(&popped);
  return waited == CUDA_SUCCESS ? 0 : AVERROR_EXTERNAL;
}

#else

static int cuda_device_of(const AVFrame* frame) { return 0; }
static int settle_cuda_frame(AVFrame* frame) { return AVERROR(ENOSYS); }

#endif

#endif  // AVFILTER_MVFIELD_CUDA_H
