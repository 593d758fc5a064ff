// What is drawn, the drawings, and their legends.
#pragma once

#include <vector>

#include "engine/draw/canvas.hpp"
#include "engine/draw/palettes.hpp"
#include "mvfield/draw.hpp"

namespace mvfield::render {

/// The checked arguments of draw().
struct Subject {
  const Format& format;
  const DrawInput& input;
  const Style& style;

  const Settings& settings() const { return input.field.settings(); }
  const Grid& grid() const { return input.field.grid(); }
  int longer_side() const { return std::max(format.size.width, format.size.height); }
  float scale_or(float fallback) const { return float(style.scale.value_or(fallback)); }

  /// The pixels that the field covers.
  Rect extent() const;
  /// The field's blocks, or its split. Where blocks overlap, each keeps only its own middle.
  std::vector<Block> tiles() const;
  /// How the content moves for a vector in pixels, or zero if that is too short to show.
  Point movement(Point vector) const;
  /// The automatic scale, whose top is a motion that crosses the picture in 20 frames.
  LengthScale logarithmic_scale() const;

  /// Calls `function(row)`, where `row(plane, y)` points at luma samples of their own type.
  template <class Function>
  auto with_luma(const Function& function) const {
    return format.depth > 8 ? function(row_of<std::uint16_t>) : function(row_of<std::uint8_t>);
  }
  /// One 8-bit level, as luma is stored.
  int luma_unit() const { return 1 << (format.depth + format.sample_shift() - 8); }

 private:
  template <class Sample>
  static constexpr auto row_of = [](PlaneView plane, int y) {
    return reinterpret_cast<const Sample*>(static_cast<const std::byte*>(plane.data) +
                                           y * plane.stride);
  };
};

/// Whether the pixels bear out a block's vector. Without pixels, it is believed.
bool shows_motion(const Subject& subject, Rect area, Vector vector);

void draw_arrows(const Subject& subject, Canvas& canvas);
void draw_flow(const Subject& subject, Canvas& canvas);
void draw_cost(const Subject& subject, Canvas& canvas);
void draw_blocks(const Subject& subject, Canvas& canvas);
void draw_residual(const Subject& subject, Canvas& canvas);

/// `colour` is that of a movement, and `rim` the length at the wheel's edge.
void draw_wheel(Canvas& canvas, float rim, const std::function<Ink(Point)>& colour);

/// An arrow for so many pixels of motion.
struct KeyEntry {
  float pixels;
  float size;
};
/// `paint` takes an arrow's centre, direction and size.
void draw_arrow_key(Canvas& canvas, std::span<const KeyEntry> lengths,
                    const std::function<void(Point, Point, float)>& paint);
/// For heat(sqrt(cost / top)).
void draw_heat_bar(Canvas& canvas, float top);

/// Throws InvalidArgument if a member is outside its option's range.
void check_style(const Style& style);

}  // namespace mvfield::render
