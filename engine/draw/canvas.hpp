// Lays ink on a surface. Nothing else in the renderer knows a pixel format.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/draw/ink.hpp"
#include "mvfield/draw.hpp"

namespace mvfield::render {

class Canvas {
 public:
  /// Fills in the inks of row y from column x on. They start clear.
  using RowShader = std::function<void(int x, int y, std::span<Ink> inks)>;

  /// Throws InvalidArgument if the surface is malformed.
  explicit Canvas(const Surface& surface);

  Size size() const { return surface_.format.size; }
  bool is_grey() const { return surface_.format.chroma == Chroma::none; }
  void set_opacity(float opacity) { opacity_ = opacity; }

  /// Paints the part of `area` that is on the surface. A row is shaded before it is written, and a
  /// sample under clear ink keeps its value.
  void paint_rows(Rect area, const RowShader& shader);

  /// Paints each pixel with `shader(its centre)`.
  template <class Shader>
  void paint(Rect area, const Shader& shader) {
    paint_rows(area, [&](int x, int y, std::span<Ink> inks) {
      for (Ink& ink : inks) ink = shader(Point{float(x++) + 0.5F, float(y) + 0.5F});
    });
  }

 private:
  void lay(int component, int x, int y, std::span<const Ink> inks) const;
  void lay_chroma(Rect band);

  Surface surface_;
  /// A component's level is the dot product of an ink with these.
  std::array<Ink, 3> weights_;
  float opacity_ = 1;
  std::vector<Ink> row_;
  std::vector<Ink> sums_;  ///< For each chroma sample of a band of rows.
};

/// The pixels within `reach` of a point, each way.
Rect around(Point centre, Point reach);

inline Point centre_of(Rect area) {
  return {float(area.x) + float(area.width) / 2, float(area.y) + float(area.height) / 2};
}

}  // namespace mvfield::render
