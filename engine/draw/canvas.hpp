// Lays ink on a surface. Nothing else in the renderer knows a pixel format.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "mvfield/draw.hpp"

namespace mvfield::render {

/// A colour from 0 to 1, already multiplied by its alpha, so that inks average and stack linearly.
struct Ink {
  float red = 0;
  float green = 0;
  float blue = 0;
  float alpha = 0;

  friend constexpr Ink operator*(Ink ink, float share) {
    return {ink.red * share, ink.green * share, ink.blue * share, ink.alpha * share};
  }
  friend constexpr Ink operator+(Ink a, Ink b) {
    return {a.red + b.red, a.green + b.green, a.blue + b.blue, a.alpha + b.alpha};
  }
};

constexpr Ink grey(float level) { return {level, level, level, 1}; }
inline constexpr Ink kBlack = grey(0);
inline constexpr Ink kWhite = grey(1);

constexpr Ink mix(Ink from, Ink to, float share) { return from * (1 - share) + to * share; }
constexpr Ink over(Ink top, Ink bottom) { return top + bottom * (1 - top.alpha); }

/// In pixels, with y downwards. The centre of the top-left pixel is (0.5, 0.5).
struct Point {
  float x = 0;
  float y = 0;

  friend constexpr bool operator==(Point, Point) = default;
  friend constexpr Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
  friend constexpr Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
  friend constexpr Point operator*(Point p, float factor) { return {p.x * factor, p.y * factor}; }
};

constexpr float dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
constexpr float cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }
inline float length(Point p) { return std::sqrt(dot(p, p)); }

/// The share of a pixel that a shape covers, when the pixel's centre is this far outside it.
constexpr float coverage(float distance) { return std::min(std::max(0.5F - distance, 0.F), 1.F); }

class Canvas {
 public:
  /// Fills in the inks of row y from column x on. They start clear.
  using RowShader = std::function<void(int x, int y, std::span<Ink> inks)>;

  /// The columns, from the first up to the second, outside which the rows of a band are clear.
  using Extent = std::function<std::pair<int, int>(Rect band)>;

  /// Throws InvalidArgument if the surface is malformed.
  explicit Canvas(const Surface& surface);

  Size size() const { return surface_.format.size; }
  bool is_grey() const { return surface_.format.chroma == Chroma::none; }
  const std::array<int, 4>& display() const { return surface_.display; }
  void set_opacity(float opacity) { opacity_ = opacity; }

  /// Paints the part of `area` that is on the surface. A row is shaded before it is written, and a
  /// sample under clear ink keeps its value.
  void paint_rows(Rect area, const RowShader& shader, const Extent& extent = {});

  /// Paints each pixel with `shader(its centre)`.
  template <class Shader>
  void paint(Rect area, const Shader& shader, const Extent& extent = {}) {
    paint_rows(
        area,
        [&](int x, int y, std::span<Ink> inks) {
          for (Ink& ink : inks) ink = shader(Point{float(x++) + 0.5F, float(y) + 0.5F});
        },
        extent);
  }

 private:
  void lay(int component, int x, int y, std::span<const Ink> inks) const;
  void lay_chroma(Rect band);
  void paint_band(Rect band, const RowShader& shader);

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
