#include "tools/me-cli/prediction.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "mvfield/compensate.hpp"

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

template <typename Sample>
std::uint64_t squared_error(PlaneView first, PlaneView second, Size size) {
  // The longest row of 8-bit squares fits an int, which the compiler sums with `pmaddwd`.
  using Wide = std::conditional_t<sizeof(Sample) == 1, int, std::int64_t>;
  std::uint64_t total = 0;
  for (int y = 0; y < size.height; ++y) {
    const auto* a = io::row_of<Sample>(first, y);
    const auto* b = io::row_of<Sample>(second, y);
    Wide sum = 0;
    for (int x = 0; x < size.width; ++x) sum += Wide{a[x] - b[x]} * (a[x] - b[x]);
    total += static_cast<std::uint64_t>(sum);
  }
  return total;
}

/// The luma's squared error, as a fraction of the squared peak.
double relative_error(const io::Image& first, const io::Image& second) {
  const Format& format = first.format;
  const double peak = ((1 << format.depth) - 1) << format.sample_shift();
  const std::uint64_t error = io::with_sample_type(format, [&]<typename Sample>() {
    return squared_error<Sample>(first.view.planes[0], second.view.planes[0], format.size);
  });
  return static_cast<double>(error) / (peak * peak);
}

}  // namespace

io::Image predict(const Job& job, bool chroma, io::BufferPool& pool) {
  const Format& format = job.frame->image.format;
  const io::Canvas canvas = io::make_canvas(format, pool);
  const MutablePicture planes = chroma ? canvas.planes : MutablePicture{canvas.planes[0]};
  const PictureView& first = job.references[0]->image.view;
  if (job.fields.joint) {
    compensate(format, job.fields.joint, first, job.references[1]->image.view, planes);
  } else {
    compensate(format, job.fields.pairs[0].field, first, planes);
  }
  return canvas.image;
}

io::Image residual(const io::Image& frame, const io::Image& prediction, io::BufferPool& pool) {
  const io::Canvas canvas = io::make_canvas(frame.format, pool);
  for (std::size_t plane = 0; plane < io::plane_count(frame.format); ++plane) {
    io::with_sample_type(frame.format, [&]<typename Sample>() {
      subtract_plane<Sample>(frame, prediction, plane, canvas.planes[plane]);
    });
  }
  return canvas.image;
}

void PsnrMeter::add(const Job& job, const io::Image& prediction) {
  const io::Image& frame = job.frame->image;
  compensated_ += relative_error(frame, prediction);
  uncompensated_ += relative_error(frame, job.references[0]->image);
  samples_ += static_cast<double>(frame.format.size.width) * frame.format.size.height;
  ++frames_;
}

std::optional<Psnr> PsnrMeter::result() const {
  if (frames_ == 0) return std::nullopt;
  const auto decibels = [&](double error) {
    return 10 * (std::log10(samples_) - std::log10(error));
  };
  return Psnr{decibels(compensated_), decibels(uncompensated_), frames_, frames_ < seen_};
}

}  // namespace mvfield::cli
