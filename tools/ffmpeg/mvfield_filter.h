// What all our filters need, and all that differs between FFmpeg's releases.
#ifndef AVFILTER_MVFIELD_FILTER_H
#define AVFILTER_MVFIELD_FILTER_H

#include "avfilter.h"
#include "config.h"
#include "filters.h"
#include "formats.h"
#include "libavutil/fifo.h"
#include "libavutil/opt.h"
#include "libavutil/pixdesc.h"
#include "mvfield/mvfield.h"
#include "version.h"
#include "video.h"
#if LIBAVFILTER_VERSION_INT < AV_VERSION_INT(10, 4, 100)  // Before FFmpeg 7.1.
#include "internal.h"
#endif

// FFmpeg 8 moved the public members of a filter into a struct of their own.
#if LIBAVFILTER_VERSION_MAJOR >= 11
#define FILTER_TYPE FFFilter
#define PUBLIC(member) .p.member
#else
#define FILTER_TYPE AVFilter
#define PUBLIC(member) .member
#endif

#define FLAGS (AV_OPT_FLAG_VIDEO_PARAM | AV_OPT_FLAG_FILTERING_PARAM)

#define TRY(call)                  \
  do {                             \
    const int error_ = (call);     \
    if (error_ < 0) return error_; \
  } while (0)

/// Logs a failure of the library, and returns its AVERROR; or 0.
static inline int checked(void* log, mvfield_status status) {
  if (status == MVFIELD_OK) return 0;
  av_log(log, AV_LOG_ERROR, "%s\n", mvfield_last_error());
  if (status == MVFIELD_INVALID_ARGUMENT) return AVERROR(EINVAL);
  return status == MVFIELD_OUT_OF_MEMORY ? AVERROR(ENOMEM) : AVERROR_EXTERNAL;
}

static inline int set_integer(void* log, mvfield_options* options, const char* name, int value) {
  char text[16];
  snprintf(text, sizeof text, "%d", value);
  return checked(log, mvfield_options_set(options, name, text));
}

static inline int offer_formats(AVFilterContext* context, int (*takes)(const AVPixFmtDescriptor*)) {
  AVFilterFormats* formats = NULL;
  for (const AVPixFmtDescriptor* layout = NULL; (layout = av_pix_fmt_desc_next(layout));) {
    if (takes(layout)) TRY(ff_add_format(&formats, av_pix_fmt_desc_get_id(layout)));
  }
  if (CONFIG_CUDA) TRY(ff_add_format(&formats, AV_PIX_FMT_CUDA));
  return ff_set_common_formats(context, formats);
}

static inline void release_frame(void* tag) {
  AVFrame* frame = tag;
  av_frame_free(&frame);
}

/// For the frames that came in and have not gone out.
static inline int make_held(AVFifo** held) {
  *held = av_fifo_alloc2(16, sizeof(AVFrame*), AV_FIFO_FLAG_AUTO_GROW);
  if (*held == NULL) return AVERROR(ENOMEM);
  av_fifo_auto_grow_limit(*held, SIZE_MAX);
  return 0;
}

static inline void free_held(void* log, AVFifo** held) {
  int count = 0;
  for (AVFrame* frame; *held != NULL && av_fifo_read(*held, &frame, 1) >= 0; ++count) {
    av_frame_free(&frame);
  }
  av_fifo_freep2(held);
  if (count == 0) return;
  av_log(log, AV_LOG_WARNING,
         "the graph was closed with %d frames inside; if that was at a change of size, add "
         "-reinit_filter 0\n",
         count);
}

#endif  // AVFILTER_MVFIELD_FILTER_H
