// The options of vf_mvfield.c. build.sh writes mvfield_options.h from the library's own tables.
#ifndef AVFILTER_MVFIELD_SETTINGS_H
#define AVFILTER_MVFIELD_SETTINGS_H

#include <stdlib.h>
#include <string.h>

#include "mvfield/draw.h"
#include "mvfield_filter.h"

enum { kMostReferences = 16, kFarthestReference = 64 };

enum { kNoStats, kQuickStats, kFullStats };

typedef struct Settings {
  const AVClass* av_class;
  // Each is null until the user sets it.
#define STYLE_OPTION(member, name, help) char* member;
#define SEARCH_OPTION STYLE_OPTION
#include "mvfield_options.h"
#undef STYLE_OPTION
#undef SEARCH_OPTION
  char* refs;
  int stats;
  int batch;

  // What parse_settings() makes of them.
  mvfield_options* options;
  mvfield_style* style;
  int offsets[kMostReferences];
  int offset_count;
} Settings;

#define TEXT_OPTION(name, member, help, fallback) \
  {name, help, offsetof(Settings, member), AV_OPT_TYPE_STRING, {.str = fallback}, .flags = FLAGS},
#define STATS_CHOICE(name, value, help) \
  {name, help, 0, AV_OPT_TYPE_CONST, {.i64 = value}, .flags = FLAGS, .unit = "stats"},

// clang-format off
static const AVOption mvfield_av_options[] = {
  // These come first, so that values without names mean what they do to mestimate.
  TEXT_OPTION("me", method, "Another name for method, as in minterpolate", NULL)
  TEXT_OPTION("mb_size", block, "Another name for block", NULL)
  TEXT_OPTION("search_param", range, "Another name for range", NULL)
  TEXT_OPTION("refs", refs, "The offsets of the reference frames, such as -1|1", "-1")
  {"stats", "Metadata on scene cuts and global motion", offsetof(Settings, stats),
   AV_OPT_TYPE_INT, {.i64 = kQuickStats}, kNoStats, kFullStats, FLAGS, "stats"},
  STATS_CHOICE("none", kNoStats, "No metadata")
  STATS_CHOICE("quick", kQuickStats, "Fit the motion to this filter's own vectors")
  STATS_CHOICE("full", kFullStats, "Run the search of me-cli --stats")
  {"batch", "Pairs in each search; 1 holds no frame back, and 0 batches only on a GPU",
   offsetof(Settings, batch), AV_OPT_TYPE_INT, {.i64 = 0}, 0, 1024, FLAGS},
#define STYLE_OPTION(member, name, help) TEXT_OPTION(#member, member, help, NULL)
#define SEARCH_OPTION STYLE_OPTION
#include "mvfield_options.h"
#undef STYLE_OPTION
#undef SEARCH_OPTION
  {NULL}};
// clang-format on

static int parse_refs(void* log, Settings* settings) {
  const char* next = settings->refs != NULL ? settings->refs : "";
  for (;;) {
    char* end;
    const long offset = strtol(next, &end, 10);
    int wrong = offset == 0 || offset < -kFarthestReference || offset > kFarthestReference ||
                (*end != '|' && *end != '\0') || settings->offset_count == kMostReferences;
    for (int i = 0; i < settings->offset_count; ++i) wrong |= settings->offsets[i] == offset;
    if (wrong) break;
    settings->offsets[settings->offset_count++] = (int)offset;
    if (*end == '\0') return 0;
    next = end + 1;
  }
  av_log(log, AV_LOG_ERROR,
         "refs takes up to %d different offsets within %d frames, other than 0, such as -1|1\n",
         kMostReferences, kFarthestReference);
  return AVERROR(EINVAL);
}

/// A colon ends an option in a filter graph, so an interval is spelled MIN|MAX.
static const char* with_colon(char* value) {
  char* bar = strchr(value, '|');
  if (bar != NULL) *bar = ':';
  return value;
}

static int parse_settings(void* log, Settings* settings) {
  mvfield_status status = mvfield_options_create(&settings->options);
  if (status == MVFIELD_OK) status = mvfield_style_create(&settings->style);
#define STYLE_OPTION(member, name, help)                \
  if (status == MVFIELD_OK && settings->member != NULL) \
    status = mvfield_style_set(settings->style, name, settings->member);
#define SEARCH_OPTION(member, name, help)               \
  if (status == MVFIELD_OK && settings->member != NULL) \
    status = mvfield_options_set(settings->options, name, with_colon(settings->member));
#include "mvfield_options.h"
  return status == MVFIELD_OK ? parse_refs(log, settings) : checked(log, status);
}

#endif  // AVFILTER_MVFIELD_SETTINGS_H
