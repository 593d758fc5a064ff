// The mvfield filter, for libavfilter of FFmpeg 5.1 to 8. build.sh copies it into a source tree.
#include "mvfield_cuda.h"
#include "mvfield_frames.h"
#include "mvfield_results.h"
#include "mvfield_settings.h"

typedef struct Filter {
  Settings settings;
  mvfield_sequence* sequence;
  mvfield_analyser* analyser;
  mvfield_format analysed;
  int on_gpu;
  int warned;
  int takes_cuda;
  AVFifo* held;  ///< The frames that came in and have not gone out.
  /// Their results so far. There are several only while the first may be a cut.
  const mvfield_result* results[1 + MVFIELD_FRAMES_AFTER_CUT];
  int result_count;
} Filter;

/// Also warns, once, if the CPU has taken over.
static int watch_backend(AVFilterContext* context, const mvfield_estimator* estimator) {
  Filter* filter = context->priv;
  mvfield_estimator_info info = {.struct_size = sizeof info};
  TRY(checked(context, mvfield_estimator_describe(estimator, &info)));
  filter->on_gpu = strcmp(info.backend, "cuda") == 0 || strcmp(info.backend, "hip") == 0;
  if (filter->warned || info.warning[0] == '\0') return 0;
  av_log(context, AV_LOG_WARNING, "%s\n", info.warning);
  filter->warned = 1;
  return 0;
}

static int same_luma(const mvfield_format* a, const mvfield_format* b) {
  return a->width == b->width && a->height == b->height && a->depth == b->depth &&
         a->high_aligned == b->high_aligned;
}

static int need_analyser(AVFilterContext* context, const mvfield_format* format) {
  Filter* filter = context->priv;
  if (filter->analyser != NULL && same_luma(format, &filter->analysed)) return 0;
  mvfield_analyser_free(filter->analyser);
  filter->analysed = *format;
  return checked(context,
                 mvfield_analyser_create(format, filter->settings.options, &filter->analyser));
}

static int follows_its_like(const mvfield_result* result) {
  return result->history_count > 0 && same_luma(result->history[0]->format, result->frame->format);
}

/// Gives the verdict of mvfield_is_cut_among() on the first result. A new size or depth is a cut.
static int judge_cut(AVFilterContext* context, int at_the_end, int* verdict) {
  const Filter* filter = context->priv;
  const mvfield_result* result = filter->results[0];
  const mvfield_format* format = result->frame->format;
  const mvfield_picture* run[MVFIELD_FRAMES_BEFORE_CUT + 1 + MVFIELD_FRAMES_AFTER_CUT];
  int before = 0, after = 0;
  *verdict = result->history_count > 0;
  if (result->frame->skip_search || !follows_its_like(result)) return 0;
  while (before < (int)result->history_count && same_luma(result->history[before]->format, format))
    ++before;
  for (int i = 0; i < before; ++i) run[i] = result->history[before - 1 - i]->picture;
  for (; after < filter->result_count; ++after) {
    const mvfield_sequence_frame* later = filter->results[after]->frame;
    if (!same_luma(later->format, format)) break;
    run[before + after] = later->picture;
  }
  TRY(need_analyser(context, format));
  return checked(context,
                 mvfield_is_cut_among(filter->analyser, run, before + after, before,
                                      at_the_end || after < filter->result_count, verdict));
}

static int attach_stats(AVFilterContext* context, const mvfield_result* result, int is_cut,
                        AVFrame* out) {
  const Filter* filter = context->priv;
  const AVRational shape = out->sample_aspect_ratio;
  const double aspect = shape.num > 0 && shape.den > 0 ? av_clipd(av_q2d(shape), 0.01, 100) : 1;
  const mvfield_motion still = {.zoom = 1};
  mvfield_frame_stats stats = {
      .struct_size = sizeof stats, .novelty = is_cut, .badly_matched = is_cut, .motion = still};
  const int full = filter->settings.stats == kFullStats;
  const mvfield_field* own = full ? NULL : field_at(result, -1);
  if (follows_its_like(result) && own != NULL) {
    TRY(checked(context, mvfield_motion_stats(own, aspect, &stats)));
  } else if (follows_its_like(result)) {
    TRY(checked(context, mvfield_analyser_set_pixel_aspect(filter->analyser, aspect)));
    TRY(checked(context, mvfield_analyse(filter->analyser, result->frame->picture,
                                         result->history[0]->picture, &stats)));
  }
  stats.scene_cut = is_cut;
  if (is_cut) stats.motion = still, stats.mean_motion = stats.motion_95 = 0;
  TRY(set_time(out, context->inputs[0]->time_base));
  return set_metadata(out, &stats, full);
}

