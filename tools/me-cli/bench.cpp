#include <algorithm>
#include <iterator>
#include <utility>

#include "io/files/text.hpp"
#include "tools/me-cli/commands.hpp"
#include "tools/me-cli/outputs.hpp"

namespace mvfield::cli {
namespace {

constexpr int kRuns = 3;

class Replay final : public io::VideoReader {
 public:
  explicit Replay(std::span<const io::Image> images) : unread_(images) {}

  std::optional<io::Image> read() override {
    if (unread_.empty()) return std::nullopt;
    return std::exchange(unread_, unread_.subspan(1)).front();
  }

 private:
  std::span<const io::Image> unread_;
};

io::Image copy_to(Memory memory, const io::Image& image, const PixelWork& pixels) {
  io::Image copy = io::as_image(pixels.copy(image.format, image.view, memory), pixels);
  copy.fingerprint = image.fingerprint;
  return copy;
}

/// The request's frames in the memory that it names, and an estimator for them.
class Workload {
 public:
  explicit Workload(const Request& request) : request_(request) {
    const Clips clips = open_clips(request);
    input_ = load(clips.input);
    if (clips.reference.reader) reference_ = load(clips.reference);
    notes_ = notes_on(clips);
    decoding_ = clips.input.reader->decoding();
  }

  const Estimator& estimator() const { return estimator_.value(); }

  const std::vector<std::string>& notes() const { return notes_; }
  const io::Decoding& decoding() const { return decoding_; }

  /// The first `done` come without being searched.
  Jobs jobs(const io::HintFile& hints, std::int64_t done = 0) const {
    return {request_,
            hints,
            {replay(input_), reference_ ? replay(*reference_) : Clip{}},
            {request_.execution, estimator_, done}};
  }

 private:
  struct Loaded {
    std::int64_t first = 0;
    std::vector<io::Image> images{};
  };

  static Clip replay(const Loaded& clip) {
    return {std::make_unique<Replay>(clip.images), clip.first};
  }

  const PixelWork& pixels(const Format& stored) {
    const Format planar{stored.size, stored.depth, stored.chroma};
    if (!estimator_)
      pixels_ = PixelWork(estimator_.emplace(planar, request_.settings, request_.execution));
    return pixels_;
  }

  Loaded load(const Clip& clip) {
    Loaded loaded{clip.next};
    while (const auto image = clip.reader->read()) {
      // The copy may have another layout, and a fingerprint is of the samples as they were stored.
      if (!request_.first_mvf().empty()) io::fingerprint(*image, request_.settings.chroma);
      loaded.images.push_back(copy_to(request_.memory, *image, pixels(image->format)));
    }
    return loaded;
  }

  const Request& request_;
  std::optional<Estimator> estimator_;
  PixelWork pixels_;
  std::vector<std::string> notes_;
  io::Decoding decoding_;
  Loaded input_;
  std::optional<Loaded> reference_;
};

/// Like the frames, they are in memory before the clock starts.
void hold_hints(const Workload& workload, io::HintFile& hints) {
  const io::HintFile none;
  Jobs unsearched = workload.jobs(none, kEndless);
  for (auto next = unsearched.take(1); !next.empty(); next = unsearched.take(1)) {
    for (const io::PairField& pair : next[0].fields.pairs)
      hints.hold(next[0].fields.frame, pair.reference);
  }
}

/// Prepares and searches everything afresh. Finished jobs go to `kept`, unless it is null.
Run time_run(const Workload& workload, const io::HintFile& hints, std::vector<Job>* kept) {
  Tally tally;
  const Stopwatch stopwatch;
  Jobs jobs = workload.jobs(hints);
  for (auto done = jobs.take(); !done.empty(); done = jobs.take()) {
    for (const Job& job : done) tally.add(job);
    if (kept != nullptr) std::ranges::move(done, std::back_inserter(*kept));
    done.clear();  // The next search reuses the fields' memory, while that is in the cache.
  }
  return Run::of(jobs, tally, stopwatch.seconds());
}

Latency time_lone_pairs(const Workload& workload, const io::HintFile& hints) {
  const Estimator& estimator = workload.estimator();
  std::vector<double> seconds;
  Jobs unsearched = workload.jobs(hints, kEndless);
  for (auto next = unsearched.take(1); !next.empty(); next = unsearched.take(1)) {
    const Job& job = next[0];
    if (job.frame.format != estimator.format()) continue;
    for (std::size_t pair = 0; pair < job.references.size(); ++pair) {
      const Stopwatch stopwatch;
      const Field field = estimator.estimate(
          {.frame = estimator.prepare(job.frame.view),
           .reference = estimator.prepare(job.references[pair].view),
           .hints = hints.find(job.fields.frame, job.fields.pairs[pair].reference)});
      seconds.push_back(stopwatch.seconds());
    }
  }
  if (seconds.empty()) io::fail("no pair has the first frame's format; pick others with --start");
  std::ranges::sort(seconds);
  return {seconds[seconds.size() / 2], seconds.front()};
}

}  // namespace

BenchResult bench(const Request& request) {
  io::HintFile hints = load_hints(request);
  const Workload workload(request);
  if (!request.hints.empty()) hold_hints(workload, hints);
  BenchResult result{time_run(workload, hints, nullptr),
                     request.batch > 0 ? request.batch : workload.estimator().batch_size()};
  if (result.run.tally.pairs == 0) {
    io::fail("there is no pair to time; give two frames of one size, or check --refs");
  }
  result.run.notes.insert(result.run.notes.begin(), workload.notes().begin(),
                          workload.notes().end());
  result.run.decoding = workload.decoding();
  Outputs outputs(request, workload.estimator(), {}, 0);
  std::vector<Job> kept;
  for (int run = 2; run <= kRuns; ++run) {
    const bool keep = run == kRuns && !request.outputs.empty();
    const double seconds = time_run(workload, hints, keep ? &kept : nullptr).seconds;
    result.run.seconds = std::min(result.run.seconds, seconds);
  }
  result.run.backend = workload.estimator().backend();
  if (request.latency) result.latency = time_lone_pairs(workload, hints);
  outputs.write(std::move(kept));
  outputs.commit();
  return result;
}

}  // namespace mvfield::cli
