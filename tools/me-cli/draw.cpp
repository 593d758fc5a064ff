#include "tools/me-cli/draw.hpp"

namespace mvfield::cli {
namespace {

/// From the matrix coefficients of H.273.
ColourSpace colour_space_of(int matrix) {
  switch (matrix) {
    case 1: return ColourSpace::bt709;
    case 5:
    case 6: return ColourSpace::bt601;
    case 9:
    case 10: return ColourSpace::bt2020;
    default: return ColourSpace::automatic;
  }
}

}  // namespace

io::Image drawn(const Job& job, const Request& request, const io::VideoInfo& info,
                io::BufferPool& pool) {
  const io::Image& frame = job.frame->image;
  const Picture& reference = *job.references[0];
  const io::Canvas canvas = io::make_canvas(frame.format, pool);
  for (std::size_t plane = 0; plane < io::plane_count(frame.format); ++plane) {
    io::pack_plane(frame.view.planes[plane], io::plane_shape(frame.format, plane),
                   static_cast<std::byte*>(canvas.planes[plane].data));
  }
  Surface surface = Surface::yuv(frame.format, canvas.planes);
  surface.colour_space = colour_space_of(info.matrix);
  surface.full_range = info.range == io::ColourRange::unknown ? frame.format.chroma == Chroma::none
                                                              : info.range == io::ColourRange::full;
  const DrawInput input{job.fields.pairs[0].field, frame.view.planes[0],
                        reference.image.view.planes[0], reference.number > job.frame->number};
  draw(frame.format, input, surface, request.style);
  return canvas.image;
}

}  // namespace mvfield::cli
