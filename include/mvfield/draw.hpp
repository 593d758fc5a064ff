// Draws a field on a picture, in that picture's own format and depth. All is in host memory.
//
//   const mvfield::DrawInput input{field, frame.planes[0], reference.planes[0]};
//   mvfield::draw(format, input, mvfield::Surface::yuv(format, planes));
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "mvfield/compensate.hpp"
#include "mvfield/options.hpp"

namespace mvfield {

enum class Drawing : std::uint8_t {
  none,
  arrows,    ///< The way the content moves, coloured by direction.
  flow,      ///< The Middlebury colour wheel: hue is direction, and saturation is length.
  cost,      ///< A heat map of the cost for each pixel.
  blocks,    ///< The outlines of the blocks, or of the split, coloured by size.
  residual,  ///< The luma minus its prediction, about mid-grey.
};

struct Style {
  Drawing drawing = Drawing::arrows;
  /// Magnifies what is drawn. Without it, arrows and flow follow the logarithm of the length.
  std::optional<double> scale{};
  double min_length = 0.5;          ///< Arrows and flow show a shorter vector as none. In pixels.
  std::optional<double> opacity{};  ///< By default, flow is clear where nothing moves.
  std::optional<int> spacing{};     ///< Pixels between arrows: by the picture's size.
  bool legend = true;               ///< For arrows, flow and cost, if the picture has room.

  friend bool operator==(const Style&, const Style&) = default;
};

/// The option table of a Style. None of its names is in options().
std::span<const Option> draw_options();
/// Throws InvalidArgument.
void set_option(Style& style, std::string_view name, std::string_view value);
/// An option's value as set_option() reads it, or "" if it is automatic.
std::string get_option(const Style& style, std::string_view name);

/// `automatic` is YUV: BT.709 above 576 rows or 1024 columns, and otherwise BT.601.
enum class ColourSpace : std::uint8_t { automatic, bt601, bt709, bt2020, rgb };

/// Where the samples of one colour component lie.
struct Component {
  void* data = nullptr;       ///< The top-left sample.
  std::ptrdiff_t stride = 0;  ///< Bytes from a row to the next. May be negative.
  int step = 1;               ///< Samples from a pixel to the next: 2 for NV12's Cb, 4 for RGBA.
};

/// The pixels to draw on. Alpha is left as it is.
struct Surface {
  /// Chroma::none is grey, and RGB is Chroma::yuv444. Interleaving is told by `components`.
  Format format;
  std::array<Component, 3> components{};  ///< Y, Cb, Cr or R, G, B.
  ColourSpace colour_space = ColourSpace::automatic;
  bool full_range = false;  ///< RGB always is.
  /// How a player turns or mirrors the picture, so that a legend can be upright. A step to the
  /// right is shown as the step (x, y) of the first two, and a step down as that of the last two.
  std::array<int, 4> display{1, 0, 0, 1};

  /// Grey, planar or semi-planar YUV.
  static Surface yuv(const Format& format, const MutablePicture& planes);
  static Surface planar_rgb(Size size, const MutablePicture& red_green_blue, int depth = 8);
  /// `order` has a letter for each sample of a pixel, such as "rgb", "bgra" or "xrgb".
  static Surface packed_rgb(Size size, MutablePlaneView pixels, std::string_view order,
                            int depth = 8);
};

/// A field, and the luma planes that it was found between. `residual` needs the planes. With them,
/// `arrows` leaves out blocks whose vectors are no evidence of motion, as in a clear sky.
struct DrawInput {
  Field field;
  PlaneView frame{};  ///< May be the surface's own luma.
  PlaneView reference{};
  bool later_reference = false;  ///< The content moves along the vectors, and not against them.
};

/// `format` is that of the search. The surface has the same size, and any format.
/// Throws InvalidArgument, before it changes a pixel.
void draw(const Format& format, const DrawInput& input, const Surface& surface,
          const Style& style = {});

}  // namespace mvfield
