// Searches a batch of frames that are already in a GPU's memory, as a hardware decoder leaves them.
// usage: gpu_frames_c [cuda | hip | cpu]
#include "common.h"

enum { kPairs = 4, kFrameBytes = kWidth * kHeight };

/// Stands in for the decoder's surfaces. A pointer from cudaMalloc() or hipMalloc() would do.
static mvfield_buffer* decode_on_device(const mvfield_estimator* estimator) {
  static uint8_t luma[kFrameBytes];
  mvfield_buffer* surfaces;
  check(mvfield_buffer_create(estimator, (kPairs + 1) * sizeof luma, MVFIELD_MEMORY_DEVICE,
                              &surfaces));
  for (int n = 0; n <= kPairs; ++n) {
    decode(n, luma);
    check(mvfield_buffer_write(surfaces, n * sizeof luma, luma, sizeof luma));
  }
  return surfaces;
}

int main(int argc, char** argv) {
  mvfield_estimator* estimator = estimator_with("backend", argc > 1 ? argv[1] : "auto");
  mvfield_estimator_info info = {.struct_size = sizeof info};
  check(mvfield_estimator_describe(estimator, &info));
  mvfield_buffer* surfaces = decode_on_device(estimator);
  const uint8_t* luma = mvfield_buffer_data(surfaces);

  mvfield_frame* frames[kPairs + 1];
  for (int n = 0; n <= kPairs; ++n, luma += kFrameBytes) {
    frames[n] = prepare(estimator, luma, mvfield_buffer_memory(surfaces));
  }
  mvfield_pair pairs[kPairs];
  for (int n = 0; n < kPairs; ++n) {
    pairs[n] = (mvfield_pair){
        .struct_size = sizeof(mvfield_pair), .frame = frames[n + 1], .reference = frames[n]};
  }
  mvfield_field* fields[kPairs];
  check(mvfield_estimate(estimator, pairs, kPairs, fields));

  int wrong = 0;
  for (int n = 0; n < kPairs; ++n) {
    mvfield_motion motion;
    check(mvfield_global_motion(fields[n], &motion));
    printf("%s, pair %d: pan (%+.2f, %+.2f)\n", info.backend, n, motion.pan_x, motion.pan_y);
    wrong += fabs(motion.pan_x - kPanX / 4.0) > 0.1;
    mvfield_field_free(fields[n]);
  }
  for (int n = 0; n <= kPairs; ++n) mvfield_frame_free(frames[n]);
  mvfield_buffer_free(surfaces);
  mvfield_estimator_free(estimator);
  return wrong;
}
