// An encoder's lookahead: what each frame would cost as a P frame, beside its cost as an I frame.
// Each frame is prepared once, and is searched while the next one is decoded.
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

int main(void) {
  mvfield_estimator* estimator = estimator_with("intra", "1");

  // A frame's pixels must outlive its handle: two are being searched while a third is written.
  static uint8_t pictures[3][kWidth * kHeight];
  decode(0, pictures[0]);
  decode(1, pictures[1]);
  mvfield_frame* previous = prepare(estimator, pictures[0], MVFIELD_MEMORY_HOST);
  int key_frames = 0;
  for (int n = 1; n < kFrames; ++n) {
    mvfield_frame* frame = prepare(estimator, pictures[n % 3], MVFIELD_MEMORY_HOST);
    const mvfield_pair pair = {.struct_size = sizeof pair, .frame = frame, .reference = previous};
    mvfield_field* field;
    check(mvfield_submit(estimator, &pair, 1, &field));
    decode(n + 1, pictures[(n + 1) % 3]);
    check(mvfield_wait(field));

    const double ratio = inter_over_intra(field);
    printf("frame %d costs %.0f%% of an I frame\n", n, 100 * ratio);
    key_frames += ratio > 0.6;
    mvfield_field_free(field);
    mvfield_frame_free(previous);
    previous = frame;
  }
  mvfield_frame_free(previous);
  mvfield_estimator_free(estimator);
  return key_frames == 0 ? 0 : 1;
}
