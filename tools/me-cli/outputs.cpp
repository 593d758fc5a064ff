#include "tools/me-cli/outputs.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "io/files/program.hpp"
#include "mvfield/compensate.hpp"
#include "mvfield/draw.hpp"
#include "tools/me-cli/report.hpp"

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

/// The joint prediction if there is one, or else that from the first reference, which must exist.
io::Image predict(const Job& job, bool chroma, io::BufferPool& pool) {
  const Format format = chroma ? job.frame.format : io::luma_only(job.frame.format);
  for (std::size_t i = 0; chroma && i < (job.fields.joint ? 2 : 1); ++i) {
    if (job.references[i].format == format) continue;
    io::fail("frame {} is {}, but its reference {} is {}; convert them to one pixel format",
             job.fields.frame, io::describe(format), job.fields.pairs[i].reference,
             io::describe(job.references[i].format));
  }
  const io::Canvas canvas = io::make_canvas(format, pool);
  const MutablePicture& planes = canvas.planes;
  const PictureView& first = job.references[0].view;
  if (job.fields.joint) {
    compensate(format, job.fields.joint, first, job.references[1].view, planes);
  } else {
    compensate(format, job.fields.pairs[0].field, first, planes);
  }
  return canvas.image;
}

/// The frame minus its prediction, plus half scale, clipped.
io::Image residual(const io::Image& frame, const io::Image& prediction, io::BufferPool& pool) {
  const io::Canvas canvas = io::make_canvas(frame.format, pool);
  for (std::size_t plane = 0; plane < io::plane_count(frame.format); ++plane) {
    io::with_sample_type(frame.format, [&]<typename Sample>() {
      subtract_plane<Sample>(frame, prediction, plane, canvas.planes[plane]);
    });
  }
  return canvas.image;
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

/// A copy of the job's frame, with the field of its first reference drawn on it.
io::Image drawn(const Job& job, const Request& request, const io::VideoInfo& info,
                io::BufferPool& pool) {
  const io::Image& frame = job.frame;
  const io::Canvas canvas = io::make_canvas(frame.format, pool);
  for (std::size_t plane = 0; plane < io::plane_count(frame.format); ++plane) {
    io::pack_plane(frame.view.planes[plane], io::plane_shape(frame.format, plane),
                   static_cast<std::byte*>(canvas.planes[plane].data));
  }
  Surface surface = Surface::yuv(frame.format, canvas.planes);
  surface.colour_space = colour_space_of(info.matrix);
  surface.full_range = io::is_full_range(info, frame.format);
  const DrawInput input{job.fields.pairs[0].field, frame.view.planes[0],
                        job.references[0].view.planes[0],
                        job.fields.pairs[0].reference > job.fields.frame};
  draw(frame.format, input, surface, request.style);
  return canvas.image;
}

}  // namespace

void PsnrMeter::add(const Job& job, const io::Image& prediction) {
  const io::Image& frame = job.frame;
  compensated_ += relative_error(frame, prediction);
  uncompensated_ += relative_error(frame, job.references[0]);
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

Outputs::Outputs(const Request& request, const Estimator& estimator, const io::VideoInfo& info,
                 int psnr_every, const std::string& resumed)
    : request_(request), info_(info), execution_(request.execution), psnr_(psnr_every) {
  // A GPU that has failed, or was not worth starting, is not tried for the statistics.
  if (estimator.backend().backend == Backend::cpu) execution_.backend = Backend::cpu;
  info_.codec = request.codec;
  info_.for_viewing = request.command == Command::draw;
  for (const std::string& path : request.outputs) {
    if (request.writes_video()) {
      videos_.push_back(io::create_video(path, info_));
    } else if (path != resumed) {
      fields_.push_back(io::create_field_writer(path, request.layout(), request.source()));
    }
  }
  if (!request.stats.empty()) stats_.emplace(request.stats);
}

io::Image Outputs::picture_of(const Job& job) {
  const io::Image& frame = job.frame;
  if (job.references.empty()) return frame;
  const bool measured = psnr_.take_turn();
  if (request_.command == Command::draw) {
    if (measured) psnr_.add(job, predict(job, false, pool_));
    return drawn(job, request_, info_, pool_);
  }
  if (!measured && videos_.empty()) return frame;
  const io::Image prediction = predict(job, !videos_.empty(), pool_);
  if (measured) psnr_.add(job, prediction);
  return request_.residual ? residual(frame, prediction, pool_) : prediction;
}

FrameStats Outputs::analyse(const Job& job) {
  if (!job.previous) return {};
  const Format format = io::luma_only(job.frame.format);
  if (format != io::luma_only(job.previous->format)) {
    return {.scene_cut = true, .badly_matched = 1, .motion = {}, .weight = {}, .novelty = 1};
  }
  if (!analyser_ || format != analysed_format_) analyser_.emplace(format, execution_);
  analysed_format_ = format;
  return analyser_->analyse(job.frame.view, job.previous->view);
}

void Outputs::write(const Job& job) {
  io::Image picture = picture_of(job);
  picture.time = job.frame.time;
  const std::string stats = stats_ ? stats_line(job.fields.frame, analyse(job)) : "";
  const auto whole_frame = io::hold_interrupts();
  for (const auto& writer : fields_) writer->write(job.fields);
  for (const auto& writer : videos_) writer->write(job.fields.frame, picture);
  if (stats_) stats_->append({stats});
}

void Outputs::replay(const Job& job, const io::FrameRows& rows) {
  const std::string stats = stats_ ? stats_line(job.fields.frame, analyse(job)) : "";
  const auto whole_frame = io::hold_interrupts();
  for (const auto& writer : fields_) writer->write(rows);
  if (stats_) stats_->append({stats});
}

std::vector<std::string> Outputs::commit() {
  const auto all_or_none = io::hold_interrupts();
  for (const auto& writer : fields_) writer->finish();
  for (const auto& writer : videos_) writer->finish();
  if (stats_) stats_->commit();
  for (const auto& writer : fields_) writer->commit();
  std::vector<std::string> notes;
  for (const auto& writer : videos_) {
    writer->commit();
    std::ranges::move(writer->notes(), std::back_inserter(notes));
  }
  return notes;
}

}  // namespace mvfield::cli
