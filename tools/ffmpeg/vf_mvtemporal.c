// The filters mvdenoise and mvprefilter. build.sh copies them into a source tree.
#include "mvfield/temporal.h"
#include "mvfield_cuda.h"

typedef struct Temporal {
  const AVClass* av_class;
  double sigma;
  int radius;
  double crf;
  int period;
  char* backend;
  int device;

  mvfield_options* options;
  mvfield_temporal* filter;  ///< Null until the first frame says where the frames lie.
  AVFifo* held;
} Temporal;

static int denoises(const AVFilterContext* context) {
  return strcmp(context->filter->name, "mvdenoise") == 0;
}

static int is_yuv(const AVPixFmtDescriptor* layout) {
  return is_supported(layout) && !is_rgb(layout);
}

static int start(AVFilterContext* context, const AVFrame* first) {
  Temporal* ours = context->priv;
  const mvfield_denoise_options denoising = {sizeof denoising, ours->sigma, ours->radius};
  const mvfield_prefilter_options prefiltering = {sizeof prefiltering, ours->crf, ours->period};
  TRY(set_integer(context, ours->options, "threads", ff_filter_get_nb_threads(context)));
  if (is_on_gpu(first)) TRY(choose_cuda(context, ours->options, first));
  return checked(context,
                 denoises(context)
                     ? mvfield_denoiser_create(ours->options, &denoising, &ours->filter)
                     : mvfield_prefilter_create(ours->options, &prefiltering, &ours->filter));
}

/// A frame on the host may still be a neighbour, so it gets new planes. One on a GPU was copied.
static int replace_pixels(AVFrame* frame, const mvfield_picture* picture) {
  if (is_on_gpu(frame)) return fill_cuda_frame(frame, picture);
  if (picture->planes[0].data == frame->data[0]) return 0;
  TRY(av_frame_make_writable(frame));
  for (int i = 0; i < 3 && picture->planes[i].data != NULL; ++i) {
    av_image_copy_plane(frame->data[i], frame->linesize[i], picture->planes[i].data,
                        (int)picture->planes[i].stride, row_bytes_of(frame, i), rows_of(frame, i));
  }
  return 0;
}

static int note_noise(AVFrame* frame, const mvfield_filtered* filtered) {
  for (int i = 0; i < 3; ++i) {
    char key[32], value[32];
    snprintf(key, sizeof key, "lavfi.mvdenoise.sigma_%c", "yuv"[i]);
    snprintf(value, sizeof value, "%.2f", filtered->sigma[i]);
    TRY(av_dict_set(&frame->metadata, key, value, 0));
  }
  return 0;
}

static int send_finished(AVFilterContext* context) {
  const Temporal* ours = context->priv;
  for (;;) {
    const mvfield_filtered* filtered;
    AVFrame* out = NULL;
    int error;
    TRY(checked(context, mvfield_temporal_take(ours->filter, &filtered)));
    if (filtered == NULL) return 0;
    error = av_fifo_read(ours->held, &out, 1);
    if (error >= 0) error = replace_pixels(out, filtered->frame->picture);
    if (error >= 0 && denoises(context)) error = note_noise(out, filtered);
    mvfield_filtered_free(filtered);
    if (error < 0) av_frame_free(&out);
    TRY(error);
    TRY(ff_filter_frame(context->outputs[0], out));
  }
}

static int push_frame(AVFilterContext* context, AVFrame* frame) {
  const Temporal* ours = context->priv;
  const mvfield_format format = format_of(frame);
  const mvfield_picture picture = picture_of(frame);
  AVFrame* lent = is_on_gpu(frame) ? NULL : av_frame_clone(frame);
  const mvfield_sequence_frame pushed = {.struct_size = sizeof pushed,
                                         .format = &format,
                                         .picture = &picture,
                                         .release = lent != NULL ? release_frame : NULL,
                                         .tag = lent,
                                         .skip_search = context->is_disabled};
  const int error = checked(context, mvfield_temporal_push(ours->filter, &pushed, NULL, 0));
  if (error < 0) av_frame_free(&lent);
  return error;
}

static int admit(AVFilterContext* context, AVFrame* frame) {
  const Temporal* ours = context->priv;
  if (!is_yuv(layout_of(frame))) {
    av_log(context, AV_LOG_ERROR, "the frames are %s; put scale first\n", layout_of(frame)->name);
    return AVERROR(EINVAL);
  }
  if (ours->filter == NULL) TRY(start(context, frame));
  if (is_on_gpu(frame)) TRY(settle_cuda_frame(frame));
  TRY(push_frame(context, frame));
  return av_fifo_write(ours->held, &frame, 1);
}

