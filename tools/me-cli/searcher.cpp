#include "tools/me-cli/searcher.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace mvfield::cli {
namespace {

/// With the caller's thread alone nothing can overlap, and a second batch only crowds the cache.
bool works_in_background(const BackendInfo& backend) {
  return backend.backend == Backend::cuda || backend.backend == Backend::hip || backend.threads > 1;
}

}  // namespace

Searcher::Searcher(const Request& request, const io::HintFile& hints, Estimator estimator,
                   Sink sink)
    : request_(request), hints_(hints), estimator_(std::move(estimator)), sink_(std::move(sink)) {}

void Searcher::switch_format(const Format& format) {
  flush();
  prepared_.clear();
  estimator_ = Estimator(format, request_.settings, execution_like(request_, estimator_));
}

Frame Searcher::prepared(const SharedPicture& picture) {
  const auto found = std::ranges::find(prepared_, picture, &Prepared::picture);
  if (found != prepared_.end()) return found->frame;
  prepared_.push_back({picture, estimator_.prepare(picture->image.view)});
  return prepared_.back().frame;
}

void Searcher::add(Job job) {
  const std::int64_t number = job.frame->number;
  if (!job.references.empty() && job.frame->image.format != estimator_.format()) {
    switch_format(job.frame->image.format);
  }
  Job& added = filling_.jobs.emplace_back(std::move(job));
  for (std::size_t pair = 0; pair < added.references.size(); ++pair) {
    filling_.pairs.push_back(
        {.frame = prepared(added.frame),
         .reference = prepared(added.references[pair]),
         .hints = filling_.hints.emplace_back(hints_for(added, pair, hints_))});
  }
  for (Prepared& entry : prepared_) {
    if (entry.picture->last_job <= number) entry.frame = {};
  }
  std::erase_if(prepared_, [](const Prepared& entry) { return !entry.frame; });
  // Jobs without pairs hold pictures too, so they must not pile up.
  const auto load = std::max(std::ssize(filling_.pairs), std::ssize(filling_.jobs) - 1);
  if (load >= batch_size(request_, estimator_)) submit();
}

void Searcher::submit() {
  filling_.fields.resize(filling_.pairs.size());
  if (!filling_.pairs.empty())
    filling_.pending = estimator_.submit(filling_.pairs, filling_.fields);
  complete(in_flight_);
  std::swap(filling_, in_flight_);
  if (!works_in_background(estimator_.backend())) complete(in_flight_);
}

void Searcher::complete(Batch& batch) {
  if (!batch.pairs.empty()) std::exchange(batch.pending, {}).wait();
  std::size_t next = 0;
  for (Job& job : batch.jobs) {
    if (request_.joint && job.references.size() >= 2) {
      const auto pairs = std::span(batch.pairs).subspan(next);
      job.fields.joint =
          estimator_.refine_jointly({pairs[0].frame, pairs[0].reference, batch.fields[next],
                                     pairs[1].reference, batch.fields[next + 1]});
    }
    for (io::PairField& pair : job.fields.pairs) pair.field = std::move(batch.fields[next++]);
  }
  warn_of_fallback();
  batch.pairs.clear();
  batch.hints.clear();
  batch.fields.clear();
  if (!batch.jobs.empty()) sink_(batch.jobs);
  batch.jobs.clear();
}

void Searcher::warn_of_fallback() {
  const std::string& warning = estimator_.backend().warning;
  if (warning.empty() || std::exchange(warned_, true)) return;
  std::fprintf(stderr, "me-cli: warning: %s\n", warning.c_str());
}

void Searcher::flush() {
  submit();
  complete(in_flight_);
}

void Searcher::run(JobSource& jobs) {
  for (;;) {
    std::optional<Job> job;
    try {
      job = jobs.next();
    } catch (...) {
      flush();
      throw;
    }
    if (!job) return flush();
    add(std::move(*job));
  }
}

io::HintFile load_hints(const Request& request) {
  return request.hints.empty() ? io::HintFile() : io::HintFile(request.hints);
}

std::vector<Hint> hints_for(Job& job, std::size_t pair, const io::HintFile& hints) {
  io::Origin::Link& link = job.fields.origin.links[pair];
  std::vector<Hint> found = hints.find(job.frame->number, link.reference);
  link.hints = io::fingerprint(found);
  return found;
}

Execution execution_like(const Request& request, const Estimator& estimator) {
  Execution execution = request.execution;
  if (estimator.backend().backend == Backend::cpu) execution.backend = Backend::cpu;
  return execution;
}

int batch_size(const Request& request, const Estimator& estimator) {
  return request.batch > 0 ? request.batch : estimator.batch_size();
}

}  // namespace mvfield::cli
