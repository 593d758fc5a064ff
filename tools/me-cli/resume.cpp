#include "tools/me-cli/resume.hpp"

#include <filesystem>
#include <utility>

#include "io/files/text.hpp"
#include "tools/me-cli/report.hpp"

namespace mvfield::cli {
namespace {

/// A run that was killed before its header was whole left nothing to go on with.
bool has_begun(const std::string& path, const io::MvfHeader& header) {
  if (!std::filesystem::is_regular_file(path)) return false;
  const std::string start = io::mvf_start(header);
  io::InputFile file(path);
  return file.remaining() >= start.size() || !start.starts_with(file.peek(start.size()));
}

/// Checking every frame of a compressed input would take as long as decoding it did. Statistics are
/// not stored, so with those it is decoded anyway.
bool is_worth_seeking(const Request& request) {
  const io::ReadOptions raw{.size = request.size, .pixel_format = request.pixel_format};
  bool compressed = false;
  for (const std::string& path : {request.input, request.reference, request.mask}) {
    std::error_code unreadable;
    if (path.empty()) continue;
    if (path == "-" || std::filesystem::is_other(path, unreadable)) return false;
    compressed |= path != request.mask && io::needs_ffmpeg(path, raw);
  }
  return compressed && request.stats.empty();
}

}  // namespace

EarlierRun::EarlierRun(const Request& request, const io::HintFile& hints)
    : request_(request), hints_(hints), rest_(request) {
  constexpr std::int64_t kQuickToCheck = 64;
  if (!request.resume) return;
  const io::MvfHeader header(request.layout(), request.source());
  for (const std::string& path : {io::partial_of(request.first_mvf()), request.first_mvf()}) {
    if (!file_ && has_begun(path, header)) file_.emplace(path);
  }
  if (!file_) return;
  check_header(header);
  if (frames() > kQuickToCheck && is_worth_seeking(request)) leap();
}

void EarlierRun::check_header(const io::MvfHeader& header) const {
  if (const std::string change = file_->header().difference(header); !change.empty()) {
    refuse("it was made with " + change);
  }
  if (frames() > 0 && file_->first() != request_.start) {
    refuse(io::text("it was made with --start {}, not {}", file_->first(), request_.start));
  }
  if (frames() > request_.frames) {
    refuse(
        io::text("it holds {} frames, which is more than --frames {}", frames(), request_.frames));
  }
}

/// Checks the first frame now, and leaves the last as the first of the rest.
void EarlierRun::leap() {
  Request first = request_;
  first.frames = 1;
  first.decoder = io::Decoder::cpu;
  Jobs jobs(first, hints_, open_clips(first),
            {.execution = {.backend = Backend::cpu, .threads = 1}, .done = 1});
  checked_job(file_->first(), jobs);
  rest_.start = file_->end() - 1;
  if (rest_.frames != kEndless) rest_.frames -= frames() - 1;
}

std::string EarlierRun::note() const {
  if (rest_.start == request_.start) return "";
  return io::text("of the frames that were done, only {} and {} were compared with the input",
                  request_.start, rest_.start);
}

Job EarlierRun::checked_job(std::int64_t frame, Jobs& jobs) {
  std::vector<Job> next = jobs.take(1);
  if (next.empty())
    refuse(io::text("it was made from another source, which had a frame {}", frame));
  add_fingerprints(next, request_.settings.chroma);
  if (next[0].fields.origin != file_->origin(frame)) {
    refuse(io::text("it was made from another source, mask or hints, as frame {} shows", frame));
  }
  return std::move(next[0]);
}

void EarlierRun::check_hints(std::int64_t frame) {
  if (request_.hints.empty()) return;
  for (const io::Origin::Link& link : file_->origin(frame).links) {
    if (link.hints == io::fingerprint(hints_.find(frame, link.reference))) continue;
    refuse(io::text("it was made with other hints, as frame {} shows", frame));
  }
}

void EarlierRun::check_first_frame(Jobs& jobs) {
  if (frames() > 0) first_job_ = checked_job(rest_.start, jobs);
}

void EarlierRun::catch_up(Jobs& jobs, Outputs& outputs) {
  if (!file_) return;
  Progress progress(frames());
  for (std::int64_t frame = file_->first(); frame < file_->end(); ++frame) {
    std::optional<Job> job;
    if (frame < rest_.start) check_hints(frame);
    if (frame == rest_.start) job = std::exchange(first_job_, {});
    if (frame > rest_.start) job = checked_job(frame, jobs);
    outputs.replay(request_.outputs.size() > 1 ? file_->read(frame) : io::FrameRows{},
                   job ? &*job : nullptr);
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

}  // namespace mvfield::cli
