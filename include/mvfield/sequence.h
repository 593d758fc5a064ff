// Searches a video: push frames in order, and take each frame's fields in the same order.
// The rules of mvfield.h apply, but only one thread at a time may use a sequence.
#ifndef MVFIELD_SEQUENCE_H
#define MVFIELD_SEQUENCE_H

#include "mvfield/mvfield.h"

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(modernize-use-using, readability-identifier-naming)

typedef struct mvfield_sequence mvfield_sequence;

typedef struct mvfield_sequence_options {
  size_t struct_size;
  const int* offsets;  ///< From a frame's number to its references' numbers. None means -1.
  size_t offset_count;
  int second_clip;  ///< Not 0 if the references are those of mvfield_sequence_push_reference().
  int bi;           ///< Not 0 to also refine each frame's first two fields as one prediction.
  int history;      ///< How many frames before its own a result gives, whatever the offsets are.
  int batch;        ///< Pairs in one call to the back end. 0 leaves it to the back end.
  /// Optional. Asked once for each pair, on the thread that calls the sequence. It points `*hints`
  /// at an array, which is copied at once, and returns its length.
  size_t (*hints)(void* context, int64_t frame, int64_t reference, const mvfield_hint** hints);
  void* context;
} mvfield_sequence_options;

/// A frame as it is pushed, and as a result gives it back. Frames may differ in format.
typedef struct mvfield_sequence_frame {
  size_t struct_size;
  const mvfield_format* format;
  const mvfield_picture* picture;
  /// Null has the pixels copied. Otherwise they must stay unchanged until this is called, once
  /// neither the sequence nor a result needs them. It is not called if the push fails.
  void (*release)(void* tag);
  void* tag;        ///< The caller's own.
  int64_t number;   ///< 0 is the one after the last. A higher number leaves a gap.
  int skip_search;  ///< Not 0 if it only serves as a reference. Its result then has null fields.
  /// If not 0, the planes are R, G and B, with this many samples from a pixel to the next. A result
  /// gives such a frame back as grey, with the full-range BT.601 luma that was searched.
  int rgb_step;
} mvfield_sequence_frame;

/// Everything found for one frame. The library owns it, so it too may grow. All that it points to
/// lives until mvfield_result_free(), which may come after the sequence has gone.
typedef struct mvfield_result {
  const mvfield_sequence_frame* frame;
  const mvfield_estimator* estimator;  ///< The one that found the fields, or else the latest.
  /// In the order of the offsets, without those that do not exist or are misfits.
  const mvfield_sequence_frame* const* references;
  const mvfield_field* const* fields;  ///< One for each reference.
  size_t reference_count;
  /// References of another size or depth or, with the option "chroma", another chroma layout.
  const mvfield_sequence_frame* const* misfits;
  size_t misfit_count;
  const mvfield_sequence_frame* const* history;  ///< The nearest first. It ends at a gap.
  size_t history_count;
  const mvfield_field* joint;  ///< With `bi`, if there are two references. Otherwise null.
} mvfield_result;

/// Both kinds of options may be null, and may be freed afterwards. The back end starts with the
/// first frame.
mvfield_status mvfield_sequence_create(const mvfield_options* options,
                                       const mvfield_sequence_options* sequence_options,
                                       mvfield_sequence** sequence);
/// Waits for the work in flight, and drops its results.
void mvfield_sequence_free(mvfield_sequence* sequence);

/// May wait for an earlier batch. Results pile up until they are taken.
mvfield_status mvfield_sequence_push(mvfield_sequence* sequence,
                                     const mvfield_sequence_frame* frame);
/// Gives the next frame's result, or null if that is not finished. It never waits. If a search has
/// failed, this reports it after the results before it, and so does every later push.
mvfield_status mvfield_sequence_take(mvfield_sequence* sequence, const mvfield_result** result);
void mvfield_result_free(const mvfield_result* result);

/// Finishes each frame whose references have all come, without waiting for a full batch. After
/// every push, that gives the least latency.
mvfield_status mvfield_sequence_flush(mvfield_sequence* sequence);
/// Ends the video, and finishes every frame with the references that there are.
mvfield_status mvfield_sequence_finish(mvfield_sequence* sequence);

/// Whether a frame is waiting for more of the second clip.
bool mvfield_sequence_wants_reference(const mvfield_sequence* sequence);
mvfield_status mvfield_sequence_push_reference(mvfield_sequence* sequence,
                                               const mvfield_sequence_frame* frame);
/// Ends the second clip, if that is the shorter one.
mvfield_status mvfield_sequence_finish_references(mvfield_sequence* sequence);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
#ifdef __cplusplus
}
#endif
#endif  // MVFIELD_SEQUENCE_H
