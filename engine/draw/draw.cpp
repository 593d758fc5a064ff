#include "mvfield/draw.hpp"

#include "engine/checks.hpp"
#include "engine/draw/drawings.hpp"
#include "mvfield/error.hpp"
#include "search/text.hpp"

namespace mvfield {
namespace render {
namespace {

/// A block without the halves of the overlaps that are nearer to its neighbours.
Rect middle_of(const Grid& grid, int index) {
  const int column = index % grid.columns, row = index / grid.columns;
  const Rect area = grid.area(index);
  const Size inset{(grid.block.width - grid.step.width) / 2,
                   (grid.block.height - grid.step.height) / 2};
  const int left = column == 0 ? area.x : area.x + inset.width;
  const int top = row == 0 ? area.y : area.y + inset.height;
  const int right =
      column == grid.columns - 1 ? area.right() : area.x + inset.width + grid.step.width;
  const int bottom =
      row == grid.rows - 1 ? area.bottom() : area.y + inset.height + grid.step.height;
  return {left, top, right - left, bottom - top};
}

void check_input(const Format& format, const DrawInput& input, Drawing drawing) {
  detail::check_field(input.field, format.size);
  if (input.frame.data == nullptr && input.reference.data == nullptr) {
    if (drawing != Drawing::residual) return;
    throw InvalidArgument("a residual needs pixels; give the luma of the frame and its reference");
  }
  detail::check_plane("frame's", input.frame, format.size.width, format.sample_bytes());
  detail::check_plane("reference's", input.reference, format.size.width, format.sample_bytes());
}

float opacity_of(const Style& style) {
  if (style.opacity) return float(*style.opacity);
  return style.drawing == Drawing::cost ? 0.7F : 1;
}

}  // namespace

Rect Subject::extent() const {
  const Rect first = grid().area(0), last = grid().area(grid().count() - 1);
  return {first.x, first.y, last.right() - first.x, last.bottom() - first.y};
}

std::vector<Block> Subject::tiles() const {
  const std::span<const Block> split = input.field.split();
  std::vector<Block> tiles(split.begin(), split.end());
  if (!tiles.empty()) return tiles;
  tiles.reserve(grid().count());
  for (int index = 0; const Match& match : input.field.matches()) {
    tiles.push_back({middle_of(grid(), index++), match});
  }
  return tiles;
}

Point Subject::movement(Point vector) const {
  if (length(vector) < style.min_length) return {};
  return input.later_reference ? vector : Point{} - vector;
}

LengthScale Subject::logarithmic_scale() const {
  return {float(std::max(longer_side() / 20, 8)), true};
}

}  // namespace render

void draw(const Format& format, const DrawInput& input, const Surface& surface,
          const Style& style) {
  using namespace render;
  check_style(style);
  if (format.depth < 8 || format.depth > 16) {
    detail::reject("the format has {} bits; it needs 8 to 16", format.depth);
  }
  check_input(format, input, style.drawing);
  detail::check_field(input.field, surface.format.size);
  Canvas canvas(surface);
  if (opacity_of(style) == 0) return;
  canvas.set_opacity(opacity_of(style));
  const Subject subject{format, input, style};
  switch (style.drawing) {
    case Drawing::none: return;
    case Drawing::arrows: return draw_arrows(subject, canvas);
    case Drawing::flow: return draw_flow(subject, canvas);
    case Drawing::cost: return draw_cost(subject, canvas);
    case Drawing::blocks: return draw_blocks(subject, canvas);
    case Drawing::residual: return draw_residual(subject, canvas);
  }
}

}  // namespace mvfield