/// Whether the user asked for a drawing by name.
static int draws(const Filter* filter) {
  return filter->settings.draw != NULL && strcmp(filter->settings.draw, "none") != 0;
}

/// The sequence still holds the pixels, so `out` gets a copy to be drawn on.
static int draw_first(AVFilterContext* context, const mvfield_result* result, AVFrame* out) {
  const Filter* filter = context->priv;
  const mvfield_draw_input input = {.struct_size = sizeof input,
                                    .field = result->fields[0],
                                    .frame = result->frame->picture->planes[0],
                                    .reference = result->references[0]->picture->planes[0],
                                    .later_reference = offset_of(result, 0) > 0};
  const mvfield_format format = format_of(out);
  mvfield_surface surface;
  if (is_on_gpu(out) || (filter->settings.draw != NULL && !draws(filter))) return 0;
  TRY(av_frame_make_writable(out));
  surface = surface_of(out, &format);
  return checked(context, mvfield_draw(&input, &surface, filter->settings.style));
}

static int annotate(AVFilterContext* context, const mvfield_result* result, int is_cut,
                    AVFrame* out) {
  const Filter* filter = context->priv;
  TRY(watch_backend(context, result->estimator));
  if (result->frame->skip_search) return 0;
  av_frame_remove_side_data(out, AV_FRAME_DATA_MOTION_VECTORS);
  if (filter->settings.stats != kNoStats) TRY(attach_stats(context, result, is_cut, out));
  if (result->reference_count == 0) return 0;
  TRY(draw_first(context, result, out));
  return attach_vectors(context, result, out);
}

static int send_first(AVFilterContext* context, int is_cut) {
  Filter* filter = context->priv;
  const mvfield_result* result = filter->results[0];
  AVFrame* out = NULL;
  int error = av_fifo_read(filter->held, &out, 1);
  --filter->result_count;
  for (int i = 0; i < filter->result_count; ++i) filter->results[i] = filter->results[i + 1];
  if (error >= 0) error = annotate(context, result, is_cut, out);
  mvfield_result_free(result);
  if (error < 0) av_frame_free(&out);
  TRY(error);
  return ff_filter_frame(context->outputs[0], out);
}

static int send_finished(AVFilterContext* context, int at_the_end) {
  Filter* filter = context->priv;
  // With batch=1, the user wants no frame held back.
  const int may_wait = !at_the_end && filter->settings.batch != 1;
  for (;;) {
    int verdict = 0;
    while (filter->result_count < (int)FF_ARRAY_ELEMS(filter->results)) {
      const mvfield_result** next = &filter->results[filter->result_count];
      TRY(checked(context, mvfield_sequence_take(filter->sequence, next)));
      if (*next == NULL) break;
      ++filter->result_count;
    }
    if (filter->result_count == 0) return 0;
    TRY(judge_cut(context, !may_wait, &verdict));
    if (verdict < 0) return 0;
    TRY(send_first(context, verdict));
  }
}

static int start_sequence(AVFilterContext* context) {
  Filter* filter = context->priv;
  const Settings* settings = &filter->settings;
  const mvfield_sequence_options options = {
      .struct_size = sizeof options,
      .offsets = settings->offsets,
      .offset_count = settings->offset_count,
      .history = settings->stats != kNoStats ? MVFIELD_FRAMES_BEFORE_CUT : 0,
      .batch = settings->batch};
  mvfield_sequence_free(filter->sequence);
  return checked(context, mvfield_sequence_create(settings->options, &options, &filter->sequence));
}

/// They are searched on the GPU that holds them, and pass through unchanged.
static int take_cuda_frames(AVFilterContext* context, const AVFrame* first) {
  Filter* filter = context->priv;
  if (draws(filter) || is_rgb(layout_of(first))) {
    av_log(context, AV_LOG_ERROR, "%s frames on the host; put hwdownload,format=%s first\n",
           draws(filter) ? "drawing needs" : "RGB needs", layout_of(first)->name);
    return AVERROR(EINVAL);
  }
  if (filter->settings.draw == NULL) {
    av_log(context, AV_LOG_INFO, "CUDA frames get vectors and metadata, but no drawing\n");
  }
  filter->takes_cuda = 1;
  TRY(choose_cuda(context, filter->settings.options, first));
  return start_sequence(context);
}

