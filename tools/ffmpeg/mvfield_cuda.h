// Frames in a GPU's memory.
#ifndef AVFILTER_MVFIELD_CUDA_H
#define AVFILTER_MVFIELD_CUDA_H

#include "libavutil/frame.h"
#include "libavutil/hwcontext.h"
#include "mvfield_filter.h"
#include "mvfield_frames.h"

#if CONFIG_CUDA
#include "libavutil/hwcontext_cuda_internal.h"

static inline const AVCUDADeviceContext* cuda_of(const AVFrame* frame) {
  return ((const AVHWFramesContext*)frame->hw_frames_ctx->data)->device_ctx->hwctx;
}

static inline int cuda_device_of(const AVFrame* frame) {
  return cuda_of(frame)->internal->cuda_device;
}

/// Copies the picture, if there is one, over the frame's, and waits for the frame's stream.
static inline int fill_cuda_frame(AVFrame* frame, const mvfield_picture* picture) {
  const AVCUDADeviceContext* cuda = cuda_of(frame);
  const CudaFunctions* driver = cuda->internal->cuda_dl;
  CUcontext popped;
  CUresult status = driver->cuCtxPushCurrent(cuda->cuda_ctx);
  if (status != CUDA_SUCCESS) return AVERROR_EXTERNAL;
  for (int i = 0; picture != NULL && i < 3 && picture->planes[i].data != NULL; ++i) {
    const CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                .srcDevice = (CUdeviceptr)picture->planes[i].data,
                                .srcPitch = picture->planes[i].stride,
                                .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                .dstDevice = (CUdeviceptr)frame->data[i],
                                .dstPitch = frame->linesize[i],
                                .WidthInBytes = row_bytes_of(frame, i),
                                .Height = rows_of(frame, i)};
    if (status == CUDA_SUCCESS) status = driver->cuMemcpy2DAsync(&copy, cuda->stream);
  }
  if (status == CUDA_SUCCESS) status = driver->cuStreamSynchronize(cuda->stream);
  driver->cuCtxPopCurrent(&popped);
  return status == CUDA_SUCCESS ? 0 : AVERROR_EXTERNAL;
}

/// Frees the decoder's surface, of which there are too few to fill a batch. FFmpeg usually has a
/// context of its own, whose stream ours cannot follow, so this also waits for the pixels.
static inline int settle_cuda_frame(AVFrame* frame) {
  const int width = frame->width, height = frame->height;
  TRY(av_frame_make_writable(frame));
  frame->width = width;  // The copy has the size of the surface, which is rounded up.
  frame->height = height;
  return fill_cuda_frame(frame, NULL);
}

#else

static inline int cuda_device_of(const AVFrame* frame) { return 0; }
static inline int settle_cuda_frame(AVFrame* frame) { return AVERROR(ENOSYS); }
static inline int fill_cuda_frame(AVFrame* frame, const mvfield_picture* picture) {
  return AVERROR(ENOSYS);
}

#endif

/// Has the work done on the GPU that holds the frame.
static inline int choose_cuda(void* log, mvfield_options* options, const AVFrame* frame) {
  TRY(checked(log, mvfield_options_set(options, "backend", "cuda")));
  return set_integer(log, options, "device", cuda_device_of(frame));
}

#endif  // AVFILTER_MVFIELD_CUDA_H
