#include "tools/me-cli/resume.hpp"

#include <filesystem>
#include <utility>

#include "io/files/text.hpp"
#include "io/vectors/mvf/file.hpp"
#include "tools/me-cli/progress.hpp"
#include "tools/me-cli/searcher.hpp"

namespace mvfield::cli {
namespace {

/// A run that was killed before its header was whole left nothing to go on with.
bool has_begun(const std::string& path, const io::MvfHeader& header) {
  if (!std::filesystem::is_regular_file(path)) return false;
  const std::string start = io::mvf_start(header);
  io::InputFile file(path);
  return file.remaining() >= start.size() || !start.starts_with(file.peek(start.size()));
}

}  // namespace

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

Job EarlierRun::checked_job(std::int64_t frame, JobSource& jobs, const io::HintFile& hints) {
  std::optional<Job> job = jobs.next();
  if (!job) refuse(io::text("it was made from another source, which had a frame {}", frame));
  for (std::size_t pair = 0; pair < job->references.size(); ++pair) hints_for(*job, pair, hints);
  if (job->fields.origin != file_->origin(frame)) {
    refuse(io::text("it was made from another source, mask or hints, as frame {} shows", frame));
  }
  return std::move(*job);
}

void EarlierRun::check_first_frame(JobSource& jobs, const io::HintFile& hints) {
  if (frames() > 0) first_job_ = checked_job(file_->first(), jobs, hints);
}

void EarlierRun::catch_up(JobSource& jobs, const io::HintFile& hints, Outputs& outputs) {
  if (!file_) return;
  Progress progress(frames());
  for (std::int64_t frame = file_->first(); frame < file_->end(); ++frame) {
    const Job job = first_job_ ? *std::exchange(first_job_, {}) : checked_job(frame, jobs, hints);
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

}  // namespace mvfield::cli
