// The colours and points that drawings are made of.
#pragma once

#include <algorithm>
#include <cmath>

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

}  // namespace mvfield::render
