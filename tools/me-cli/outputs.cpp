#include "tools/me-cli/outputs.hpp"

#include "io/files/interrupt.hpp"
#include "tools/me-cli/draw.hpp"
#include "tools/me-cli/report.hpp"
#include "tools/me-cli/searcher.hpp"

namespace mvfield::cli {

Outputs::Outputs(const Request& request, const Estimator& estimator, const io::VideoInfo& info,
                 int psnr_every, const std::string& resumed)
    : request_(request),
      info_(info),
      execution_(execution_like(request, estimator)),
      psnr_(psnr_every) {
  info_.codec = request.codec;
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
  const io::Image& frame = job.frame->image;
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
  const Format format = io::luma_only(job.frame->image.format);
  if (format != io::luma_only(job.previous->image.format)) {
    return {.scene_cut = true, .badly_matched = 1, .motion = {}, .weight = {}, .novelty = 1};
  }
  if (!analyser_ || format != analysed_format_) analyser_.emplace(format, execution_);
  analysed_format_ = format;
  return analyser_->analyse(job.frame->image.view, job.previous->image.view);
}

void Outputs::write(const Job& job) {
  io::Image picture = picture_of(job);
  picture.time = job.frame->image.time;
  const std::string stats = stats_ ? stats_line(job.frame->number, analyse(job)) : "";
  const auto whole_frame = io::hold_interrupts();
  for (const auto& writer : fields_) writer->write(job.fields);
  for (const auto& writer : videos_) writer->write(job.frame->number, picture);
  if (stats_) stats_->append({stats});
}

void Outputs::replay(const Job& job, const io::FrameRows& rows) {
  const std::string stats = stats_ ? stats_line(job.frame->number, analyse(job)) : "";
  const auto whole_frame = io::hold_interrupts();
  for (const auto& writer : fields_) writer->write(rows);
  if (stats_) stats_->append({stats});
}

void Outputs::commit() {
  const auto all_or_none = io::hold_interrupts();
  for (const auto& writer : fields_) writer->finish();
  for (const auto& writer : videos_) writer->finish();
  if (stats_) stats_->commit();
  for (const auto& writer : fields_) writer->commit();
  for (const auto& writer : videos_) writer->commit();
}

}  // namespace mvfield::cli
