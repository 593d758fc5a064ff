#include "engine/draw/canvas.hpp"

#include "engine/checks.hpp"
#include "mvfield/error.hpp"
#include "search/text.hpp"

namespace mvfield {
namespace render {
namespace {

void check_surface(const Surface& surface) {
  const Format& format = surface.format;
  if (format.depth < 8 || format.depth > 16) {
    detail::reject("the surface has {} bits; it needs 8 to 16", format.depth);
  }
  if (format.chroma > Chroma::yuv411 || surface.colour_space > ColourSpace::rgb) {
    throw InvalidArgument("the surface's chroma or colour space is unknown; use a named value");
  }
  if (surface.colour_space == ColourSpace::rgb && format.chroma != Chroma::yuv444) {
    throw InvalidArgument("an RGB surface has three whole components; give it 4:4:4");
  }
  for (int index = 0; index < (format.chroma == Chroma::none ? 1 : 3); ++index) {
    const auto [data, stride, step] = surface.components[index];
    if (step < 1 || step > 8) {
      detail::reject("a component's step is {}; give 1 to 8 samples", step);
    }
    const int width = index == 0 ? format.size.width : format.chroma_size().width;
    detail::check_plane("surface's", {data, stride}, (width - 1) * step + 1, format.sample_bytes());
  }
}

/// The shares of red, green and blue in luma.
Ink luma_weights(ColourSpace space, Size size) {
  const bool high_definition = size.width > 1024 || size.height > 576;
  if (space == ColourSpace::bt2020) return {0.2627F, 0.6780F, 0.0593F, 0};
  if (space == ColourSpace::bt709 || (space == ColourSpace::automatic && high_definition)) {
    return {0.2126F, 0.7152F, 0.0722F, 0};
  }
  return {0.299F, 0.587F, 0.114F, 0};
}

std::array<Ink, 3> weights_of(const Surface& surface) {
  constexpr Ink kRed{1, 0, 0, 0}, kGreen{0, 1, 0, 0}, kBlue{0, 0, 1, 0}, kOffset{0, 0, 0, 1};
  const auto peak = float((1 << surface.format.depth) - 1);
  if (surface.colour_space == ColourSpace::rgb) return {kRed * peak, kGreen * peak, kBlue * peak};
  const auto unit = float(1 << (surface.format.depth - 8));
  const Ink luma = luma_weights(surface.colour_space, surface.format.size);
  const auto difference = [&](Ink primary, float share) {
    const float swing = surface.full_range ? peak : 224 * unit;
    return (primary + luma * -1) * (swing / (2 - 2 * share)) + kOffset * (128 * unit);
  };
  return {surface.full_range ? luma * peak : luma * (219 * unit) + kOffset * (16 * unit),
          difference(kBlue, luma.blue), difference(kRed, luma.red)};
}

template <class Sample>
void blend(Sample* samples, std::ptrdiff_t step, std::span<const Ink> inks, Ink weights,
           float opacity, const Format& format) {
  const int shift = format.sample_shift();
  const int peak = (1 << format.depth) - 1;
  for (std::ptrdiff_t x = 0; x < std::ssize(inks); ++x) {
    const Ink ink = inks[x];
    const float level = ink.red * weights.red + ink.green * weights.green +
                        ink.blue * weights.blue + ink.alpha * weights.alpha;
    const auto old = float(samples[x * step] >> shift);
    // In halves, to round by a shift: std::lround is a call into libm.
    const int halves = static_cast<int>(2 * (old + opacity * (level - old * ink.alpha)));
    const auto blended = static_cast<Sample>(std::clamp((halves + 1) >> 1, 0, peak) << shift);
    samples[x * step] = ink.alpha == 0 ? samples[x * step] : blended;
  }
}

}  // namespace

Canvas::Canvas(const Surface& surface) : surface_(surface) {
  check_surface(surface);
  weights_ = weights_of(surface);
}

void Canvas::lay(int component, int x, int y, std::span<const Ink> inks) const {
  const auto [data, stride, step] = surface_.components[component];
  void* row = static_cast<std::byte*>(data) + y * stride;
  const auto run = [&](auto* samples) {
    blend(samples + std::ptrdiff_t{x} * step, step, inks, weights_[component], opacity_,
          surface_.format);
  };
  if (surface_.format.depth > 8) return run(static_cast<std::uint16_t*>(row));
  run(static_cast<std::uint8_t*>(row));
}

/// A chroma sample takes the mean ink of its pixels, of which it has fewer at an odd edge.
void Canvas::lay_chroma(Rect band) {
  const int shift_x = surface_.format.chroma_shift_x(), shift_y = surface_.format.chroma_shift_y();
  const int first = band.x >> shift_x, y = band.y >> shift_y;
  const int rows = std::min(1 << shift_y, size().height - (y << shift_y));
  for (int x = first; Ink& sum : sums_) {
    sum = sum * (1 / float(rows * std::min(1 << shift_x, size().width - (x++ << shift_x))));
  }
  lay(1, first, y, sums_);
  lay(2, first, y, sums_);
}

/// The rows of a band share their chroma.
void Canvas::paint_band(Rect band, const RowShader& shader) {
  const int shift = surface_.format.chroma_shift_x(), first = band.x >> shift;
  sums_.assign(((band.right() - 1) >> shift) - first + 1, Ink{});
  for (int y = band.y; y < band.bottom(); ++y) {
    row_.assign(band.width, Ink{});
    shader(band.x, y, row_);
    lay(0, band.x, y, row_);
    for (int x = band.x; x < band.right(); ++x) {
      Ink& sum = sums_[(x >> shift) - first];
      sum = sum + row_[x - band.x];
    }
  }
  if (!is_grey()) lay_chroma(band);
}

void Canvas::paint_rows(Rect area, const RowShader& shader, const Extent& extent) {
  const int shift = surface_.format.chroma_shift_y();
  const int bottom = std::min(area.bottom(), size().height);
  for (int y = std::max(area.y, 0), rows = 0; y < bottom; y += rows) {
    rows = std::min(((y >> shift) + 1) << shift, bottom) - y;
    auto [left, right] =
        extent ? extent({area.x, y, area.width, rows}) : std::pair(area.x, area.right());
    left = std::max({left, area.x, 0});
    right = std::min({right, area.right(), size().width});
    if (left < right) paint_band({left, y, right - left, rows}, shader);
  }
}

Rect around(Point centre, Point reach) {
  const int left = int(std::floor(centre.x - reach.x)), top = int(std::floor(centre.y - reach.y));
  return {left, top, int(std::ceil(centre.x + reach.x)) - left,
          int(std::ceil(centre.y + reach.y)) - top};
}

}  // namespace render

namespace {

Component component_at(MutablePlaneView plane, std::size_t sample, int depth, int step) {
  if (plane.data == nullptr) return {};
  return {static_cast<std::byte*>(plane.data) + sample * (depth > 8 ? 2 : 1), plane.stride, step};
}

}  // namespace

Surface Surface::yuv(const Format& format, const MutablePicture& planes) {
  Surface surface{format};
  for (std::size_t index = 0; index < 3; ++index) {
    surface.components[index] = index > 0 && format.interleaved_chroma
                                    ? component_at(planes[1], index - 1, format.depth, 2)
                                    : component_at(planes[index], 0, format.depth, 1);
  }
  return surface;
}

Surface Surface::planar_rgb(Size size, const MutablePicture& red_green_blue, int depth) {
  Surface surface = yuv({size, depth, Chroma::yuv444}, red_green_blue);
  surface.colour_space = ColourSpace::rgb;
  surface.full_range = true;
  return surface;
}

Surface Surface::packed_rgb(Size size, MutablePlaneView pixels, std::string_view order, int depth) {
  Surface surface = planar_rgb(size, {}, depth);
  for (std::size_t index = 0; const char letter : {'r', 'g', 'b'}) {
    if (std::ranges::count(order, letter) != 1 || order.size() > 4) {
      detail::reject("'{}' is no order of RGB; give one such as bgra", order);
    }
    surface.components[index++] =
        component_at(pixels, order.find(letter), depth, static_cast<int>(order.size()));
  }
  return surface;
}

}  // namespace mvfield
