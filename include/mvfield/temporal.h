// The motion-compensated temporal filter: push frames in order, and take them back filtered.
// The rules of mvfield.h apply, but only one thread at a time may use a filter.
#ifndef MVFIELD_TEMPORAL_H
#define MVFIELD_TEMPORAL_H

#include "mvfield/sequence.h"

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(modernize-use-using, readability-identifier-naming)

typedef struct mvfield_temporal mvfield_temporal;

typedef struct mvfield_denoise_options {
  size_t struct_size;
  double sigma;  ///< The noise's standard deviation in 8-bit levels, up to 50. 0 measures it.
  int radius;    ///< How many frames each way are blended, up to 8. 0 means 3.
} mvfield_denoise_options;

typedef struct mvfield_prefilter_options {
  size_t struct_size;
  double crf;  ///< That of x264 or x265, up to 51.
  int period;  ///< The frames from one P frame to the next, which are filtered. 0 means 4.
} mvfield_prefilter_options;

/// The library owns it, so it may grow. It lives until mvfield_filtered_free(), which may come
/// after the filter has gone.
typedef struct mvfield_filtered {
  /// It has the format, kind of memory, tag and number that were pushed.
  const mvfield_sequence_frame* frame;
  double sigma[3];  ///< To denoise: the noise of Y, Cb and Cr, in 8-bit levels.
  int neighbours;   ///< How many frames were blended in.
  int scene_cut;    ///< Not 0 for the first frame of a new shot or format.
} mvfield_filtered;

/// Of `options`, only those that say where to run count. They may be null, and so may those of a
/// denoiser. The back end starts with the first frame.
mvfield_status mvfield_denoiser_create(const mvfield_options* options,
                                       const mvfield_denoise_options* denoise_options,
                                       mvfield_temporal** filter);
mvfield_status mvfield_prefilter_create(const mvfield_options* options,
                                        const mvfield_prefilter_options* prefilter_options,
                                        mvfield_temporal** filter);
void mvfield_temporal_free(mvfield_temporal* filter);

/// Takes YUV or grey, as mvfield_sequence_push() does. A frame with `skip_search` is left as it is.
/// There are no strengths, or one for each 16x16 block: 64 is normal, and 0 leaves the block alone.
mvfield_status mvfield_temporal_push(mvfield_temporal* filter, const mvfield_sequence_frame* frame,
                                     const uint8_t* strengths, size_t strength_count);
/// Blends the next frame, or gives null if its searches are not finished.
mvfield_status mvfield_temporal_take(mvfield_temporal* filter, const mvfield_filtered** filtered);
void mvfield_filtered_free(const mvfield_filtered* filtered);

/// These two are as for a sequence.
mvfield_status mvfield_temporal_flush(mvfield_temporal* filter);
mvfield_status mvfield_temporal_finish(mvfield_temporal* filter);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
#ifdef __cplusplus
}
#endif
#endif  // MVFIELD_TEMPORAL_H
