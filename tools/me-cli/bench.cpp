#include <algorithm>
#include <iterator>
#include <utility>

#include "io/files/text.hpp"
#include "io/video/uncompressed.hpp"
#include "tools/me-cli/commands.hpp"
#include "tools/me-cli/outputs.hpp"
#include "tools/me-cli/searcher.hpp"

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

/// Copies the planes and the mask into one buffer of the estimator's.
io::Image copy_to(Memory memory, const io::Image& image, const Estimator& estimator) {
  const io::PlaneShape mask{image.format.size.width, image.format.size.height};
  const bool masked = image.view.mask.data != nullptr;
  std::string bytes;
  io::store_frame(image, bytes);
  const std::size_t mask_offset = bytes.size();
  if (masked) {
    bytes.resize(mask_offset + mask.bytes());
    io::pack_plane(image.view.mask, mask, reinterpret_cast<std::byte*>(&bytes[mask_offset]));
  }
  const auto buffer = std::make_shared<Buffer>(estimator.allocate(bytes.size(), memory));
  buffer->write(0, std::as_bytes(std::span(bytes)));
  io::Image copy{image.format, io::packed_view(image.format, buffer->data()), {}, buffer};
  if (masked) copy.view.mask = {buffer->data() + mask_offset, mask.row_bytes()};
  copy.fingerprint = image.fingerprint;
  copy.view.memory = buffer->memory();
  return copy;
}

/// The request's frames in the memory that it names, and an estimator for them.
class Workload {
 public:
  explicit Workload(const Request& request) : request_(request) {
    const Clips clips = open_clips(request);
    notes_ = notes_on(clips);
    input_ = load(clips.input);
    if (clips.reference.reader) reference_ = load(clips.reference);
    estimator(jobs().format());
  }

  const Estimator& estimator() const { return estimator_.value(); }

  const std::vector<std::string>& notes() const { return notes_; }

  JobSource jobs() const {
    return {request_, {replay(input_), reference_ ? replay(*reference_) : Clip{}}};
  }

 private:
  struct Loaded {
    std::int64_t first = 0;
    std::vector<io::Image> images{};
  };

  static Clip replay(const Loaded& clip) {
    return {std::make_unique<Replay>(clip.images), clip.first};
  }

  const Estimator& estimator(const Format& format) {
    if (!estimator_) estimator_.emplace(format, request_.settings, request_.execution);
    return *estimator_;
  }

  Loaded load(const Clip& clip) {
    Loaded loaded{clip.first};
    while (const auto image = clip.reader->read()) {
      loaded.images.push_back(copy_to(request_.memory, *image, estimator(image->format)));
    }
    return loaded;
  }

  const Request& request_;
  std::optional<Estimator> estimator_;
  std::vector<std::string> notes_;
  Loaded input_;
  std::optional<Loaded> reference_;
};

/// Prepares and searches everything afresh. Finished jobs go to `kept`, unless it is null.
Run time_run(const Request& request, const Workload& workload, const io::HintFile& hints,
             std::vector<Job>* kept) {
  Run run = Run::of(workload.estimator());
  JobSource jobs = workload.jobs();
  const Stopwatch stopwatch;
  Searcher(request, hints, workload.estimator(), [&](std::vector<Job>& done) {
    for (const Job& job : done) run.tally.add(job);
    if (kept != nullptr) std::ranges::move(done, std::back_inserter(*kept));
  }).run(jobs);
  run.seconds = stopwatch.seconds();
  return run;
}

Latency time_lone_pairs(const Workload& workload, const io::HintFile& hints) {
  const Estimator& estimator = workload.estimator();
  std::vector<double> seconds;
  JobSource jobs = workload.jobs();
  while (const auto job = jobs.next()) {
    if (job->frame->image.format != estimator.format()) continue;
    for (const SharedPicture& reference : job->references) {
      const Stopwatch stopwatch;
      const Field field =
          estimator.estimate({.frame = estimator.prepare(job->frame->image.view),
                              .reference = estimator.prepare(reference->image.view),
                              .hints = hints.find(job->frame->number, reference->number)});
      seconds.push_back(stopwatch.seconds());
    }
  }
  if (seconds.empty()) io::fail("no pair has the first frame's format; pick others with --start");
  std::ranges::sort(seconds);
  return {seconds[seconds.size() / 2], seconds.front()};
}

}  // namespace

BenchResult bench(const Request& request) {
  const io::HintFile hints = load_hints(request);
  const Workload workload(request);
  BenchResult result{time_run(request, workload, hints, nullptr),
                     batch_size(request, workload.estimator())};
  if (result.run.tally.pairs == 0) {
    io::fail("there is no pair to time; give two frames of one size, or check --refs");
  }
  result.run.notes = workload.notes();
  Outputs outputs(request, workload.estimator(), {}, 0);
  std::vector<Job> kept;
  for (int run = 2; run <= kRuns; ++run) {
    const bool keep = run == kRuns && !request.outputs.empty();
    const double seconds = time_run(request, workload, hints, keep ? &kept : nullptr).seconds;
    result.run.seconds = std::min(result.run.seconds, seconds);
  }
  result.run.backend = workload.estimator().backend();
  if (request.latency) result.latency = time_lone_pairs(workload, hints);
  for (const Job& job : kept) outputs.write(job);
  outputs.commit();
  return result;
}

}  // namespace mvfield::cli
