// The C interface, for C99 and later.
//
// Errors    A function that can fail returns a status, and mvfield_last_error() says why. A handle
//           that it was to create is then null. No exception leaves the library.
// Handles   Each has a function *_free(), which accepts null. They may be freed in any order. Any
//           thread may use one at any time, except that options are set by one thread at a time.
// Structs   One that starts with `struct_size` may grow in a later release. Set that member to the
//           struct's size and zero the rest, which a designated initialiser does:
//               mvfield_format format = {.struct_size = sizeof format, .width = w, .height = h};
//           The other structs never change.
#ifndef MVFIELD_MVFIELD_H
#define MVFIELD_MVFIELD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "mvfield/version.h"

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(modernize-use-using, readability-identifier-naming)

typedef struct mvfield_options mvfield_options;
typedef struct mvfield_estimator mvfield_estimator;
typedef struct mvfield_frame mvfield_frame;
typedef struct mvfield_field mvfield_field;
typedef struct mvfield_buffer mvfield_buffer;
typedef struct mvfield_analyser mvfield_analyser;
typedef struct mvfield_auditor mvfield_auditor;

// ---- Status

typedef enum mvfield_status {
  MVFIELD_OK = 0,
  MVFIELD_INVALID_ARGUMENT = 1,  ///< A wrong value, or a call out of order. Nothing has changed.
  MVFIELD_OUT_OF_MEMORY = 2,     ///< On the host. The call may be repeated.
  MVFIELD_BACKEND_ERROR = 3,     ///< A back end is absent, or its device is full or has failed.
  MVFIELD_INTERNAL_ERROR = 4,
} mvfield_status;

/// The cause of this thread's latest failure, in one line. Its next failure replaces the text.
const char* mvfield_last_error(void);

const char* mvfield_version(void);

/// The library owns these, so they may grow.
typedef struct mvfield_device {
  const char* backend;  ///< The value for the option "backend",
  int index;            ///< and that for "device".
  bool available;
  const char* name;
  const char* instructions;
  const char* problem;  ///< Why it is not available.
} mvfield_device;

/// Walks every device of every back end from index 0, as the first call found them. A back end
/// without one has an entry that says why. After the last, `*device` is null.
mvfield_status mvfield_device_at(size_t index, const mvfield_device** device);

// ---- Values

/// In quarter pixels. The block at (x, y) of a frame is predicted from
/// (x + vector.x / 4, y + vector.y / 4) of its reference.
typedef struct mvfield_vector {
  int16_t x, y;
} mvfield_vector;

typedef struct mvfield_rect {
  int x, y, width, height;
} mvfield_rect;

/// The cost of a rank that no candidate filled.
#define MVFIELD_NO_COST UINT64_MAX

typedef struct mvfield_match {
  mvfield_vector vector;
  mvfield_vector predictor;  ///< The vector's bits are counted from here.
  uint64_t distortion;
  uint64_t cost;  ///< distortion + lambda * bits
} mvfield_match;

/// A predicted luma sample p becomes ((p * scale + 32) >> 6) + offset.
typedef struct mvfield_weight {
  int scale, offset;
} mvfield_weight;

/// Blocks in raster order. The first lies at (first_column * step_x, first_row * step_y), and those
/// at the picture's right and bottom edges are smaller.
typedef struct mvfield_grid {
  int block_width, block_height;
  int step_x, step_y;  ///< Less than a block when blocks overlap.
  int first_column, first_row;
  int columns, rows;
  int picture_width, picture_height;
} mvfield_grid;

// ---- Options

enum mvfield_option_type {
  MVFIELD_OPTION_FLAG = 0,
  MVFIELD_OPTION_INTEGER = 1,
  MVFIELD_OPTION_CHOICE = 2,
  MVFIELD_OPTION_SIZE = 3,
  MVFIELD_OPTION_INTERVAL = 4,
  MVFIELD_OPTION_NUMBER = 5,
};

/// The library owns these, so they too may grow.
typedef struct mvfield_option_info {
  const char* name;      ///< As on me-cli's command line, without the dashes.
  int type;              ///< An mvfield_option_type.
  bool changes_fields;   ///< False for those that say where to compute, or how to draw.
  const char* values;    ///< What it accepts, such as "0..2048" or "sad|ssd|satd".
  const char* fallback;  ///< What applies when it is not given.
  const char* help;
} mvfield_option_info;

/// Walks the option table from index 0. After the last option, `*info` is null.
mvfield_status mvfield_option_at(size_t index, const mvfield_option_info** info);

