#include "tools/me-cli/outputs.hpp"

#include <algorithm>
#include <cmath>

#include "io/files/program.hpp"
#include "tools/me-cli/report.hpp"

namespace mvfield::cli {
namespace {

/// A GPU needs many frames in each call, and the statistics prepare a frame once in each share.
/// Pictures wait for their turn in memory, so there are few of those.
std::size_t share_for(const Request& request, Backend backend) {
  const bool gpu = backend == Backend::cuda || backend == Backend::hip;
  if (request.writes_video()) return request.stats.empty() ? 1 : 2;
  return gpu ? 16 : 4;
}

bool are_alike(const io::Image& a, const io::Image& b) {
  return io::luma_only(a.format) == io::luma_only(b.format);
}

/// Whether a job's frame can be compared with the one before it.
bool has_previous(const Job& job) {
  return !job.earlier.empty() && are_alike(job.frame, job.earlier.front());
}

/// As far as they have the frame's format.
std::vector<PictureView> views_of(std::span<const io::Image> neighbours, const io::Image& frame) {
  std::vector<PictureView> views;
  for (const io::Image& image : neighbours) {
    if (!are_alike(image, frame)) break;
    views.push_back(image.view);
  }
  return views;
}

}  // namespace

void PsnrMeter::add(const Errors& errors) {
  sum_.compensated += errors.compensated;
  sum_.uncompensated += errors.uncompensated;
  sum_.samples += errors.samples;
  ++frames_;
}

std::optional<Psnr> PsnrMeter::result() const {
  if (frames_ == 0) return std::nullopt;
  const auto decibels = [&](double error) {
    return 10 * (std::log10(sum_.samples) - std::log10(error));
  };
  return Psnr{decibels(sum_.compensated), decibels(sum_.uncompensated), frames_, frames_ < seen_};
}

Outputs::Outputs(const Request& request, const Estimator& estimator, const io::VideoInfo& info,
                 int psnr_every, const std::string& resumed)
    : request_(request),
      info_(info),
      execution_(request.execution),
      share_(share_for(request, estimator.backend().backend)),
      painter_(request, info),
      psnr_(psnr_every),
      work_(request.execution.threads) {
  execution_.threads = 1;  // Each of ours searches for itself.
  // A GPU that has failed, or was not worth starting, is not tried for the statistics.
  if (estimator.backend().backend == Backend::cpu) execution_.backend = Backend::cpu;
  io::VideoInfo written = info;
  written.codec = request.codec;
  written.for_viewing = request.command == Command::draw;
  for (const std::string& path : request.outputs) {
    if (request.writes_video()) {
      videos_.push_back(io::create_video(path, written));
    } else if (path != resumed) {
      fields_.push_back(io::create_field_writer(path, request.layout(), request.source()));
    }
  }
  if (!request.stats.empty()) stats_.emplace(request.stats);
}

SceneAnalyser Outputs::analyser_for(const io::Image& frame) {
  const std::scoped_lock lock(analyser_mutex_);
  const Format format = io::luma_only(frame.format);
  if (frame.on_device()) execution_.backend = Backend::cuda;
  if (!analyser_ || format != analysed_format_) analyser_.emplace(format, execution_);
  analysed_format_ = format;
  return analyser_->with_pixel_aspect(io::pixel_aspect(info_));
}

std::vector<FrameStats> Outputs::analyse(std::span<const Job> jobs) {
  constexpr FrameStats kNewFormat{
      .scene_cut = true, .badly_matched = 1, .motion = {}, .weight = {}, .novelty = 1};
  if (!stats_) return std::vector<FrameStats>(jobs.size());
  std::vector<FrameStats> stats;
  for (auto job = jobs.begin(); job != jobs.end();) {
    if (!has_previous(*job)) {
      stats.push_back((job++)->earlier.empty() ? FrameStats{} : kNewFormat);
      continue;
    }
    const SceneAnalyser analyser = analyser_for(job->frame);
    std::vector<PictureView> run = views_of(job->earlier, job->frame);
    std::ranges::reverse(run);
    const auto first = static_cast<int>(run.size());
    for (; job != jobs.end() && has_previous(*job); ++job) run.push_back(job->frame.view);
    const int count = static_cast<int>(run.size()) - first;
    std::ranges::copy(views_of((job - 1)->later, (job - 1)->frame), std::back_inserter(run));
    std::ranges::copy(analyser.analyse(run, first, count), std::back_inserter(stats));
  }
  return stats;
}

std::string Outputs::line_for(const Job& job, const FrameStats& stats) const {
  const std::int64_t number = job.fields.frame;
  return stats_ ? stats_line(number, io::seconds_at(info_, number, job.frame.time), stats) : "";
}

void Outputs::append(const std::string& line, bool is_cut) {
  if (!stats_) return;
  stats_->append({line});
  cuts_ += is_cut ? 1 : 0;
}

io::Ending Outputs::work_on(const Job& job, bool measured, const FrameStats& stats) {
  const Painter::Work painted = painter_.paint(job, measured);
  std::vector<io::Ending> endings;
  endings.reserve(fields_.size() + videos_.size());
  for (const auto& writer : fields_) endings.push_back(writer->encode(job.fields));
  for (const auto& writer : videos_)
    endings.push_back(writer->encode(job.fields.frame, painted.picture));
  return [this, measured, errors = painted.errors, endings = std::move(endings),
          line = line_for(job, stats), cut = stats.scene_cut] {
    const auto whole_frame = io::hold_interrupts();
    for (const io::Ending& ending : endings) ending();
    append(line, cut);
    if (measured) psnr_.add(errors);
  };
}

/// The frames before a failure are still written.
io::Ending Outputs::work_on(std::span<Job> jobs, const std::vector<bool>& measured) {
  if (!request_.first_mvf().empty()) add_fingerprints(jobs, request_.settings.chroma);
  const std::vector<FrameStats> stats = analyse(jobs);
  std::vector<io::Ending> endings;
  try {
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      endings.push_back(work_on(jobs[i], measured[i], stats[i]));
    }
  } catch (...) {
    endings.emplace_back([failure = std::current_exception()] { std::rethrow_exception(failure); });
  }
  return [endings = std::move(endings)] {
    for (const io::Ending& ending : endings) ending();
  };
}

void Outputs::write(std::vector<Job> jobs) {
  const auto parts = [](std::size_t all, std::size_t most) { return (all + most - 1) / most; };
  const std::size_t even = jobs.empty() ? 0 : parts(jobs.size(), parts(jobs.size(), share_));
  for (auto next = jobs.begin(); next != jobs.end();) {
    std::vector<Job> share;
    std::vector<bool> measured;
    for (; next != jobs.end() && share.size() < even; ++next) {
      measured.push_back(!next->references.empty() && psnr_.take_turn());
      share.push_back(std::move(*next));
    }
    work_.add(
        [this, share = std::move(share), measured]() mutable { return work_on(share, measured); });
  }
}

void Outputs::replay(const io::FrameRows& rows, const Job* job) {
  const FrameStats stats = stats_ ? analyse({job, 1}).front() : FrameStats{};
  const auto whole_frame = io::hold_interrupts();
  for (const auto& writer : fields_) writer->write(rows);
  if (stats_) append(line_for(*job, stats), stats.scene_cut);
}

std::vector<std::string> Outputs::commit() {
  work_.finish();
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
