// One thread reads, this one searches, and a third writes.
#include <thread>

#include "tools/me-cli/channel.hpp"
#include "tools/me-cli/commands.hpp"
#include "tools/me-cli/outputs.hpp"
#include "tools/me-cli/progress.hpp"
#include "tools/me-cli/resume.hpp"
#include "tools/me-cli/searcher.hpp"

namespace mvfield::cli {
namespace {

/// Building a prediction costs more than a fast search, so `estimate` samples the PSNR.
constexpr int kPsnrInterval = 64;
/// A job with fewer samples than this is over in a moment whatever it measures.
constexpr std::int64_t kFewSamples = std::int64_t{1} << 23;

int psnr_interval(const Request& request, Size size, std::int64_t frames) {
  if (request.psnr_every) return *request.psnr_every;
  const bool small = frames > 0 && frames <= kFewSamples / size.width / size.height;
  return small || request.command == Command::compensate ? 1 : kPsnrInterval;
}

class WriteBehind {
 public:
  WriteBehind(Outputs& outputs, Tally& tally, std::int64_t frames)
      : thread_([&outputs, &tally, frames, this] { drain(outputs, tally, frames); }) {}
  WriteBehind(const WriteBehind&) = delete;
  WriteBehind& operator=(const WriteBehind&) = delete;
  /// Still writes what it was given, so that a partial file holds every finished frame.
  ~WriteBehind() { batches_.close(); }

  void push(std::vector<Job> jobs) { batches_.push(std::move(jobs)); }

  void finish() {
    batches_.close();
    thread_.join();
    batches_.rethrow_reason();
  }

 private:
  void drain(Outputs& outputs, Tally& tally, std::int64_t frames) {
    try {
      Progress progress(frames);
      while (const auto jobs = batches_.pop()) {
        for (const Job& job : *jobs) {
          outputs.write(job);
          tally.add(job);
        }
        progress.show(tally.frames);
      }
    } catch (...) {
      batches_.close(std::current_exception());
    }
  }

  Channel<std::vector<Job>> batches_{2};
  std::jthread thread_;
};

}  // namespace

EstimateResult estimate(const Request& request) {
  const io::HintFile hints = load_hints(request);
  EarlierRun earlier(request);
  const Stopwatch stopwatch;
  Clips clips = open_clips(request);
  const io::VideoInfo info = clips.input.reader->info();
  const std::int64_t frames =
      std::max<std::int64_t>(expected_frames(request, info) - earlier.frames(), 0);
  const std::vector notes = notes_on(clips);
  JobSource jobs(request, std::move(clips));
  earlier.check_first_frame(jobs, hints);

  Execution execution = request.execution;
  execution.expected_pairs = frames * std::ssize(request.offsets);
  const Estimator estimator(jobs.format(), request.settings, execution);
  Run run = Run::of(estimator);
  run.notes = notes;
  Outputs outputs(request, estimator, info, psnr_interval(request, run.format.size, frames),
                  earlier.output());
  earlier.catch_up(jobs, hints, outputs);
  WriteBehind writer(outputs, run.tally, frames);
  Searcher(request, hints, estimator, [&](auto& done) { writer.push(std::move(done)); }).run(jobs);
  writer.finish();
  outputs.commit();
  run.backend = estimator.backend();
  run.seconds = stopwatch.seconds();
  return {run, outputs.psnr(), earlier.frames()};
}

}  // namespace mvfield::cli
