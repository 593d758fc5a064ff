// An encoder's lookahead: what each frame would cost as a P frame, beside its cost as an I frame.
// The sequence searches in batches, while the next frames are decoded.
#include <mvfield/sequence.h>

#include "common.h"

enum { kFrames = 8 };

static double inter_over_intra(const mvfield_field* field) {
  mvfield_layer layer = {.struct_size = sizeof layer};
  mvfield_block block = {.struct_size = sizeof block};
  check(mvfield_field_layer(field, 0, &layer));
  uint64_t inter = 0;
  uint64_t intra = 0;
  for (int i = 0; i < layer.grid.columns * layer.grid.rows; ++i) {
    check(mvfield_field_block(field, 0, i, &block));
    inter += block.match.cost < block.intra_cost ? block.match.cost : block.intra_cost;
    intra += block.intra_cost;
  }
  return (double)inter / (double)intra;
}

/// Prints the frames that are finished, and returns how many of them should be key frames.
static int judge_finished(mvfield_sequence* sequence) {
  int key_frames = 0;
  for (;;) {
    const mvfield_result* result;
    check(mvfield_sequence_take(sequence, &result));
    if (result == NULL) return key_frames;
    if (result->reference_count > 0) {
      const double ratio = inter_over_intra(result->fields[0]);
      printf("frame %d costs %.0f%% of an I frame\n", (int)result->frame->number, 100 * ratio);
      key_frames += ratio > 0.6;
    }
    mvfield_result_free(result);
  }
}

int main(void) {
  mvfield_options* options;
  mvfield_sequence* sequence;
  check(mvfield_options_create(&options));
  check(mvfield_options_set(options, "intra", "1"));
  check(mvfield_sequence_create(options, NULL, &sequence));
  mvfield_options_free(options);

  // A frame with no release function is copied, so one buffer serves them all.
  static uint8_t luma[kWidth * kHeight];
  const mvfield_format format = {.struct_size = sizeof format, .width = kWidth, .height = kHeight};
  const mvfield_picture picture = {.struct_size = sizeof picture, .planes = {{luma, kWidth}}};
  const mvfield_sequence_frame frame = {
      .struct_size = sizeof frame, .format = &format, .picture = &picture};
  int key_frames = 0;
  for (int n = 0; n < kFrames; ++n) {
    decode(n, luma);
    check(mvfield_sequence_push(sequence, &frame));
    key_frames += judge_finished(sequence);
  }
  check(mvfield_sequence_finish(sequence));
  key_frames += judge_finished(sequence);
  mvfield_sequence_free(sequence);
  return key_frames == 0 ? 0 : 1;
}
