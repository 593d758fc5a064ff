// The drawings that colour every pixel.
#include "engine/draw/drawings.hpp"
#include "mvfield/analysis.hpp"
#include "search/rules/metrics.hpp"

namespace mvfield::render {
namespace {

// What reaches the end of a scale at Style::scale 1.
constexpr float kFullFlow = 32;  // Pixels.
constexpr float kFullCost = 16;  // 8-bit levels for each pixel.

constexpr float kResidualGain = 4;
constexpr float kMostTint = 0.55F;

void fill(Canvas& canvas, Rect area, Ink ink) {
  canvas.paint(area, [ink](Point) { return ink; });
}

/// Comparable between block sizes, depths and metrics.
float levels_per_pixel(const Subject& subject, std::uint64_t cost, Rect area) {
  const float mean = float(cost) / float(area.width * area.height);
  const int extra_bits = subject.settings().top_8_bits ? 0 : subject.format.depth - 8;
  return (search::traits_of(subject.settings().metric).squares ? std::sqrt(mean) : mean) /
         float(1 << extra_bits);
}

}  // namespace

void draw_flow(const Subject& subject, Canvas& canvas) {
  const auto [width, height] = subject.format.size;
  const LengthScale scale = subject.style.scale
                                ? LengthScale(kFullFlow / subject.scale_or(1), false)
                                : subject.logarithmic_scale();
  // Without hues, only the length is left to show.
  const auto colour = [&](Point movement) {
    const Ink full = canvas.is_grey() ? kBlack : hue_of(movement);
    const float share = scale(length(movement));
    // The wheel's white would wash out a picture that is meant to show through.
    return subject.style.opacity ? mix(kWhite, full, share) : full * (kMostTint * std::sqrt(share));
  };
  std::vector<float> flow(std::size_t{2} * width * height);
  dense_flow(subject.input.field, flow);
  Point last;
  Ink ink = colour(last);
  canvas.paint_rows(subject.extent(), [&, stride = std::size_t(width)](int x, int y, auto inks) {
    for (const float* next = &flow[2 * (y * stride + x)]; Ink& out : inks) {
      const Point vector{next[0], next[1]};
      if (vector != last) ink = colour(subject.movement(last = vector));
      out = ink;
      next += 2;
    }
  });
  if (subject.style.legend) draw_wheel(canvas, scale.top(), colour);
}

void draw_cost(const Subject& subject, Canvas& canvas) {
  const float top = kFullCost / subject.scale_or(1);
  const bool split = !subject.input.field.split().empty();
  for (int index = 0; const Block& tile : subject.tiles()) {
    const Rect scored = split ? tile.area : subject.grid().area(index++);
    // Most blocks are cheap, and the root spreads them out.
    fill(canvas, tile.area,
         heat(std::sqrt(levels_per_pixel(subject, tile.match.cost, scored) / top)));
  }
  if (subject.style.legend) draw_heat_bar(canvas, top);
}

void draw_blocks(const Subject& subject, Canvas& canvas) {
  const auto line = float(std::max(subject.longer_side() / 1600, 1));
  const Size block = subject.grid().block;
  const bool split = !subject.input.field.split().empty();
  for (const Block& tile : subject.tiles()) {
    const Rect area = tile.area;
    const Ink colour =
        colour_of_block(split ? area.width * area.height : block.width * block.height);
    const Ink light = (canvas.is_grey() ? kWhite : colour) * 0.75F;
    const Ink inside = split && !canvas.is_grey() ? colour * 0.16F : Ink{};
    // Light on the top and left and dark on the others, so that a border shows on any footage.
    canvas.paint(area, [=](Point pixel) {
      if (std::min(pixel.x - float(area.x), pixel.y - float(area.y)) < line) return light;
      const bool far =
          std::min(float(area.right()) - pixel.x, float(area.bottom()) - pixel.y) < line;
      return far ? kBlack * 0.35F : inside;
    });
  }
}

void draw_residual(const Subject& subject, Canvas& canvas) {
  Format luma = subject.format;
  luma.chroma = Chroma::none;
  luma.interleaved_chroma = false;
  std::vector<std::uint16_t> samples(std::size_t(luma.size.width) * luma.size.height);
  const std::ptrdiff_t stride = std::ptrdiff_t{luma.size.width} * luma.sample_bytes();
  const DrawInput& input = subject.input;
  compensate(luma, input.field, {{input.reference}}, {{{samples.data(), stride}}});

  const float gain = subject.scale_or(kResidualGain) / float(255 * subject.luma_unit());
  subject.with_luma([&](auto row) {
    canvas.paint_rows(subject.extent(), [&](int x, int y, std::span<Ink> inks) {
      const auto* actual = row(input.frame, y) + x;
      const auto* predicted = row({samples.data(), stride}, y) + x;
      for (Ink& ink : inks) {
        ink = grey(std::clamp(0.5F + gain * float(*actual++ - *predicted++), 0.F, 1.F));
      }
    });
  });
}

}  // namespace mvfield::render