mvfield_status mvfield_options_create(mvfield_options** options);
void mvfield_options_free(mvfield_options* options);
/// A flag takes "1", "0", "true" or "false".
mvfield_status mvfield_options_set(mvfield_options* options, const char* name, const char* value);
/// A cudaStream_t or hipStream_t, for a named GPU back end. Work starts after what is queued on it,
/// and what is queued after mvfield_submit() starts after the work.
mvfield_status mvfield_options_set_stream(mvfield_options* options, void* stream);
/// Skips the download of fields. Read mvfield_layer::device_matches instead.
mvfield_status mvfield_options_set_fields_on_device(mvfield_options* options, bool on_device);
/// Lets the back end "auto" weigh a GPU's start-up time. 0 means an endless stream.
mvfield_status mvfield_options_set_expected_pairs(mvfield_options* options, int64_t pairs);

enum mvfield_log_level {
  MVFIELD_LOG_INFO = 0,    ///< Which back end was picked, and why.
  MVFIELD_LOG_WARNING = 1  ///< A setting misses the tuned kernels, or a GPU failed.
};

/// Any thread may make the call, and `line` lasts only until it returns.
typedef void (*mvfield_log)(void* context, int level, const char* line);
/// Where the library reports what it decides for itself. It never prints. Null turns it off.
mvfield_status mvfield_options_set_log(mvfield_options* options, mvfield_log log, void* context);

// ---- Pictures

enum mvfield_chroma {
  MVFIELD_CHROMA_NONE = 0,
  MVFIELD_CHROMA_420 = 1,
  MVFIELD_CHROMA_422 = 2,
  MVFIELD_CHROMA_444 = 3,
  MVFIELD_CHROMA_411 = 4,
};

typedef struct mvfield_format {
  size_t struct_size;
  int width, height;
  int depth;               ///< 8 to 16; 0 means 8. Above 8, a sample is a native-endian uint16_t.
  int chroma;              ///< An mvfield_chroma.
  int interleaved_chroma;  ///< Not 0 if plane 1 holds Cb, Cr pairs, as in NV12 and P010.
  int high_aligned;        ///< Not 0 if samples fill the top bits of their 16, as in P010.
} mvfield_format;

enum mvfield_memory {
  MVFIELD_MEMORY_HOST = 0,
  MVFIELD_MEMORY_PINNED = 1,
  MVFIELD_MEMORY_DEVICE = 2,
};

typedef struct mvfield_plane {
  const void* data;  ///< The top-left sample.
  ptrdiff_t stride;  ///< Bytes from a row to the next. May be negative.
} mvfield_plane;

typedef struct mvfield_mutable_plane {
  void* data;
  ptrdiff_t stride;
} mvfield_mutable_plane;

/// Planes need no padding, and nothing outside their rows is read.
typedef struct mvfield_picture {
  size_t struct_size;
  int memory;               ///< An mvfield_memory.
  mvfield_plane planes[3];  ///< Y, Cb, Cr. A search needs chroma only with the option "chroma".
  mvfield_plane mask;       ///< Optional bytes. A luma sample whose byte is not 0 is ignored.
} mvfield_picture;

// ---- Estimators and frames

/// `options` may be null, and may be freed afterwards.
mvfield_status mvfield_estimator_create(const mvfield_format* format,
                                        const mvfield_options* options,
                                        mvfield_estimator** estimator);
void mvfield_estimator_free(mvfield_estimator* estimator);

/// The strings live as long as the estimator.
typedef struct mvfield_estimator_info {
  size_t struct_size;
  const char* backend;       ///< The one that runs: "reference", "cpu", "cuda" or "hip".
  const char* device;        ///< The processor's name.
  const char* instructions;  ///< Such as "avx2" or "sm_90".
  int threads;
  int batch_size;  ///< How many pairs in one call keep the back end busy.
  /// "", or a line to show: a GPU that "auto" picked has failed, and the CPU has taken over.
  const char* warning;
} mvfield_estimator_info;

mvfield_status mvfield_estimator_describe(const mvfield_estimator* estimator,
                                          mvfield_estimator_info* info);
/// An option's value, with the preset's choices filled in; "" if it has none. 64 bytes are enough.
mvfield_status mvfield_estimator_option(const mvfield_estimator* estimator, const char* name,
                                        char* value, size_t capacity);
