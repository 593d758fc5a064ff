// Other threads read and write, and this one searches.
#include <cstdio>
#include <utility>

#include "io/files/text.hpp"
#include "tools/me-cli/commands.hpp"
#include "tools/me-cli/outputs.hpp"
#include "tools/me-cli/report.hpp"
#include "tools/me-cli/resume.hpp"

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

constexpr const char* kNoPair =
    "no pair was searched, since no frame has a reference; check --refs and --frames, or for two "
    "images use --reference";

/// One part of a job may well hold only a change of size. For a whole job, that is a mistake.
void check_sizes(const Request& request, const Tally& tally) {
  const bool part = request.reference.empty() && (request.start > 0 || request.frames != kEndless);
  if (tally.misfits == 0 || part) return;
  const auto [ours, theirs] = tally.last_misfit;
  io::fail(
      "no pair can be searched: a frame is {}x{}, but its reference is {}x{}; scale one to "
      "the other's size",
      ours.width, ours.height, theirs.width, theirs.height);
}

Tally search(Jobs& jobs, Outputs& outputs, std::int64_t frames) {
  Tally tally;
  Progress progress(frames);
  for (auto done = jobs.take(); !done.empty(); done = jobs.take()) {
    for (const Job& job : done) tally.add(job);
    outputs.write(std::exchange(done, {}));
    progress.show(tally.frames);
  }
  return tally;
}

}  // namespace

EstimateResult estimate(const Request& request) {
  const io::HintFile hints = load_hints(request);
  EarlierRun earlier(request, hints);
  const Stopwatch stopwatch;
  Clips clips = open_clips(earlier.rest());
  const io::VideoInfo info = clips.input.reader->info();
  const std::int64_t frames =
      std::max<std::int64_t>(expected_frames(request, info) - earlier.frames(), 0);
  JobOptions options{.execution = request.execution, .done = earlier.done_of_rest()};
  options.execution.expected_pairs = frames * std::ssize(request.offsets);
  Jobs jobs(earlier.rest(), hints, std::move(clips), options);
  earlier.check_first_frame(jobs);

  Outputs outputs(request, jobs.estimator(), info,
                  psnr_interval(request, jobs.format().size, frames), earlier.output());
  earlier.catch_up(jobs, outputs);
  const Tally tally = search(jobs, outputs, frames);
  const bool fruitless = tally.pairs == 0 && earlier.frames() == 0;
  if (fruitless) check_sizes(request, tally);
  const std::vector<std::string> losses = outputs.commit();
  Run run = Run::of(jobs, tally, stopwatch.seconds());
  run.notes.insert(run.notes.end(), losses.begin(), losses.end());
  if (!earlier.note().empty()) run.notes.push_back(earlier.note());
  if (fruitless) {
    run.notes.emplace_back(kNoPair);
    // JSON may be going to standard error too, and has the note.
    if (!request.json) std::fprintf(stderr, "me-cli: warning: %s\n", kNoPair);
  }
  return {run, outputs.psnr(), earlier.frames(), outputs.cuts()};
}

}  // namespace mvfield::cli
