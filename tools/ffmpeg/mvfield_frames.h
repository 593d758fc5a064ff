// Between FFmpeg's frames and the library's pictures.
#ifndef AVFILTER_MVFIELD_FRAMES_H
#define AVFILTER_MVFIELD_FRAMES_H

#include "libavutil/avstring.h"
#include "libavutil/frame.h"
#include "libavutil/hwcontext.h"
#include "libavutil/imgutils.h"
#include "libavutil/pixdesc.h"
#include "mvfield/draw.h"

static inline int is_on_gpu(const AVFrame* frame) { return frame->format == AV_PIX_FMT_CUDA; }

static inline const AVPixFmtDescriptor* layout_of(const AVFrame* frame) {
  return av_pix_fmt_desc_get(is_on_gpu(frame)
                                 ? ((const AVHWFramesContext*)frame->hw_frames_ctx->data)->sw_format
                                 : frame->format);
}

static inline int row_bytes_of(const AVFrame* frame, int plane) {
  return av_image_get_linesize(av_pix_fmt_desc_get_id(layout_of(frame)), frame->width, plane);
}

static inline int rows_of(const AVFrame* frame, int plane) {
  const int shift = plane == 1 || plane == 2 ? layout_of(frame)->log2_chroma_h : 0;
  return AV_CEIL_RSHIFT(frame->height, shift);
}

static inline int is_rgb(const AVPixFmtDescriptor* layout) {
  return (layout->flags & AV_PIX_FMT_FLAG_RGB) != 0;
}

static inline int sample_bytes(const AVPixFmtDescriptor* layout) {
  return layout->comp[0].depth > 8 ? 2 : 1;
}

/// An mvfield_chroma, or -1 for a subsampling that the library lacks.
static inline int chroma_of(const AVPixFmtDescriptor* layout) {
  static const int by_shift[2][3] = {{MVFIELD_CHROMA_444, MVFIELD_CHROMA_422, MVFIELD_CHROMA_411},
                                     {-1, MVFIELD_CHROMA_420, -1}};
  if (layout->nb_components < 3) return MVFIELD_CHROMA_NONE;
  if (layout->log2_chroma_w > 2 || layout->log2_chroma_h > 1) return -1;
  return by_shift[layout->log2_chroma_h][layout->log2_chroma_w];
}

/// RGB whose samples are whole bytes or words, and YUV or grey whose luma is a plane of its own.
static inline int is_supported(const AVPixFmtDescriptor* layout) {
  const uint64_t allowed = AV_PIX_FMT_FLAG_PLANAR | AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_ALPHA;
  const AVComponentDescriptor* first = &layout->comp[0];
  const int bytes = sample_bytes(layout);
  const int native = bytes == 2 && AV_HAVE_BIGENDIAN ? AV_PIX_FMT_FLAG_BE : 0;
  if ((layout->flags & ~allowed) != native || first->depth < 8 || first->depth > 16) return 0;
  if (is_rgb(layout)) return first->shift == 0 && layout->comp[1].shift == 0;
  return first->step == bytes && chroma_of(layout) >= 0 &&
         (first->shift == 0 || first->shift + first->depth == 16);
}

static inline mvfield_format format_of(const AVFrame* frame) {
  const AVPixFmtDescriptor* layout = layout_of(frame);
  return (mvfield_format){.struct_size = sizeof(mvfield_format),
                          .width = frame->width,
                          .height = frame->height,
                          .depth = layout->comp[0].depth,
                          .chroma = chroma_of(layout),
                          .interleaved_chroma = layout->nb_components >= 3 && !is_rgb(layout) &&
                                                layout->comp[1].plane == layout->comp[2].plane,
                          .high_aligned = layout->comp[0].shift != 0};
}

static inline mvfield_component component_of(const AVFrame* frame, int index) {
  const AVPixFmtDescriptor* layout = layout_of(frame);
  const AVComponentDescriptor* where = &layout->comp[index];
  return (mvfield_component){frame->data[where->plane] + where->offset,
                             frame->linesize[where->plane], where->step / sample_bytes(layout)};
}

static inline int colour_space_of(const AVFrame* frame) {
  if (is_rgb(layout_of(frame))) return MVFIELD_COLOUR_RGB;
  switch (frame->colorspace) {
    case AVCOL_SPC_BT470BG:
    case AVCOL_SPC_SMPTE170M: return MVFIELD_COLOUR_BT601;
    case AVCOL_SPC_BT709: return MVFIELD_COLOUR_BT709;
    case AVCOL_SPC_BT2020_CL:
    case AVCOL_SPC_BT2020_NCL: return MVFIELD_COLOUR_BT2020;
    default: return MVFIELD_COLOUR_AUTOMATIC;
  }
}

/// Where a frame does not say, FFmpeg takes grey and the yuvj formats as full.
static inline int is_full_range(const AVFrame* frame) {
  const AVPixFmtDescriptor* layout = layout_of(frame);
  if (frame->color_range != AVCOL_RANGE_UNSPECIFIED) return frame->color_range == AVCOL_RANGE_JPEG;
  return layout->nb_components < 3 || av_strstart(layout->name, "yuvj", NULL);
}

static inline mvfield_surface surface_of(const AVFrame* frame, const mvfield_format* format) {
  mvfield_surface surface = {.struct_size = sizeof surface,
                             .format = format,
                             .colour_space = colour_space_of(frame),
                             .full_range = is_full_range(frame)};
  for (int i = 0; i < (format->chroma == MVFIELD_CHROMA_NONE ? 1 : 3); ++i) {
    surface.components[i] = component_of(frame, i);
  }
  return surface;
}

/// The planes of YUV or grey, or the red, green and blue samples of RGB.
static inline mvfield_picture picture_of(const AVFrame* frame) {
  const int rgb = is_rgb(layout_of(frame));
  mvfield_picture picture = {
      .struct_size = sizeof picture,
      .memory = is_on_gpu(frame) ? MVFIELD_MEMORY_DEVICE : MVFIELD_MEMORY_HOST};
  for (int i = 0; i < 3; ++i) {
    picture.planes[i] =
        rgb ? (mvfield_plane){component_of(frame, i).data, component_of(frame, i).stride}
            : (mvfield_plane){frame->data[i], frame->linesize[i]};
  }
  return picture;
}

#endif  // AVFILTER_MVFIELD_FRAMES_H
