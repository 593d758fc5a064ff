// What the samples in C share.
#pragma once

#include <mvfield/mvfield.h>
#include <stdio.h>
#include <stdlib.h>

#include "footage.h"

static inline void check(mvfield_status status) {
  if (status == MVFIELD_OK) return;
  fprintf(stderr, "mvfield: %s\n", mvfield_last_error());
  exit(1);
}

/// An estimator for the footage, with one option set.
static inline mvfield_estimator* estimator_with(const char* name, const char* value) {
  const mvfield_format format = {.struct_size = sizeof format, .width = kWidth, .height = kHeight};
  mvfield_options* options;
  mvfield_estimator* estimator;
  check(mvfield_options_create(&options));
  check(mvfield_options_set(options, name, value));
  check(mvfield_estimator_create(&format, options, &estimator));
  mvfield_options_free(options);
  return estimator;
}

static inline mvfield_frame* prepare(const mvfield_estimator* estimator, const void* luma,
                                     int memory) {
  const mvfield_picture picture = {
      .struct_size = sizeof picture, .memory = memory, .planes = {{luma, kWidth}}};
  mvfield_frame* frame;
  check(mvfield_prepare(estimator, &picture, &frame));
  return frame;
}
