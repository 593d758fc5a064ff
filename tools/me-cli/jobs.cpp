#include "tools/me-cli/jobs.hpp"

#include <algorithm>
#include <cstdio>
#include <thread>
#include <utility>

#include "io/files/text.hpp"
#include "mvfield/analysis.hpp"
#include "tools/me-cli/channel.hpp"

namespace mvfield::cli {
namespace {

constexpr std::size_t kFramesAhead = 6;

class ReadAhead final : public io::VideoReader {
 public:
  ReadAhead(std::unique_ptr<io::VideoReader> source, std::int64_t count)
      : VideoReader(source->info()),
        source_(std::move(source)),
        notes_(source_->notes()),
        decoding_(source_->decoding()),
        thread_([this, count] { fill(count); }) {}
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead() override { images_.close(); }

  std::optional<io::Image> read() override { return images_.pop(); }

  std::vector<std::string> notes() const override {
    const std::scoped_lock lock(mutex_);
    return notes_;
  }

  io::Decoding decoding() const override {
    const std::scoped_lock lock(mutex_);
    return decoding_;
  }

 private:
  void fill(std::int64_t count) {
    try {
      for (; count > 0; --count) {
        auto image = source_->read();
        copy_notes();
        if (!image || !images_.push(std::move(*image))) break;
      }
      images_.close();
    } catch (...) {
      images_.close(std::current_exception());
    }
  }

  void copy_notes() {
    const std::scoped_lock lock(mutex_);
    notes_ = source_->notes();
    decoding_ = source_->decoding();
  }

