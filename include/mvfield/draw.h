// Draws a field on a picture, in that picture's own format and depth. All is in host memory.
// The rules of mvfield.h apply.
#ifndef MVFIELD_DRAW_H
#define MVFIELD_DRAW_H

#include "mvfield/mvfield.h"

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(modernize-use-using, readability-identifier-naming)

/// What to draw, and how: the options "draw", "scale", "opacity" and the rest.
typedef struct mvfield_style mvfield_style;

/// Walks the table of a style's options from index 0. After the last, `*info` is null.
mvfield_status mvfield_style_option_at(size_t index, const mvfield_option_info** info);

mvfield_status mvfield_style_create(mvfield_style** style);
void mvfield_style_free(mvfield_style* style);
mvfield_status mvfield_style_set(mvfield_style* style, const char* name, const char* value);

enum mvfield_colour_space {
  MVFIELD_COLOUR_AUTOMATIC = 0,  ///< BT.709 above 576 rows or 1024 columns, and otherwise BT.601.
  MVFIELD_COLOUR_BT601 = 1,
  MVFIELD_COLOUR_BT709 = 2,
  MVFIELD_COLOUR_BT2020 = 3,
  MVFIELD_COLOUR_RGB = 4,  ///< Needs MVFIELD_CHROMA_444.
};

/// Where the samples of one colour component lie.
typedef struct mvfield_component {
  void* data;        ///< The top-left sample.
  ptrdiff_t stride;  ///< Bytes from a row to the next. May be negative.
  int step;          ///< Samples from a pixel to the next: 2 for NV12's Cb, 4 for RGBA. 0 means 1.
} mvfield_component;

/// The pixels to draw on. They have the size of the search, and any format. Alpha is left as it is.
typedef struct mvfield_surface {
  size_t struct_size;
  const mvfield_format* format;     ///< Interleaving is told by `components`.
  mvfield_component components[3];  ///< Y, Cb, Cr or R, G, B. Grey has only the first.
  int colour_space;                 ///< An mvfield_colour_space.
  int full_range;                   ///< Not 0 if YUV spans all levels. RGB always does.
} mvfield_surface;

/// A field, and the luma planes that it was found between. "residual" needs the planes. With them,
/// "arrows" leaves out blocks that are flat or unchanged, whose vectors say nothing of motion.
typedef struct mvfield_draw_input {
  size_t struct_size;
  const mvfield_field* field;
  mvfield_plane frame;  ///< May be the surface's own luma.
  mvfield_plane reference;
  int later_reference;  ///< Not 0 if the content moves along the vectors, and not against them.
} mvfield_draw_input;

/// `style` may be null, for arrows.
mvfield_status mvfield_draw(const mvfield_draw_input* input, const mvfield_surface* surface,
                            const mvfield_style* style);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
#ifdef __cplusplus
}
#endif
#endif  // MVFIELD_DRAW_H
