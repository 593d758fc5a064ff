#include "engine/draw/drawings.hpp"

#include "engine/option_table.hpp"

namespace mvfield {
namespace {

struct StyleValues : Style {
  template <class>
  static constexpr auto group_of = OptionGroup::drawing;
};

using StyleTable = detail::OptionTable<StyleValues>;

StyleTable make_style_table() {
  using enum Drawing;
  using detail::NumberCodec;
  StyleTable table;
  table.add("draw", &Style::drawing,
            detail::ChoiceCodec<Drawing>{{{"arrows", arrows},
                                          {"flow", flow},
                                          {"cost", cost},
                                          {"blocks", blocks},
                                          {"residual", residual},
                                          {"none", none}}},
            "arrows", "What to draw");
  table.add("scale", &Style::scale, NumberCodec{0.01, 100}, "automatic",
            "Magnify the drawing; 1 gives arrows their true length");
  table.add("min-length", &Style::min_length, NumberCodec{0, kMaxRange}, "0.5",
            "The shortest motion that arrows and flow show, in pixels");
  table.add("opacity", &Style::opacity, NumberCodec{0, 1},
            "1; 0.7 for cost; for flow, by the motion", "How much the drawing hides the picture");
  table.add("spacing", &Style::spacing, detail::IntegerCodec{kMinBlockSide, 1024},
            "about 40 to a row", "Pixels between arrows, rounded to whole blocks");
  table.add("legend", &Style::legend, detail::FlagCodec{}, "on",
            "Show the key to arrows, flow and cost");
  return table;
}

const StyleTable& style_table() {
  static const StyleTable table = make_style_table();
  return table;
}

}  // namespace

std::span<const Option> draw_options() { return style_table().options(); }

void set_option(Style& style, std::string_view name, std::string_view value) {
  StyleValues values{style};
  style_table().set(values, name, value);
  style = static_cast<const Style&>(values);
}

std::string get_option(const Style& style, std::string_view name) {
  return style_table().get({style}, name);
}

/// The ranges are stated once, in the table, so each value goes through it.
void render::check_style(const Style& style) {
  Style copy;
  for (const Option& option : draw_options()) {
    const std::string value = get_option(style, option.name);
    if (!value.empty() || option.type == OptionType::choice) set_option(copy, option.name, value);
  }
}

}  // namespace mvfield