/// The sequence gets a reference of its own to a frame on the host. It copies one on a GPU, since
/// our kernels cannot read the memory of FFmpeg's context.
static int push_frame(AVFilterContext* context, AVFrame* frame) {
  const Filter* filter = context->priv;
  const mvfield_format format = format_of(frame);
  const mvfield_picture picture = picture_of(frame);
  AVFrame* lent = is_on_gpu(frame) ? NULL : av_frame_clone(frame);
  const mvfield_sequence_frame pushed = {
      .struct_size = sizeof pushed,
      .format = &format,
      .picture = &picture,
      .release = lent != NULL ? release_frame : NULL,
      .tag = lent,
      .skip_search = context->is_disabled,
      .rgb_step = is_rgb(layout_of(frame)) ? component_of(frame, 0).step : 0};
  const int error = checked(context, mvfield_sequence_push(filter->sequence, &pushed));
  if (error < 0) av_frame_free(&lent);
  return error;
}

static int admit(AVFilterContext* context, AVFrame* frame) {
  const Filter* filter = context->priv;
  if (!is_supported(layout_of(frame))) {
    av_log(context, AV_LOG_ERROR, "the frames change to %s; put scale first\n",
           layout_of(frame)->name);
    return AVERROR(EINVAL);
  }
  if (is_on_gpu(frame) && !filter->takes_cuda) TRY(take_cuda_frames(context, frame));
  if (is_on_gpu(frame)) TRY(settle_cuda_frame(frame));
  TRY(push_frame(context, frame));
  return av_fifo_write(filter->held, &frame, 1);
}

static int filter_frame(AVFilterLink* link, AVFrame* frame) {
  AVFilterContext* context = link->dst;
  const Filter* filter = context->priv;
  const int batch = filter->settings.batch;
  const int error = admit(context, frame);
  if (error < 0) av_frame_free(&frame);
  TRY(error);
  // ffmpeg drops the frames inside a graph when it rebuilds it, as at a change of size. So none is
  // held back unless the user asks for it, a GPU would otherwise idle, or it may be a cut.
  if (batch == 1 || (batch == 0 && !filter->on_gpu)) {
    TRY(checked(context, mvfield_sequence_flush(filter->sequence)));
  }
  return send_finished(context, 0);
}

/// At the end, the frames that waited for a later reference go out without it.
static int request_frame(AVFilterLink* link) {
  AVFilterContext* context = link->src;
  const Filter* filter = context->priv;
  const int status = ff_request_frame(context->inputs[0]);
  if (status != AVERROR_EOF) return status;
  TRY(checked(context, mvfield_sequence_finish(filter->sequence)));
  TRY(send_finished(context, 1));
  return status;
}

static int config_input(AVFilterLink* link) {
  const Filter* filter = link->dst->priv;
  TRY(set_integer(link->dst, filter->settings.options, "threads",
                  ff_filter_get_nb_threads(link->dst)));
  return start_sequence(link->dst);
}

static int query_formats(AVFilterContext* context) { return offer_formats(context, is_supported); }

static av_cold int init(AVFilterContext* context) {
  Filter* filter = context->priv;
  TRY(make_held(&filter->held));
  return parse_settings(context, &filter->settings);
}

static av_cold void uninit(AVFilterContext* context) {
  Filter* filter = context->priv;
  free_held(context, &filter->held);
  for (int i = 0; i < filter->result_count; ++i) mvfield_result_free(filter->results[i]);
  mvfield_sequence_free(filter->sequence);
  mvfield_analyser_free(filter->analyser);
  mvfield_options_free(filter->settings.options);
  mvfield_style_free(filter->settings.style);
}

AVFILTER_DEFINE_CLASS_EXT(mvfield, "mvfield", mvfield_av_options);

static const AVFilterPad inputs[] = {{.name = "default",
                                      .type = AVMEDIA_TYPE_VIDEO,
                                      .filter_frame = filter_frame,
                                      .config_props = config_input}};

static const AVFilterPad outputs[] = {
    {.name = "default", .type = AVMEDIA_TYPE_VIDEO, .request_frame = request_frame}};

// clang-format off
const FILTER_TYPE ff_vf_mvfield = {
    PUBLIC(name) = "mvfield",
    PUBLIC(description) = NULL_IF_CONFIG_SMALL("Estimate motion vectors, and draw them."),
    PUBLIC(priv_class) = &mvfield_class,
    PUBLIC(flags) = AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL,
    .priv_size = sizeof(Filter),
    .init = init,
    .uninit = uninit,
    FILTER_INPUTS(inputs),
    FILTER_OUTPUTS(outputs),
    FILTER_QUERY_FUNC(query_formats),
};
// clang-format on