/// The blocks that a search of `region` returns. Null means the whole picture.
mvfield_status mvfield_estimator_grid(const mvfield_estimator* estimator,
                                      const mvfield_rect* region, mvfield_grid* grid);

/// Makes a picture ready to be searched, or searched in, any number of times. The pixels are not
/// copied: they must stay unchanged until the frame is freed and its searches are waited for.
/// Every estimator of the same format takes the frame.
mvfield_status mvfield_prepare(const mvfield_estimator* estimator, const mvfield_picture* picture,
                               mvfield_frame** frame);
void mvfield_frame_free(mvfield_frame* frame);

/// Starts a frame whose rows are still being written. None is read until it is declared ready.
mvfield_status mvfield_prepare_by_rows(const mvfield_estimator* estimator,
                                       const mvfield_picture* picture, mvfield_frame** frame);
/// Declares the first `rows` luma rows, and their chroma, final. One thread at a time for a frame.
mvfield_status mvfield_rows_ready(const mvfield_estimator* estimator, mvfield_frame* frame,
                                  int rows);
/// How many rows of both frames a search of `region` may read. With fewer ready, it fails.
mvfield_status mvfield_rows_needed(const mvfield_estimator* estimator, const mvfield_rect* region,
                                   int* rows);

// ---- Searches

/// A seed for every block whose centre lies in `area`. The search goes on from the best seed.
typedef struct mvfield_hint {
  mvfield_rect area;
  mvfield_vector vector;
} mvfield_hint;

/// A finished field whose vectors are hints, scaled by distance / field_distance. The distances
/// count frames from a frame to its reference: that of the new search, and that of `field`.
typedef struct mvfield_seeds {
  const mvfield_field* field;
  int distance, field_distance;
} mvfield_seeds;

/// One search. Only the frames are needed. The arrays are read before the call returns.
typedef struct mvfield_pair {
  size_t struct_size;
  const mvfield_frame* frame;
  const mvfield_frame* reference;
  mvfield_rect region;  ///< Searches only the blocks that this touches. All 0 means every block.
  const mvfield_hint* hints;
  size_t hint_count;
  const mvfield_vector* predictors;  ///< None, or one for each block of the region's grid.
  size_t predictor_count;
  const uint16_t* lambdas;  ///< Likewise.
  size_t lambda_count;
  const mvfield_seeds* seeds;
  size_t seeds_count;
  /// Takes the place of lambda * bits. Entry n is what a component costs that is n quarter pixels
  /// from the predictor's, in the metric's units. The last entry serves for all that are further.
  const uint16_t* vector_costs;
  size_t vector_cost_count;
  const mvfield_weight* weight;  ///< Null, or the caller's own, in place of the option "fades".
} mvfield_pair;

/// Searches `count` pairs, and gives a field for each.
mvfield_status mvfield_estimate(const mvfield_estimator* estimator, const mvfield_pair* pairs,
                                size_t count, mvfield_field** fields);
/// The same in the background. A field may be read after mvfield_wait().
mvfield_status mvfield_submit(const mvfield_estimator* estimator, const mvfield_pair* pairs,
                              size_t count, mvfield_field** fields);
/// Returns when this field, and those submitted with it, are complete; or says why they are not.
mvfield_status mvfield_wait(const mvfield_field* field);
/// Freeing the last field of a submission waits for its work.
void mvfield_field_free(mvfield_field* field);

/// Two finished searches of the same frame and region.
typedef struct mvfield_joint {
  size_t struct_size;
  const mvfield_frame* frame;
  const mvfield_frame* references[2];
  const mvfield_field* fields[2];
  const uint16_t* lambdas;
  size_t lambda_count;
  const uint16_t* vector_costs;
  size_t vector_cost_count;
} mvfield_joint;

/// Moves each block's two vectors to lower the cost of their averaged prediction.
mvfield_status mvfield_refine_jointly(const mvfield_estimator* estimator,
                                      const mvfield_joint* joint, mvfield_field** field);

/// A block of any size up to 64x64, anywhere in the picture, and a vector to score for it.
typedef struct mvfield_candidate {
  mvfield_rect area;
  mvfield_vector vector;
  mvfield_vector predictor;
} mvfield_candidate;

/// Scores the caller's own candidates with the estimator's metric, filter, edge rule and lambda.
/// `weight` may be null.
mvfield_status mvfield_score(const mvfield_estimator* estimator, const mvfield_frame* frame,
                             const mvfield_frame* reference, const mvfield_weight* weight,
                             const mvfield_candidate* candidates, size_t count,
                             mvfield_match* matches);

