#include <algorithm>
#include <deque>
#include <iterator>

#include "io/files/text.hpp"
#include "mvfield/devices.hpp"
#include "tools/me-cli/commands.hpp"
#include "tools/me-cli/difference.hpp"
#include "tools/me-cli/progress.hpp"
#include "tools/me-cli/searcher.hpp"

namespace mvfield::cli {
namespace {

/// Enough to keep two batches in flight on a back end, and few enough to hold in memory.
constexpr std::size_t kFramesAtOnce = 16;

/// One back end, which searches a few frames at a time.
class Contender {
 public:
  Contender(const Request& request, const io::HintFile& hints, const Format& format,
            const Execution& execution)
      : request_(with_execution(request, execution)),
        estimator_(format, request.settings, execution),
        searcher_(request_, hints, estimator_, [this](std::vector<Job>& done) {
          std::ranges::move(done, std::back_inserter(done_));
        }) {}

  const Estimator& estimator() const { return estimator_; }

  std::vector<Job> search(const std::vector<Job>& jobs) {
    for (const Job& job : jobs) searcher_.add(job);
    searcher_.flush();
    return std::exchange(done_, {});
  }

 private:
  static Request with_execution(Request request, const Execution& execution) {
    request.execution = execution;
    return request;
  }

  Request request_;
  Estimator estimator_;
  std::vector<Job> done_;
  Searcher searcher_;
};

/// The named back end, or else every device. The cpu back end also runs its portable kernels.
std::vector<Execution> executions_to_verify(const Execution& asked) {
  std::vector<Execution> executions;
  const auto add = [&](Backend backend, int device, Simd simd) {
    executions.push_back(
        {.backend = backend, .threads = asked.threads, .simd = simd, .device = device});
  };
  const bool named = asked.backend != Backend::automatic;
  if (named) add(asked.backend, asked.device, asked.simd);
  for (const Device& device : named ? std::vector<Device>() : devices()) {
    if (device.available && device.backend != Backend::reference) {
      add(device.backend, device.index, asked.simd);
    }
  }
  if ((!named || asked.backend == Backend::cpu) && asked.simd == Simd::automatic) {
    add(Backend::cpu, 0, Simd::portable);
  }
  return executions;
}

std::vector<Job> take_jobs(JobSource& source) {
  std::vector<Job> jobs;
  while (jobs.size() < kFramesAtOnce) {
    auto job = source.next();
    if (!job) break;
    jobs.push_back(std::move(*job));
  }
  return jobs;
}

void judge(const std::vector<Job>& found, const std::vector<Job>& expected, Verdict& verdict) {
  for (std::size_t index = 0; index < expected.size(); ++index) {
    std::string difference = first_difference(found.at(index).fields, expected[index].fields);
    if (!difference.empty() && verdict.differing_frames++ == 0) {
      verdict.first_difference = std::move(difference);
    }
  }
}

/// Audits jobs of any format.
class Audits {
 public:
  explicit Audits(const Request& request) : request_(request) {}

  void add(const Job& job) {
    const io::Image& frame = job.frame->image;
    if (!auditor_ || frame.format != format_) {
      auditor_.emplace(frame.format, request_.settings, request_.execution);
      format_ = frame.format;
    }
    for (std::size_t pair = 0; pair < job.references.size(); ++pair) {
      total_ += auditor_->audit(frame.view, job.references[pair]->image.view,
                                job.fields.pairs[pair].field, request_.audit_blocks);
    }
  }

  const Audit& total() const { return total_; }

 private:
  const Request& request_;
  std::optional<Auditor> auditor_;
  Format format_;
  Audit total_;
};

}  // namespace

VerifyResult verify(const Request& request) {
  const io::HintFile hints = load_hints(request);
  Clips clips = open_clips(request);
  Progress progress(expected_frames(request, clips.input.reader->info()));
  const std::vector notes = notes_on(clips);
  JobSource source(request, std::move(clips));
  Contender reference(request, hints, source.format(),
                      {.backend = Backend::reference, .threads = request.execution.threads});
  VerifyResult result{Run::of(reference.estimator())};
  result.run.notes = notes;
  std::deque<Contender> contenders;
  for (const Execution& execution : executions_to_verify(request.execution)) {
    contenders.emplace_back(request, hints, source.format(), execution);
    result.verdicts.push_back({contenders.back().estimator().backend()});
  }

  Audits audits(request);
  for (auto jobs = take_jobs(source); !jobs.empty(); jobs = take_jobs(source)) {
    const std::vector<Job> expected = reference.search(jobs);
    for (std::size_t index = 0; index < contenders.size(); ++index) {
      judge(contenders[index].search(jobs), expected, result.verdicts[index]);
    }
    for (const Job& job : expected) {
      result.run.tally.add(job);
      if (request.audit) audits.add(job);
    }
    progress.show(result.run.tally.frames);
  }
  if (result.run.tally.pairs == 0) {
    io::fail("there is no pair to verify; give two frames of one size, or check --refs");
  }
  if (request.audit) result.audit = audits.total();
  return result;
}

}  // namespace mvfield::cli