static int filter_frame(AVFilterLink* link, AVFrame* frame) {
  const int error = admit(link->dst, frame);
  if (error < 0) av_frame_free(&frame);
  TRY(error);
  return send_finished(link->dst);
}

static int request_frame(AVFilterLink* link) {
  AVFilterContext* context = link->src;
  const Temporal* ours = context->priv;
  const int status = ff_request_frame(context->inputs[0]);
  if (status != AVERROR_EOF || ours->filter == NULL) return status;
  TRY(checked(context, mvfield_temporal_finish(ours->filter)));
  TRY(send_finished(context));
  return status;
}

static int query_formats(AVFilterContext* context) { return offer_formats(context, is_yuv); }

static av_cold int init(AVFilterContext* context) {
  Temporal* ours = context->priv;
  if (!denoises(context) && ours->crf < 0) {
    av_log(context, AV_LOG_ERROR, "give the encoder's CRF, as in mvprefilter=crf=23\n");
    return AVERROR(EINVAL);
  }
  TRY(make_held(&ours->held));
  TRY(checked(context, mvfield_options_create(&ours->options)));
  TRY(checked(context, mvfield_options_set(ours->options, "backend", ours->backend)));
  return set_integer(context, ours->options, "device", ours->device);
}

static av_cold void uninit(AVFilterContext* context) {
  Temporal* ours = context->priv;
  free_held(context, &ours->held);
  mvfield_temporal_free(ours->filter);
  mvfield_options_free(ours->options);
}

#define AT(member) offsetof(Temporal, member)

// clang-format off
#define MACHINE_OPTIONS \
  {"backend", "auto, cpu, cuda, hip or reference", AT(backend), AV_OPT_TYPE_STRING, {.str = "auto"}, .flags = FLAGS}, \
  {"device", "Which GPU", AT(device), AV_OPT_TYPE_INT, {.i64 = 0}, 0, 255, FLAGS}

static const AVOption mvdenoise_options[] = {
  {"sigma", "The noise's standard deviation in 8-bit levels", AT(sigma), AV_OPT_TYPE_DOUBLE, {.dbl = 0}, 0, 50, FLAGS, "sigma"},
  {"auto", "Measure it in each frame", 0, AV_OPT_TYPE_CONST, {.dbl = 0}, .flags = FLAGS, .unit = "sigma"},
  {"radius", "Frames to blend each way", AT(radius), AV_OPT_TYPE_INT, {.i64 = 3}, 1, 8, FLAGS},
  MACHINE_OPTIONS,
  {NULL}};

static const AVOption mvprefilter_options[] = {
  {"crf", "The encoder's CRF or QP, on x264's scale", AT(crf), AV_OPT_TYPE_DOUBLE, {.dbl = -1}, -1, 51, FLAGS},
  {"period", "Frames from one P frame to the next", AT(period), AV_OPT_TYPE_INT, {.i64 = 4}, 1, 64, FLAGS},
  MACHINE_OPTIONS,
  {NULL}};

static const AVFilterPad inputs[] = {
    {.name = "default", .type = AVMEDIA_TYPE_VIDEO, .filter_frame = filter_frame}};

static const AVFilterPad outputs[] = {
    {.name = "default", .type = AVMEDIA_TYPE_VIDEO, .request_frame = request_frame}};

#define DEFINE_FILTER(filter, summary)                       \
  AVFILTER_DEFINE_CLASS(filter);                             \
  const FILTER_TYPE ff_vf_##filter = {                       \
      PUBLIC(name) = #filter,                                \
      PUBLIC(description) = NULL_IF_CONFIG_SMALL(summary),   \
      PUBLIC(priv_class) = &filter##_class,                  \
      PUBLIC(flags) = AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL, \
      .priv_size = sizeof(Temporal),                         \
      .init = init,                                          \
      .uninit = uninit,                                      \
      FILTER_INPUTS(inputs),                                 \
      FILTER_OUTPUTS(outputs),                               \
      FILTER_QUERY_FUNC(query_formats)}

DEFINE_FILTER(mvdenoise, "Remove noise along the motion.");
DEFINE_FILTER(mvprefilter, "Filter along the motion, so that an encoder's stream is smaller.");
// clang-format on
