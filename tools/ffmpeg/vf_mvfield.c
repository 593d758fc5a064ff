// The mvfield filter, for libavfilter of FFmpeg 5.1 to 8. build.sh copies it into a source tree.
#include "avfilter.h"
#include "filters.h"
#include "formats.h"
#include "mvfield_frames.h"
#include "mvfield_results.h"
#include "mvfield_settings.h"
#include "version.h"
#if LIBAVFILTER_VERSION_INT < AV_VERSION_INT(10, 4, 100)  // Before FFmpeg 7.1.
#include "internal.h"
#endif

/// A frame that is still to be sent, or to serve as a reference.
typedef struct Held {
  AVFrame* frame;
  void* luma;  ///< Of an RGB frame.
  mvfield_picture picture;
  mvfield_frame* prepared;
  int enabled;  ///< By the timeline.
} Held;

/// A run is a stretch of frames with one size and pixel format. Frames are numbered within it.
typedef struct Filter {
  Settings settings;
  int behind, ahead;  ///< How far references reach.
  Held window[2 * kFarthestReference + 1];

  mvfield_format format;
  int pixel_format;
  mvfield_estimator* estimator;
  mvfield_analyser* analyser;
  int64_t received, sent;
  int follows_a_run;
  int warned;
} Filter;

static Held* held(Filter* filter, int64_t number) {
  return &filter->window[number % (filter->behind + 1 + filter->ahead)];
}

static void release(Held* slot) {
  mvfield_frame_free(slot->prepared);
  av_frame_free(&slot->frame);
  av_free(slot->luma);
  *slot = (Held){0};
}

static void end_run(Filter* filter) {
  for (size_t i = 0; i < FF_ARRAY_ELEMS(filter->window); ++i) release(&filter->window[i]);
  mvfield_estimator_free(filter->estimator);
  mvfield_analyser_free(filter->analyser);
  filter->estimator = NULL;
  filter->analyser = NULL;
  filter->follows_a_run |= filter->received > 0;
  filter->received = filter->sent = 0;
}

static int start_run(AVFilterContext* context, int pixel_format, int width, int height) {
  Filter* filter = context->priv;
  const AVPixFmtDescriptor* layout = av_pix_fmt_desc_get(pixel_format);
  mvfield_options* options = filter->settings.options;
  mvfield_format searched = format_of(layout, width, height);
  end_run(filter);
  if (!is_supported(layout)) {
    av_log(context, AV_LOG_ERROR, "the frames change to %s; put scale first\n", layout->name);
    return AVERROR(EINVAL);
  }
  filter->format = searched;
  filter->pixel_format = pixel_format;
  if (is_rgb(layout)) searched.chroma = MVFIELD_CHROMA_NONE;
  TRY(checked(context, mvfield_estimator_create(&searched, options, &filter->estimator)));
  if (filter->settings.stats == kNoStats) return 0;
  return checked(context, mvfield_analyser_create(&searched, options, &filter->analyser));
}

static int search(AVFilterContext* context, int64_t number, Searches* searches) {
  Filter* filter = context->priv;
  mvfield_pair pairs[kMostReferences];
  for (int i = 0; i < filter->settings.offset_count; ++i) {
    const int offset = filter->settings.offsets[i];
    if (number + offset < 0 || number + offset >= filter->received) continue;
    pairs[searches->count] = (mvfield_pair){.struct_size = sizeof(mvfield_pair),
                                            .frame = held(filter, number)->prepared,
                                            .reference = held(filter, number + offset)->prepared};
    searches->offsets[searches->count++] = offset;
  }
  if (searches->count == 0) return 0;
  return checked(context,
                 mvfield_estimate(filter->estimator, pairs, searches->count, searches->fields));
}

static int warn_of_fallback(AVFilterContext* context) {
  Filter* filter = context->priv;
  mvfield_estimator_info info = {.struct_size = sizeof info};
  TRY(checked(context, mvfield_estimator_describe(filter->estimator, &info)));
  if (filter->warned || info.warning[0] == '\0') return 0;
  av_log(context, AV_LOG_WARNING, "%s\n", info.warning);
  filter->warned = 1;
  return 0;
}

static int attach_stats(AVFilterContext* context, int64_t number, const Searches* searches,
                        AVFrame* out) {
  Filter* filter = context->priv;
  const mvfield_picture *frame = &held(filter, number)->picture, *previous;
  mvfield_frame_stats stats = {.struct_size = sizeof stats,
                               .scene_cut = filter->follows_a_run,
                               .badly_matched = filter->follows_a_run,
                               .motion.zoom = 1};
  const int full = filter->settings.stats == kFullStats;
  const mvfield_field* own = full ? NULL : field_at(searches, -1);
  if (number == 0) return set_metadata(out, &stats, full);
  previous = &held(filter, number - 1)->picture;
  if (own != NULL) {
    TRY(checked(context, mvfield_is_cut(filter->analyser, frame, previous, &stats.scene_cut)));
    TRY(checked(context, mvfield_global_motion(own, &stats.motion)));
  } else {
    TRY(checked(context, mvfield_analyse(filter->analyser, frame, previous, &stats)));
  }
  return set_metadata(out, &stats, full);
}

