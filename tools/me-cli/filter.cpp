// `denoise` and `prefilter`. Other threads read and write, and this one filters.
#include "io/files/program.hpp"
#include "tools/me-cli/commands.hpp"
#include "tools/me-cli/report.hpp"

namespace mvfield::cli {
namespace {

/// A part of a video is denoised as it is within the whole. An encoder sees only the part.
Request with_neighbours(Request request) {
  const int radius = request.command == Command::denoise ? request.temporal.radius : 0;
  request.offsets = {-radius, radius};
  return request;
}

Execution execution_for(const Request& request, const Clips& clips, std::int64_t frames) {
  // Blending a neighbour takes about as long as searching it, and a prefilter has two a frame.
  const int pairs = request.command == Command::denoise ? 2 * request.temporal.radius : 2;
  Execution execution = request.execution;
  execution.expected_pairs = 2 * frames * pairs;
  if (clips.estimator) execution.backend = clips.estimator->backend().backend;
  return execution;
}

class FilterJob {
 public:
  explicit FilterJob(const Request& request)
      : request_(request),
        clips_(open_clips(with_neighbours(request))),
        frames_(expected_frames(request, clips_.input.reader->info())),
        filter_(request.temporal, execution_for(request, clips_, frames_)),
        work_(std::min(io::thread_count(request.execution.threads), 4)) {}

  FilterResult run() {
    while (clips_.input.next <= request_.start && feed()) continue;
    if (bad_input_) std::rethrow_exception(bad_input_);
    check_start(request_, clips_.input);
    open_outputs();
    while (feed()) write_finished();
    filter_.finish();
    write_finished();
    work_.finish();
    if (bad_input_) std::rethrow_exception(bad_input_);
    return commit();
  }

 private:
  bool is_asked_for(std::int64_t number) const {
    return number >= request_.start && number < request_.start + request_.frames;
  }

  /// False at the end, and at a fault. The partial file first gets the frames before that.
  bool feed() {
    std::optional<SequenceFrame> frame;
    try {
      frame = read_from(clips_.input);
    } catch (const Error&) {
      bad_input_ = std::current_exception();
    }
    if (!frame) return false;
    if (frame->number == request_.start) result_.run.format = frame->format;
    frame->skip_search = !is_asked_for(frame->number);
    filter_.push(std::move(*frame));
    return true;
  }

  void open_outputs() {
    io::VideoInfo info = clips_.input.reader->info();
    info.codec = request_.codec;
    info.extras.wanted = !request_.video_only;
    info.extras.first_frame = request_.start;
    if (request_.frames != kEndless) info.extras.frames = request_.frames;
    for (const std::string& path : request_.outputs)
      videos_.push_back(io::create_video(path, info));
  }

  void write_finished() {
    while (const std::optional<FilteredFrame> filtered = filter_.take()) {
      if (!is_asked_for(filtered->frame.number)) continue;
      count(*filtered);
      work_.add([this, frame = filtered->frame] { return encode(frame); });
      progress_.show(result_.run.tally.frames);
    }
  }

  void count(const FilteredFrame& filtered) {
    ++result_.run.tally.frames;
    result_.run.tally.pairs += filtered.neighbours;
    result_.filtered += filtered.neighbours > 0 ? 1 : 0;
    result_.scene_cuts += filtered.scene_cut ? 1 : 0;
    for (std::size_t i = 0; i < 3; ++i) result_.sigma[i] += filtered.sigma[i];
  }

  io::Ending encode(const SequenceFrame& frame) const {
    const io::Image& source = *static_cast<const io::Image*>(frame.tag);
    io::Image image =
        io::on_host({frame.format, frame.picture, {}, frame.owner, {}, source.pixels});
    image.time = source.time;
    std::vector<io::Ending> endings;
    endings.reserve(videos_.size());
    for (const auto& video : videos_) endings.push_back(video->encode(frame.number, image));
    return [endings = std::move(endings)] {
      for (const io::Ending& ending : endings) ending();
    };
  }

  FilterResult commit() {
    const auto all_or_none = io::hold_interrupts();
    Run& run = result_.run;
    run.notes = notes_on(clips_);
    for (const auto& video : videos_) video->finish();
    for (const auto& video : videos_) {
      video->commit();
      std::ranges::move(video->notes(), std::back_inserter(run.notes));
    }
    for (double& sum : result_.sigma) sum /= static_cast<double>(run.tally.frames);
    run.backend = filter_.estimator().backend();
    run.decoding = clips_.input.reader->decoding();
    run.seconds = stopwatch_.seconds();
    warn_of(run.backend);
    return result_;
  }

  const Request& request_;
  Stopwatch stopwatch_;
  Clips clips_;
  std::int64_t frames_;
  TemporalFilter filter_;
  Progress progress_{frames_};
  FilterResult result_{};
  std::exception_ptr bad_input_;
  std::vector<std::unique_ptr<io::VideoWriter>> videos_;
  io::OrderedWork work_;  ///< It uses the writers.
};

}  // namespace

FilterResult filter(const Request& request) { return FilterJob(request).run(); }

}  // namespace mvfield::cli
