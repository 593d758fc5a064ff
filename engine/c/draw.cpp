#include "mvfield/draw.hpp"

#include "engine/c/boundary.hpp"
#include "mvfield/draw.h"
#include "mvfield/error.hpp"

using namespace mvfield;
using namespace mvfield::detail;

struct mvfield_style {  // NOLINT(readability-identifier-naming)
  Style style;
};

namespace {

static_assert(MVFIELD_OPTION_NUMBER == static_cast<int>(OptionType::number));
static_assert(MVFIELD_COLOUR_RGB == static_cast<int>(ColourSpace::rgb));

Surface surface_of(const mvfield_surface* surface) {
  const mvfield_surface theirs = read_struct(surface, "surface");
  if (theirs.colour_space < 0 || theirs.colour_space > MVFIELD_COLOUR_RGB) {
    throw InvalidArgument("the surface's colour space is unknown; give an mvfield_colour_space");
  }
  Surface ours{format_of(theirs.format),
               {},
               static_cast<ColourSpace>(theirs.colour_space),
               theirs.full_range != 0};
  for (int i = 0; const auto& [data, stride, step] : theirs.components) {
    ours.components[i++] = {data, stride, step == 0 ? 1 : step};
  }
  return ours;
}

}  // namespace

mvfield_status mvfield_style_option_at(size_t index, const mvfield_option_info** info) {
  return guarded([&] {
    required(info, "info") = nullptr;
    static const OptionInfos infos(draw_options());
    *info = infos.at(index);
  });
}

mvfield_status mvfield_style_create(mvfield_style** style) {
  return create(style, "style", [] { return Style{}; });
}

void mvfield_style_free(mvfield_style* style) { delete style; }

mvfield_status mvfield_style_set(mvfield_style* style, const char* name, const char* value) {
  return guarded([&] {
    set_option(required(style, "style").style, &required(name, "name"), &required(value, "value"));
  });
}

mvfield_status mvfield_draw(const mvfield_draw_input* input, const mvfield_surface* surface,
                            const mvfield_style* style) {
  return guarded([&] {
    const mvfield_draw_input theirs = read_struct(input, "input");
    const DrawInput ours{finished(theirs.field),
                         {theirs.frame.data, theirs.frame.stride},
                         {theirs.reference.data, theirs.reference.stride},
                         theirs.later_reference != 0};
    draw(theirs.field->estimator.format(), ours, surface_of(surface),
         style != nullptr ? style->style : Style{});
  });
}
