// One thread reads, this one searches, and a third writes.
#include <cstdio>
#include <filesystem>
#include <thread>
#include <utility>

#include "io/files/text.hpp"
#include "io/vectors/mvf/file.hpp"
#include "tools/me-cli/channel.hpp"
#include "tools/me-cli/commands.hpp"
#include "tools/me-cli/outputs.hpp"
#include "tools/me-cli/report.hpp"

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

/// A run that was killed before its header was whole left nothing to go on with.
bool has_begun(const std::string& path, const io::MvfHeader& header) {
  if (!std::filesystem::is_regular_file(path)) return false;
  const std::string start = io::mvf_start(header);
  io::InputFile file(path);
  return file.remaining() >= start.size() || !start.starts_with(file.peek(start.size()));
}

/// Takes up a job where its .mvf file ends.
class EarlierRun {
 public:
  /// Finds the partial file or else the finished one, if the request asks to resume. Throws if that
  /// is of another job.
  explicit EarlierRun(const Request& request);

  /// The output that it goes on with, or "" if there is nothing to resume.
  std::string output() const { return file_ ? request_.first_mvf() : ""; }
  std::int64_t frames() const { return file_ ? file_->index().count : 0; }

  /// Call it before the outputs are opened, so that the wrong input empties no partial file.
  void check_first_frame(Jobs& jobs);
  /// Takes the jobs that are done already, checks that their inputs are unchanged, and gives their
  /// stored rows to the other outputs. Only then is the file touched, and added to `outputs`.
  void catch_up(Jobs& jobs, Outputs& outputs);

 private:
  Job checked_job(std::int64_t frame, Jobs& jobs);
  [[noreturn]] void refuse(const std::string& difference) const;

  const Request& request_;
  std::optional<io::MvfReader> file_;
  std::optional<Job> first_job_;  ///< Checked, but not yet given to the outputs.
};

EarlierRun::EarlierRun(const Request& request) : request_(request) {
  if (!request.resume) return;
  const io::MvfHeader header(request.layout(), request.source());
  for (const std::string& path : {io::partial_of(request.first_mvf()), request.first_mvf()}) {
    if (!file_ && has_begun(path, header)) file_.emplace(path);
  }
  if (!file_) return;
  if (const std::string change = file_->header().difference(header); !change.empty()) {
    refuse("it was made with " + change);
  }
  if (frames() > 0 && file_->first() != request.start) {
    refuse(io::text("it was made with --start {}, not {}", file_->first(), request.start));
  }
  if (frames() > request.frames) {
    refuse(
        io::text("it holds {} frames, which is more than --frames {}", frames(), request.frames));
  }
}

Job EarlierRun::checked_job(std::int64_t frame, Jobs& jobs) {
  std::vector<Job> next = jobs.take(1);
  if (next.empty())
    refuse(io::text("it was made from another source, which had a frame {}", frame));
  if (next[0].fields.origin != file_->origin(frame)) {
    refuse(io::text("it was made from another source, mask or hints, as frame {} shows", frame));
  }
  return std::move(next[0]);
}

void EarlierRun::check_first_frame(Jobs& jobs) {
  if (frames() > 0) first_job_ = checked_job(file_->first(), jobs);
}

void EarlierRun::catch_up(Jobs& jobs, Outputs& outputs) {
  if (!file_) return;
  Progress progress(frames());
  for (std::int64_t frame = file_->first(); frame < file_->end(); ++frame) {
    const Job job = first_job_ ? *std::exchange(first_job_, {}) : checked_job(frame, jobs);
    outputs.replay(job, request_.outputs.size() > 1 ? file_->read(frame) : io::FrameRows{});
    progress.show(frame + 1 - file_->first());
  }
  if (file_->path() == output()) {
    std::filesystem::copy_file(output(), io::partial_of(output()),
                               std::filesystem::copy_options::overwrite_existing);
  }
  outputs.add(std::make_unique<io::MvfWriter>(output(), *file_));
}

void EarlierRun::refuse(const std::string& difference) const {
  io::fail("cannot resume {}: {}; repeat the first command, or drop --resume to start again",
           file_->path(), difference);
}

}  // namespace

EstimateResult estimate(const Request& request) {
  const io::HintFile hints = load_hints(request);
  EarlierRun earlier(request);
  const Stopwatch stopwatch;
  Clips clips = open_clips(request);
  const io::VideoInfo info = clips.input.reader->info();
  const std::int64_t frames =
      std::max<std::int64_t>(expected_frames(request, info) - earlier.frames(), 0);
  JobOptions options{.execution = request.execution, .done = earlier.frames()};
  options.execution.expected_pairs = frames * std::ssize(request.offsets);
  Jobs jobs(request, hints, std::move(clips), options);
  earlier.check_first_frame(jobs);

  Outputs outputs(request, jobs.estimator(), info,
                  psnr_interval(request, jobs.format().size, frames), earlier.output());
  earlier.catch_up(jobs, outputs);
  Tally tally;
  WriteBehind writer(outputs, tally, frames);
  for (auto done = jobs.take(); !done.empty(); done = jobs.take()) {
    writer.push(std::exchange(done, {}));
  }
  writer.finish();
  const bool fruitless = tally.pairs == 0 && earlier.frames() == 0;
  if (fruitless) check_sizes(request, tally);
  const std::vector<std::string> losses = outputs.commit();
  Run run = Run::of(jobs, tally, stopwatch.seconds());
  run.notes.insert(run.notes.end(), losses.begin(), losses.end());
  if (fruitless) {
    run.notes.emplace_back(kNoPair);
    // JSON may be going to standard error too, and has the note.
    if (!request.json) std::fprintf(stderr, "me-cli: warning: %s\n", kNoPair);
  }
  return {run, outputs.psnr(), earlier.frames()};
}

}  // namespace mvfield::cli
