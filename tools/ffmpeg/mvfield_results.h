// The side data and the metadata that vf_mvfield.c gives a frame.
#ifndef AVFILTER_MVFIELD_RESULTS_H
#define AVFILTER_MVFIELD_RESULTS_H

#include "libavutil/frame.h"
#include "libavutil/motion_vector.h"
#include "mvfield/sequence.h"
#include "mvfield_settings.h"

static int offset_of(const mvfield_result* result, size_t reference) {
  return (int)(result->references[reference]->number - result->frame->number);
}

static const mvfield_field* field_at(const mvfield_result* result, int offset) {
  for (size_t i = 0; i < result->reference_count; ++i) {
    if (offset_of(result, i) == offset) return result->fields[i];
  }
  return NULL;
}

/// Sets the members one by one, so that the record's padding stays zero.
static void fill_record(AVMotionVector* record, mvfield_rect area, mvfield_vector vector,
                        int offset) {
  record->source = offset;
  record->w = area.width;
  record->h = area.height;
  record->dst_x = area.x + area.width / 2;
  record->dst_y = area.y + area.height / 2;
  record->motion_x = vector.x;
  record->motion_y = vector.y;
  record->motion_scale = 4;
  record->src_x = record->dst_x + record->motion_x / record->motion_scale;
  record->src_y = record->dst_y + record->motion_y / record->motion_scale;
}

static void fill_grid(AVMotionVector* record, const mvfield_layer* layer, const AVFrame* frame,
                      int offset) {
  const mvfield_grid grid = layer->grid;
  const mvfield_match* match = layer->matches;
  for (int y = 0; y < grid.rows * grid.step_y; y += grid.step_y) {
    for (int x = 0; x < grid.columns * grid.step_x; x += grid.step_x, ++match) {
      const mvfield_rect area = {x, y, FFMIN(grid.block_width, frame->width - x),
                                 FFMIN(grid.block_height, frame->height - y)};
      fill_record(record++, area, match->vector, offset);
    }
  }
}

/// Returns how many records a field has: those of its split if it has one, or else of its best
/// layer. Writes them too, unless `records` is null.
static int list_field(void* log, const mvfield_field* field, const AVFrame* frame, int offset,
                      AVMotionVector* records) {
  mvfield_field_info info = {.struct_size = sizeof info};
  mvfield_layer best = {.struct_size = sizeof best};
  TRY(checked(log, mvfield_field_describe(field, &info)));
  if (info.split_count == 0) {
    TRY(checked(log, mvfield_field_layer(field, 0, &best)));
    if (records != NULL) fill_grid(records, &best, frame, offset);
    return best.grid.columns * best.grid.rows;
  }
  for (int index = 0; records != NULL && index < info.split_count; ++index) {
    mvfield_block block = {.struct_size = sizeof block};
    TRY(checked(log, mvfield_field_block(field, MVFIELD_SPLIT, index, &block)));
    fill_record(&records[index], block.area, block.match.vector, offset);
  }
  return info.split_count;
}

static int list_fields(void* log, const mvfield_result* result, const AVFrame* frame,
                       AVMotionVector* records) {
  int total = 0;
  for (size_t i = 0; i < result->reference_count; ++i) {
    const int count = list_field(log, result->fields[i], frame, offset_of(result, i),
                                 records != NULL ? records + total : NULL);
    TRY(count);
    total += count;
  }
  return total;
}

static int attach_vectors(void* log, const mvfield_result* result, AVFrame* frame) {
  const int count = list_fields(log, result, frame, NULL);
  AVFrameSideData* side;
  TRY(count);
  side =
      av_frame_new_side_data(frame, AV_FRAME_DATA_MOTION_VECTORS, count * sizeof(AVMotionVector));
  if (side == NULL) return AVERROR(ENOMEM);
  return list_fields(log, result, frame, memset(side->data, 0, side->size));
}

static int set_number(AVFrame* frame, const char* key, double value) {
  char text[32];
  snprintf(text, sizeof text, "%.6g", value);
  return av_dict_set(&frame->metadata, key, text, 0);
}

static int set_time(AVFrame* frame, AVRational base) {
  char text[32];
  if (frame->pts == AV_NOPTS_VALUE) return 0;
  snprintf(text, sizeof text, "%.6f", (double)frame->pts * av_q2d(base));
  return av_dict_set(&frame->metadata, "lavfi.mvfield.time", text, 0);
}

static int set_metadata(AVFrame* frame, const mvfield_frame_stats* stats, int full) {
  TRY(set_number(frame, "lavfi.mvfield.scene_cut", stats->scene_cut));
  TRY(set_number(frame, "lavfi.mvfield.pan_x", stats->motion.pan_x));
  TRY(set_number(frame, "lavfi.mvfield.pan_y", stats->motion.pan_y));
  TRY(set_number(frame, "lavfi.mvfield.zoom", stats->motion.zoom));
  TRY(set_number(frame, "lavfi.mvfield.rotation", stats->motion.rotation));
  TRY(set_number(frame, "lavfi.mvfield.inliers", stats->motion.inliers));
  TRY(set_number(frame, "lavfi.mvfield.mean_motion", stats->mean_motion));
  TRY(set_number(frame, "lavfi.mvfield.motion_95", stats->motion_95));
  if (!full) return 0;
  TRY(set_number(frame, "lavfi.mvfield.novelty", stats->novelty));
  return set_number(frame, "lavfi.mvfield.badly_matched", stats->badly_matched);
}

#endif  // AVFILTER_MVFIELD_RESULTS_H
