#include "tools/me-cli/pictures.hpp"

#include <algorithm>

#include "io/files/text.hpp"
#include "mvfield/compensate.hpp"
#include "mvfield/draw.hpp"

namespace mvfield::cli {
namespace {

template <typename Sample>
void subtract_plane(const io::Image& frame, const io::Image& prediction, std::size_t plane,
                    MutablePlaneView difference) {
  const io::PlaneShape shape = io::plane_shape(frame.format, plane);
  const int shift = frame.format.sample_shift();
  const int half = 1 << (frame.format.depth - 1);
  for (int y = 0; y < shape.rows; ++y) {
    const auto* actual = io::row_of<Sample>(frame.view.planes[plane], y);
    const auto* predicted = io::row_of<Sample>(prediction.view.planes[plane], y);
    auto* out = io::row_of<Sample>(difference, y);
    for (int x = 0; x < shape.samples; ++x) {
      const int left = (actual[x] >> shift) - (predicted[x] >> shift);
      out[x] = static_cast<Sample>(std::clamp(left + half, 0, 2 * half - 1) << shift);
    }
  }
}

io::Image luma_of(io::Image image) {
  image.format = io::luma_only(image.format);
  image.view = {{image.view.planes[0]}, {}, image.view.memory};
  return image;
}

/// Two inputs may have been decoded in different places.
std::pair<io::Image, io::Image> together(const io::Image& first, const io::Image& second) {
  if (first.on_device() == second.on_device()) return {first, second};
  return {io::on_host(first), io::on_host(second)};
}

/// The luma's squared error, as a fraction of the squared peak.
double relative_error(const io::Image& frame, const io::Image& other) {
  const auto [first, second] = together(luma_of(frame), luma_of(other));
  const Format& format = first.format;
  const double peak = ((1 << format.depth) - 1) << format.sample_shift();
  return static_cast<double>(first.pixels.squared_error(format, first.view, second.view)) /
         (peak * peak);
}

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

/// The nearest quarter turn, mirrored or not.
std::array<int, 4> display_of(const std::array<std::int32_t, 9>& matrix) {
  const auto sign = [&](int i) { return matrix[i] < 0 ? -1 : 1; };
  const bool turned = std::abs(double(matrix[1])) > std::abs(double(matrix[0]));
  return turned ? std::array{0, sign(1), sign(3), 0} : std::array{sign(0), 0, 0, sign(4)};
}

}  // namespace

/// The joint prediction if there is one, or else that from the first reference. It lies where the
/// references do.
io::Image Painter::predict(const Job& job, bool chroma) {
  const Format format = chroma ? job.frame.format : io::luma_only(job.frame.format);
  for (std::size_t i = 0; chroma && i < (job.fields.joint ? 2 : 1); ++i) {
    if (job.references[i].format == format) continue;
    io::fail("frame {} is {}, but its reference {} is {}; convert them to one pixel format",
             job.fields.frame, io::describe(format), job.fields.pairs[i].reference,
             io::describe(job.references[i].format));
  }
  const io::Image& first = job.references[0];
  io::Canvas canvas;
  if (first.on_device()) {
    const OwnedPicture blank = first.pixels.make(format, Memory::device);
    canvas = {io::as_image(blank, first.pixels), blank.planes};
  } else {
    canvas = io::make_canvas(format, chroma ? pictures_ : lumas_);
  }
  if (job.fields.joint) {
    compensate(format, job.fields.joint, first.view, job.references[1].view, canvas.planes);
  } else {
    compensate(format, job.fields.pairs[0].field, first.view, canvas.planes);
  }
  return canvas.image;
}

/// The frame minus its prediction, plus half scale, clipped.
io::Image Painter::residual(const io::Image& frame, const io::Image& prediction) {
  const io::Canvas canvas = io::make_canvas(frame.format, pictures_);
  for (std::size_t plane = 0; plane < io::plane_count(frame.format); ++plane) {
    io::with_sample_type(frame.format, [&]<typename Sample>() {
      subtract_plane<Sample>(frame, prediction, plane, canvas.planes[plane]);
    });
  }
  return canvas.image;
}

/// A copy of the job's frame, with the field of its first reference drawn on it. The picture has to
/// come to the host anyway, and is drawn on there.
io::Image Painter::drawn(const Job& job) {
  const io::Image frame = io::on_host(job.frame);
  const io::Image reference = io::on_host(luma_of(job.references[0]));
  const io::Canvas canvas = io::packed_copy(frame, pictures_);
  Surface surface = Surface::yuv(frame.format, canvas.planes);
  surface.colour_space = colour_space_of(info_.matrix);
  surface.full_range = io::is_full_range(info_, frame.format);
  if (info_.display_matrix) surface.display = display_of(*info_.display_matrix);
  const DrawInput input{job.fields.pairs[0].field, frame.view.planes[0], reference.view.planes[0],
                        job.fields.pairs[0].reference > job.fields.frame};
  draw(frame.format, input, surface, request_.style);
  return canvas.image;
}

Painter::Work Painter::paint(const Job& job, bool measured) {
  const bool predicts = request_.command == Command::compensate && !request_.outputs.empty();
  Work work{job.frame};
  if (!job.references.empty() && (measured || predicts)) work.picture = predict(job, predicts);
  if (measured) {
    const Size size = job.frame.format.size;
    work.errors = {relative_error(job.frame, work.picture),
                   relative_error(job.frame, job.references[0]),
                   static_cast<double>(size.width) * size.height};
  }
  if (!request_.writes_video() || request_.outputs.empty()) return {{}, work.errors};
  const bool draws = request_.command == Command::draw && !job.references.empty();
  work.picture = draws ? drawn(job) : io::on_host(work.picture);
  if (request_.residual && !job.references.empty()) {
    work.picture = residual(io::on_host(job.frame), work.picture);
  }
  work.picture.time = job.frame.time;
  return work;
}

}  // namespace mvfield::cli
