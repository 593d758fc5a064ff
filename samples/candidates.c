// An encoder's own candidates, a row of blocks at a time. One call scores all the row's candidates,
// and one more searches the row from the best of them. A call for each block would take several
// times as long, because the kernels work on many blocks at once.
#include "common.h"

enum { kBlock = 16, kColumns = kWidth / kBlock, kRows = kHeight / kBlock, kMerges = 3 };

/// Each block tries no motion, and the vectors of the blocks above it and to its upper right.
static void list_merges(int row, const mvfield_vector* above, mvfield_candidate* merges) {
  for (int column = 0; column < kColumns; ++column) {
    const mvfield_rect block = {column * kBlock, row * kBlock, kBlock, kBlock};
    const mvfield_vector vectors[kMerges] = {
        {0, 0}, above[column], above[column + 1 < kColumns ? column + 1 : column]};
    for (int i = 0; i < kMerges; ++i) {
      *merges++ = (mvfield_candidate){block, vectors[i], above[column]};
    }
  }
}

static mvfield_hint best_of(const mvfield_candidate* merges, const mvfield_match* scores) {
  int best = 0;
  for (int i = 1; i < kMerges; ++i) best = scores[i].cost < scores[best].cost ? i : best;
  return (mvfield_hint){merges[best].area, merges[best].vector};
}

/// `vectors` are those of the row above, which serve as predictors, and then those of this row.
static void search_row(const mvfield_estimator* estimator, mvfield_pair pair, int row,
                       mvfield_vector* vectors) {
  mvfield_candidate merges[kColumns * kMerges];
  mvfield_match scores[kColumns * kMerges];
  mvfield_hint hints[kColumns];
  list_merges(row, vectors, merges);
  check(mvfield_score(estimator, pair.frame, pair.reference, NULL, merges, kColumns * kMerges,
                      scores));
  for (int i = 0; i < kColumns; ++i) hints[i] = best_of(&merges[i * kMerges], &scores[i * kMerges]);

  pair.region = (mvfield_rect){0, row * kBlock, kWidth, kBlock};
  pair.hints = hints;
  pair.predictors = vectors;
  pair.hint_count = pair.predictor_count = kColumns;
  mvfield_field* field;
  check(mvfield_estimate(estimator, &pair, 1, &field));
  check(mvfield_field_vectors(field, 0, vectors, kColumns));
  mvfield_field_free(field);
}

int main(void) {
  static uint8_t pictures[2][kWidth * kHeight];
  decode(0, pictures[0]);
  decode(1, pictures[1]);
  mvfield_estimator* estimator = estimator_with("filter", "hevc");
  mvfield_frame* reference = prepare(estimator, pictures[0], MVFIELD_MEMORY_HOST);
  mvfield_frame* frame = prepare(estimator, pictures[1], MVFIELD_MEMORY_HOST);

  const mvfield_pair pair = {.struct_size = sizeof pair, .frame = frame, .reference = reference};
  mvfield_vector vectors[kColumns] = {{0, 0}};
  for (int row = 0; row < kRows; ++row) search_row(estimator, pair, row, vectors);
  const mvfield_vector last = vectors[kColumns / 2];
  printf("The middle of the last row moves by (%d, %d) quarter pixels.\n", last.x, last.y);

  mvfield_frame_free(frame);
  mvfield_frame_free(reference);
  mvfield_estimator_free(estimator);
  return last.x == kPanX && last.y == kPanY ? 0 : 1;
}