/// The other half of bi-predictions, which is averaged with the first.
typedef struct mvfield_second_reference {
  size_t struct_size;
  const mvfield_frame* frame;
  const mvfield_vector* vectors;  ///< One for each candidate or block.
  const mvfield_weight* weight;   ///< May be null.
} mvfield_second_reference;

/// mvfield_score() for bi-predictions. A cost leaves out the bits of the second vector.
mvfield_status mvfield_score_jointly(const mvfield_estimator* estimator, const mvfield_frame* frame,
                                     const mvfield_frame* reference, const mvfield_weight* weight,
                                     const mvfield_second_reference* second,
                                     const mvfield_candidate* candidates, size_t count,
                                     mvfield_match* matches);

/// A block as for mvfield_candidate, and where its prediction goes.
typedef struct mvfield_prediction {
  mvfield_rect area;
  mvfield_vector vector;
  /// The block's first sample in planes of host memory, in the estimator's format. A null plane is
  /// left out. A chroma sample belongs to the block that holds its top-left luma sample.
  mvfield_mutable_plane to[3];
} mvfield_prediction;

/// Predicts the caller's own blocks from a frame in host memory. `weight` and `second` may be null.
mvfield_status mvfield_predict(const mvfield_estimator* estimator, const mvfield_frame* reference,
                               const mvfield_weight* weight, const mvfield_second_reference* second,
                               const mvfield_prediction* blocks, size_t count);

// ---- Fields

typedef struct mvfield_field_info {
  size_t struct_size;
  /// One, or with the option "candidates" one for each rank, best first. With "partitions" ten:
  /// 64x64, 64x32, 32x64, 32x32, 32x16, 16x32, 16x16, 16x8, 8x16, 8x8, less those that are larger
  /// than the option "block". A joint field has two.
  int layer_count;
  int split_count;      ///< The blocks of MVFIELD_SPLIT. 0 without "partitions", or on the device.
  int reference_count;  ///< 2 for a joint field.
  int skipped_hints;    ///< Those that broke the range or the edge rule.
  mvfield_weight weights[2];   ///< For each reference. They come from "fades" or the pair.
  uint64_t candidates_scored;  ///< Unlike the matches, it depends on the back end.
} mvfield_field_info;

mvfield_status mvfield_field_describe(const mvfield_field* field, mvfield_field_info* info);

/// A match for each block of a grid. The arrays live as long as the field.
typedef struct mvfield_layer {
  size_t struct_size;
  mvfield_grid grid;
  const mvfield_match* matches;         ///< Null if fields stay on the device.
  const mvfield_match* device_matches;  ///< In the GPU's memory, or null on a CPU.
} mvfield_layer;

/// If fields stay on the device, this needs no mvfield_wait() before it.
mvfield_status mvfield_field_layer(const mvfield_field* field, int index, mvfield_layer* layer);
/// Writes a layer's vectors alone, 4 bytes for each of its `count` blocks.
mvfield_status mvfield_field_vectors(const mvfield_field* field, int layer, mvfield_vector* vectors,
                                     size_t count);

typedef struct mvfield_block {
  size_t struct_size;
  mvfield_rect area;
  mvfield_match match;
  uint64_t intra_cost;  ///< With the option "intra".
  bool consistent;      ///< With "consistency".
} mvfield_block;

/// In place of a layer: the cheapest split of each tree, with its parts in Z order.
#define MVFIELD_SPLIT (-1)

mvfield_status mvfield_field_block(const mvfield_field* field, int layer, int index,
                                   mvfield_block* block);

/// Writes the picture that a field predicts, in host memory and the estimator's format. A null
/// plane is left out. `second_reference` is null unless the field is a joint one.
mvfield_status mvfield_compensate(const mvfield_field* field, const mvfield_picture* reference,
                                  const mvfield_picture* second_reference,
                                  const mvfield_mutable_plane prediction[3]);

// ---- Memory, for callers that have no GPU runtime of their own

/// `memory` is an mvfield_memory. On a CPU back end every kind is ordinary host memory.
mvfield_status mvfield_buffer_create(const mvfield_estimator* estimator, size_t bytes, int memory,
                                     mvfield_buffer** buffer);
void mvfield_buffer_free(mvfield_buffer* buffer);
/// In device memory, an address that the host must not follow.
void* mvfield_buffer_data(const mvfield_buffer* buffer);
/// The value for mvfield_picture::memory.
int mvfield_buffer_memory(const mvfield_buffer* buffer);
mvfield_status mvfield_buffer_write(mvfield_buffer* buffer, size_t offset, const void* data,
                                    size_t bytes);
