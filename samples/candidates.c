// An encoder's own candidates for one block: scored as they are, then the best of them as a hint
// for a search of that block alone.
#include <inttypes.h>

#include "common.h"

int main(void) {
  static uint8_t pictures[2][kWidth * kHeight];
  decode(0, pictures[0]);
  decode(1, pictures[1]);
  mvfield_estimator* estimator = estimator_with("filter", "hevc");
  mvfield_frame* reference = prepare(estimator, pictures[0], MVFIELD_MEMORY_HOST);
  mvfield_frame* frame = prepare(estimator, pictures[1], MVFIELD_MEMORY_HOST);

  const mvfield_rect block = {320, 160, 16, 16};
  const mvfield_vector predictor = {16, -8};
  const mvfield_candidate merges[3] = {
      {block, {0, 0}, predictor}, {block, {20, -12}, predictor}, {block, {-64, 32}, predictor}};
  mvfield_match scores[3];
  check(mvfield_score(estimator, frame, reference, NULL, merges, 3, scores));
  mvfield_match merge = scores[0];
  for (int i = 1; i < 3; ++i) merge = scores[i].cost < merge.cost ? scores[i] : merge;

  const mvfield_hint hint = {block, merge.vector};
  const mvfield_pair pair = {.struct_size = sizeof pair,
                             .frame = frame,
                             .reference = reference,
                             .region = block,
                             .hints = &hint,
                             .hint_count = 1,
                             .predictors = &predictor,
                             .predictor_count = 1};
  mvfield_field* field;
  mvfield_block found = {.struct_size = sizeof found};
  check(mvfield_estimate(estimator, &pair, 1, &field));
  check(mvfield_field_block(field, 0, 0, &found));
  printf("The best candidate costs %" PRIu64 ", and the search finds (%d, %d) for %" PRIu64 ".\n",
         merge.cost, found.match.vector.x, found.match.vector.y, found.match.cost);

  mvfield_field_free(field);
  mvfield_frame_free(frame);
  mvfield_frame_free(reference);
  mvfield_estimator_free(estimator);
  return found.match.vector.x == kPanX && found.match.vector.y == kPanY ? 0 : 1;
}