/// The window still holds the pixels, so `out` gets a copy to be drawn on.
static int draw_first(AVFilterContext* context, int64_t number, const Searches* searches,
                      AVFrame* out) {
  Filter* filter = context->priv;
  const mvfield_draw_input input = {
      .struct_size = sizeof input,
      .field = searches->fields[0],
      .frame = held(filter, number)->picture.planes[0],
      .reference = held(filter, number + searches->offsets[0])->picture.planes[0],
      .later_reference = searches->offsets[0] > 0};
  mvfield_surface surface;
  if (filter->settings.draw != NULL && strcmp(filter->settings.draw, "none") == 0) return 0;
  TRY(av_frame_make_writable(out));
  surface = surface_of(out, &filter->format);
  return checked(context, mvfield_draw(&input, &surface, filter->settings.style));
}

static int annotate(AVFilterContext* context, int64_t number, Searches* searches, AVFrame* out) {
  const Filter* filter = context->priv;
  av_frame_remove_side_data(out, AV_FRAME_DATA_MOTION_VECTORS);
  TRY(search(context, number, searches));
  TRY(warn_of_fallback(context));
  if (filter->settings.stats != kNoStats) TRY(attach_stats(context, number, searches, out));
  if (searches->count == 0) return 0;
  TRY(draw_first(context, number, searches, out));
  return attach_vectors(context, searches, out);
}

static int send_next(AVFilterContext* context) {
  Filter* filter = context->priv;
  const int64_t number = filter->sent++;
  const Held* source = held(filter, number);
  Searches searches = {0};
  AVFrame* out = av_frame_clone(source->frame);
  int error = out == NULL ? AVERROR(ENOMEM) : 0;
  if (error == 0 && source->enabled) error = annotate(context, number, &searches, out);
  for (int i = 0; i < searches.count; ++i) mvfield_field_free(searches.fields[i]);
  if (error >= 0) return ff_filter_frame(context->outputs[0], out);
  av_frame_free(&out);
  return error;
}

static int send_until(AVFilterContext* context, int64_t end) {
  const Filter* filter = context->priv;
  while (filter->sent < end) TRY(send_next(context));
  return 0;
}

static int enter_run_of(AVFilterContext* context, const AVFrame* frame) {
  const Filter* filter = context->priv;
  if (frame->width == filter->format.width && frame->height == filter->format.height &&
      frame->format == filter->pixel_format) {
    return 0;
  }
  TRY(send_until(context, filter->received));
  return start_run(context, frame->format, frame->width, frame->height);
}

static int filter_frame(AVFilterLink* link, AVFrame* frame) {
  AVFilterContext* context = link->dst;
  Filter* filter = context->priv;
  const int error = enter_run_of(context, frame);
  Held* slot = held(filter, filter->received);
  if (error < 0) {
    av_frame_free(&frame);
    return error;
  }
  release(slot);
  slot->frame = frame;
  slot->enabled = !context->is_disabled;
  if (is_rgb(av_pix_fmt_desc_get(frame->format))) {
    slot->luma = luma_of_rgb(frame);
    if (slot->luma == NULL) return AVERROR(ENOMEM);
  }
  slot->picture = picture_of(frame, slot->luma);
  TRY(checked(context, mvfield_prepare(filter->estimator, &slot->picture, &slot->prepared)));
  return send_until(context, ++filter->received - filter->ahead);
}

/// At the end, the frames that waited for a later reference go out without it.
static int request_frame(AVFilterLink* link) {
  AVFilterContext* context = link->src;
  const Filter* filter = context->priv;
  const int status = ff_request_frame(context->inputs[0]);
  if (status == AVERROR_EOF) TRY(send_until(context, filter->received));
  return status;
}

static int config_input(AVFilterLink* link) {
  AVFilterContext* context = link->dst;
  const Filter* filter = context->priv;
  char threads[16];
  snprintf(threads, sizeof threads, "%d", ff_filter_get_nb_threads(context));
  TRY(checked(context, mvfield_options_set(filter->settings.options, "threads", threads)));
  return start_run(context, link->format, link->w, link->h);
}

static int query_formats(AVFilterContext* context) {
  AVFilterFormats* formats = NULL;
  for (const AVPixFmtDescriptor* layout = NULL; (layout = av_pix_fmt_desc_next(layout));) {
    if (is_supported(layout)) TRY(ff_add_format(&formats, av_pix_fmt_desc_get_id(layout)));
  }
  return ff_set_common_formats(context, formats);
}

static av_cold int init(AVFilterContext* context) {
  Filter* filter = context->priv;
  TRY(parse_settings(context, &filter->settings));
  filter->behind = filter->settings.stats != kNoStats;
  for (int i = 0; i < filter->settings.offset_count; ++i) {
    filter->behind = FFMAX(filter->behind, -filter->settings.offsets[i]);
    filter->ahead = FFMAX(filter->ahead, filter->settings.offsets[i]);
  }
  return 0;
}

static av_cold void uninit(AVFilterContext* context) {
  Filter* filter = context->priv;
  end_run(filter);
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

// FFmpeg 8 moved the public members of a filter into a struct of their own.
// clang-format off
#if LIBAVFILTER_VERSION_MAJOR >= 11
#define PUBLIC(member) .p.member
const FFFilter ff_vf_mvfield = {
#else
#define PUBLIC(member) .member
const AVFilter ff_vf_mvfield = {
#endif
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