mvfield_status mvfield_buffer_read(const mvfield_buffer* buffer, size_t offset, void* data,
                                   size_t bytes);

// ---- Analysis

/// About the picture's centre c, the point p comes from c + zoom * rotate(p - c) + pan.
typedef struct mvfield_motion {
  double pan_x, pan_y;  ///< Pixels.
  double zoom;
  double rotation;  ///< Degrees, clockwise on the screen.
  double inliers;   ///< The share of blocks that follow it.
} mvfield_motion;

/// Follows the largest group of blocks that move as one.
mvfield_status mvfield_global_motion(const mvfield_field* field, mvfield_motion* motion);

/// Writes a vector for each pixel: x then y, in pixels, in raster order. `count` is the number of
/// floats. With overlap, a pixel takes a blend of the blocks around it.
mvfield_status mvfield_dense_flow(const mvfield_field* field, float* flow, size_t count);

/// A field's costs beside the least that an exhaustive search finds, over sampled blocks.
typedef struct mvfield_audit_result {
  size_t struct_size;
  int64_t blocks;
  int64_t optimal;  ///< Blocks for which the exhaustive search found nothing cheaper.
  uint64_t cost, least_cost, worst_excess;
} mvfield_audit_result;

/// An auditor measures how far the fields of a search with these options are from optimal.
mvfield_status mvfield_auditor_create(const mvfield_format* format, const mvfield_options* options,
                                      mvfield_auditor** auditor);
void mvfield_auditor_free(mvfield_auditor* auditor);
/// Searches up to `samples` evenly spread blocks exhaustively, each with its own predictor.
mvfield_status mvfield_audit(const mvfield_auditor* auditor, const mvfield_picture* frame,
                             const mvfield_picture* reference, const mvfield_field* field,
                             int samples, mvfield_audit_result* result);

typedef struct mvfield_frame_stats {
  size_t struct_size;
  bool scene_cut;        ///< The frame is the first of a new shot.
  double novelty;        ///< Near 0 for a frame that the previous one explains, and 1 at a cut.
  double badly_matched;  ///< The share of blocks that the previous frame does not explain.
  mvfield_motion motion;
  mvfield_weight weight;  ///< The change of brightness, for 8-bit samples.
  /// The mean and the 95th percentile of how far the blocks move, in heights of a pixel.
  double mean_motion, motion_95;
} mvfield_frame_stats;

/// Sets `motion`, `mean_motion` and `motion_95` from a field, and zeroes the rest. `pixel_aspect`
/// is a pixel's width over its height.
mvfield_status mvfield_motion_stats(const mvfield_field* field, double pixel_aspect,
                                    mvfield_frame_stats* stats);

/// An analyser runs a search of its own, so it ignores the options that change fields.
mvfield_status mvfield_analyser_create(const mvfield_format* format, const mvfield_options* options,
                                       mvfield_analyser** analyser);
void mvfield_analyser_free(mvfield_analyser* analyser);
/// It is 1 at first. No other thread may be using the analyser.
mvfield_status mvfield_analyser_set_pixel_aspect(mvfield_analyser* analyser, double aspect);
/// The pictures are in host memory.
mvfield_status mvfield_analyse(const mvfield_analyser* analyser, const mvfield_picture* frame,
                               const mvfield_picture* previous, mvfield_frame_stats* stats);
/// mvfield_frame_stats::scene_cut alone, in a fraction of the time.
mvfield_status mvfield_is_cut(const mvfield_analyser* analyser, const mvfield_picture* frame,
                              const mvfield_picture* previous, bool* is_cut);

/// The frames round one that tell a cut from a flash, a fade or noise. Fewer will do.
enum { MVFIELD_FRAMES_BEFORE_CUT = 5, MVFIELD_FRAMES_AFTER_CUT = 4 };
/// The same for one of a run of frames, other than its first: 1 or 0. Unless the run is `complete`,
/// the verdict is -1 if it depends on frames that are yet to come. For most frames it does not.
mvfield_status mvfield_is_cut_among(const mvfield_analyser* analyser,
                                    const mvfield_picture* const* frames, size_t count, int frame,
                                    bool complete, int* verdict);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
#ifdef __cplusplus
}
#endif
#endif  // MVFIELD_MVFIELD_H