  std::unique_ptr<io::VideoReader> source_;
  mutable std::mutex mutex_;
  std::vector<std::string> notes_;
  io::Decoding decoding_;
  Channel<io::Image> images_{kFramesAhead};
  std::jthread thread_;
};

/// The request's frames, and those that the offsets from `least` to `most` reach from them.
Clip open_clip(const std::string& path, const std::string& mask, const Request& request,
               io::ReadOptions options, int least, int most) {
  options.first = std::max<std::int64_t>(request.start + least, 0);
  options.end = request.start + request.frames + most;
  auto reader = io::open_video(path, options);
  if (!mask.empty()) reader = io::with_mask(std::move(reader), mask, options);
  const std::int64_t first = reader->start_at(options.first);
  return {std::make_unique<ReadAhead>(std::move(reader), options.end - first), first};
}

/// `bench` and `verify` place the frames themselves.
std::shared_ptr<io::NvdecGpu> gpu_for(const Request& request) {
  if (request.decoder == io::Decoder::cpu) return nullptr;
  const bool resident = request.command == Command::estimate || request.writes_video();
  return std::make_shared<io::NvdecGpu>(request.decoder, request.settings, request.execution,
                                        resident);
}

bool is_full(const Clip& clip) { return clip.reader->info().range == io::ColourRange::full; }

const char* range_name(const Clip& clip) {
  if (clip.reader->info().range == io::ColourRange::unknown) return "not stated (usually limited)";
  return is_full(clip) ? "full" : "limited";
}

int frames_before(const Request& request) {
  return request.stats.empty() ? 0 : SceneAnalyser::kFramesBefore;
}

int frames_after(const Request& request) {
  return request.stats.empty() ? 0 : SceneAnalyser::kFramesAfter;
}

SequenceOptions sequence_options(const Request& request, const io::HintFile& hints,
                                 const JobOptions& options, const Clips& clips) {
  // The statistics prepare each frame of a batch, and one more.
  const bool few = !request.stats.empty() && request.execution.backend != Backend::cuda &&
                   io::thread_count(request.execution.threads) < 4 && !clips.estimator;
  return {.offsets = request.offsets,
          .second_clip = !request.reference.empty(),
          .bi = request.joint,
          .history = frames_before(request),
          .batch = request.batch == 0 && few ? 4 : request.batch,
          .hints = [&hints](auto frame, auto reference) { return hints.find(frame, reference); },
          .estimator = clips.estimator ? clips.estimator : options.estimator};
}

const io::Image& image_of(const SharedFrame& frame) { return *static_cast<io::Image*>(frame->tag); }

}  // namespace

std::optional<SequenceFrame> read_from(Clip& clip) {
  auto read = clip.reader->read();
  if (!read) return std::nullopt;
  const auto image = std::make_shared<io::Image>(std::move(*read));
  return SequenceFrame{image->format, image->view, image, image.get(), clip.next++};
}

void check_start(const Request& request, const Clip& input) {
  if (input.next == 0) io::fail("the input has no frames; check the program that wrote it");
  if (input.next > request.start) return;
  io::fail("--start {} is past the end of the input; its last frame is {}{}", request.start,
           input.next - 1,
           request.damage == io::OnDamage::error ? "" : ", or damage ends it there");
}

void warn_of(const BackendInfo& backend) {
  if (!backend.warning.empty())
    std::fprintf(stderr, "me-cli: warning: %s\n", backend.warning.c_str());
}

Clips open_clips(const Request& request) {
  const io::ReadOptions options{
      .chroma = request.settings.chroma || request.writes_video(),
      .threads = request.execution.threads,
      .size = request.size,
      .pixel_format = request.pixel_format,
      .network = request.network,
      .outputs = request.files_written(),
      .damage = request.damage,
      .for_viewing = request.command == Command::draw && !request.settings.chroma,
      .gpu = gpu_for(request)};
  const auto [least, most] = std::ranges::minmax(request.offsets);
  const int own_least = -frames_before(request), own_most = frames_after(request);
  Clips clips;
  if (request.reference.empty()) {
    clips.input = open_clip(request.input, request.mask, request, options,
                            std::min(least, own_least), std::max(most, own_most));
  } else {
    clips.input = open_clip(request.input, request.mask, request, options, own_least, own_most);
    clips.reference = open_clip(request.reference, "", request, options, least, most);
  }
  if (options.gpu) clips.estimator = options.gpu->estimator();
  return clips;
}

std::vector<std::string> notes_on(const Clips& clips) {
  std::vector<std::string> notes;
  for (const Clip* clip : {&clips.input, &clips.reference}) {
    if (!clip->reader) continue;
    const io::VideoInfo& info = clip->reader->info();
    std::ranges::move(clip->reader->notes(), std::back_inserter(notes));
    if (info.interlacing == 'p') continue;
    notes.push_back(io::text("the {} {} interlaced; frames are searched whole, not as fields",
                             clip == &clips.input ? "input" : "reference",
                             info.interlacing == '?' ? "may be" : "is"));
  }
  if (!clips.reference.reader) return notes;
  const char* ours = range_name(clips.input);
  if (const char* theirs = range_name(clips.reference);
      is_full(clips.input) != is_full(clips.reference)) {
    notes.push_back(
        io::text("the input's colour range is {} and the reference's is {}; levels are "
                 "matched as stored, so convert one, or add --fades",
                 ours, theirs));
  }
  return notes;
}

std::int64_t expected_frames(const Request& request, const io::VideoInfo& info) {
  if (info.frames > 0)
    return std::clamp<std::int64_t>(info.frames - request.start, 1, request.frames);
  return request.frames == kEndless ? 0 : request.frames;
}

void add_fingerprints(std::span<Job> jobs, bool chroma) {
  std::vector<io::Image> images;
  for (const Job& job : jobs) {
    images.push_back(job.frame);
    images.insert(images.end(), job.references.begin(), job.references.end());
  }
  io::take_fingerprints(images, chroma);
  for (Job& job : jobs) {
    job.fields.origin.samples = io::fingerprint(job.frame, chroma);
    for (std::size_t i = 0; i < job.references.size(); ++i) {
      job.fields.origin.links[i].samples = io::fingerprint(job.references[i], chroma);
    }
  }
}

io::HintFile load_hints(const Request& request) {
  return request.hints.empty() ? io::HintFile() : io::HintFile(request.hints);
}

Jobs::Jobs(const Request& request, const io::HintFile& hints, Clips clips,
           const JobOptions& options)
    : request_(request),
      hints_(hints),
      clips_(std::move(clips)),
      first_searched_(request.start + options.done),
      sequence_(request.settings, options.execution,
                sequence_options(request, hints, options, clips_)) {
  while (!ended_ && clips_.input.next <= request.start) feed();
  check_start(request, clips_.input);
  first_estimator_ = sequence_.estimator();
}

std::vector<std::string> Jobs::notes() const {
  std::vector<std::string> notes = notes_on(clips_);
  if (std::string slow = estimator().slow_path(); !slow.empty()) notes.push_back(std::move(slow));
  return notes;
}

bool Jobs::is_asked_for(std::int64_t number) const {
  return number >= request_.start && number < request_.start + request_.frames;
}

void Jobs::feed() {
  if (sequence_.wants_reference()) return feed_reference();
  std::optional<SequenceFrame> frame = read_from(clips_.input);
  ended_ = !frame;
  if (ended_) return sequence_.finish();
  if (frame->number == request_.start) format_ = frame->format;
  frame->skip_search = frame->number < first_searched_ || !is_asked_for(frame->number);
  sequence_.push(std::move(*frame));
}

void Jobs::feed_reference() {
  std::optional<SequenceFrame> frame = read_from(clips_.reference);
  if (!frame) return sequence_.finish_references();
  sequence_.push_reference(std::move(*frame));
}

std::vector<Job> Jobs::take(std::size_t most) {
  std::vector<Job> jobs;
  while (jobs.size() < most && !failure_) {
    try {
      if (std::optional<Job> job = next_job()) {
        jobs.push_back(std::move(*job));
      } else if (ended_ || !jobs.empty()) {
        break;
      } else {
        feed_or_stop();
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
  if (jobs.empty() && (failure_ || bad_input_)) {
    std::rethrow_exception(failure_ ? failure_ : bad_input_);
  }
  return jobs;
}

std::optional<Job> Jobs::next_job() {
  while (std::ssize(waiting_) <= frames_after(request_)) {
    std::optional<FrameResult> result = sequence_.take();
    if (!result && (!ended_ || waiting_.empty())) return std::nullopt;
    if (!result) break;
    warn_of_fallback(result->estimator);
    if (result->frame->number >= request_.start) waiting_.push_back(std::move(*result));
  }
  FrameResult result = std::move(waiting_.front());
  waiting_.pop_front();
  if (!is_asked_for(result.frame->number)) return next_job();
  return job_of(result);
}

/// A frame that still waits for a reference is left out, since it would lack a field.
void Jobs::feed_or_stop() {
  try {
    feed();
  } catch (...) {
    // A fault among the frames that only the statistics look ahead to is none of this job's.
    const int reach = std::max(std::ranges::max(request_.offsets), 0);
    const bool beyond = request_.reference.empty() && !request_.stats.empty() &&
                        clips_.input.next - reach - request_.start >= request_.frames;
    if (!beyond) bad_input_ = std::current_exception();
    ended_ = true;
    sequence_.flush();
  }
}

Job Jobs::job_of(FrameResult& result) const {
  const std::int64_t number = result.frame->number;
  Job job{.frame = image_of(result.frame), .fields = {number, {}, std::move(result.joint)}};
  const Format& format = job.frame.format;
  for (const SharedFrame& misfit : result.misfits) {
    if (misfit->format.size == format.size) {
      io::fail("frame {} is {}, but its reference {} is {}; convert them to one pixel format",
               number, io::describe(format), misfit->number, io::describe(misfit->format));
    }
    job.misfits.push_back(misfit->format.size);
  }
  for (const SharedFrame& frame : result.history) job.earlier.push_back(image_of(frame));
  for (const FrameResult& next : waiting_) job.later.push_back(image_of(next.frame));
  job.fields.origin = {format.size, format.depth};
  const bool recorded = !request_.first_mvf().empty();
  for (auto& [reference, field, hints] : result.references) {
    if (!field) hints = hints_.find(number, reference->number);
    job.references.push_back(image_of(reference));
    job.fields.pairs.push_back({reference->number, std::move(field)});
    job.fields.origin.links.push_back(
        {reference->number, 0, recorded ? io::fingerprint(hints) : 0});
  }
  return job;
}

void Jobs::warn_of_fallback(const Estimator& estimator) {
  if (!estimator.backend().warning.empty() && !std::exchange(warned_, true))
    warn_of(estimator.backend());
}

}  // namespace mvfield::cli
