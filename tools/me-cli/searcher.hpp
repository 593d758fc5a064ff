// Feeds jobs to an estimator. Every command searches through it, so `bench` times what `estimate`
// runs.
#pragma once

#include <functional>
#include <vector>

#include "io/vectors/hints.hpp"
#include "mvfield/estimator.hpp"
#include "tools/me-cli/jobs.hpp"

namespace mvfield::cli {

/// Gathers pairs into batches, and submits each while the one before is in flight. A picture is
/// prepared just before its first search and released after its last, while it is still in the
/// cache.
class Searcher {
 public:
  /// Receives finished jobs in order, and may take them.
  using Sink = std::function<void(std::vector<Job>&)>;

  Searcher(const Request& request, const io::HintFile& hints, Estimator estimator, Sink sink);

  void add(Job job);
  /// Finishes every job that was added.
  void flush();
  /// Searches all of `jobs`. If it throws, the jobs before the fault still reach the sink.
  void run(JobSource& jobs);

 private:
  struct Prepared {
    SharedPicture picture;
    Frame frame;
  };

  /// In the order that lets the work finish before its frames go, and those before their pixels.
  struct Batch {
    std::vector<Job> jobs;
    std::vector<std::vector<Hint>> hints;
    std::vector<Pair> pairs;
    std::vector<Field> fields;
    Pending pending;
  };

  void switch_format(const Format& format);
  Frame prepared(const SharedPicture& picture);
  void submit();
  void complete(Batch& batch);
  void warn_of_fallback();

  const Request& request_;
  const io::HintFile& hints_;
  Estimator estimator_;
  Sink sink_;
  std::vector<Prepared> prepared_;
  Batch filling_;
  Batch in_flight_;
  bool warned_ = false;
};

io::HintFile load_hints(const Request& request);
/// Also notes their fingerprint in the job.
std::vector<Hint> hints_for(Job& job, std::size_t pair, const io::HintFile& hints);

/// The request's Execution, held to the CPU if an estimator is on that. One that names a GPU would
/// not let the CPU take over.
Execution execution_like(const Request& request, const Estimator& estimator);

/// The pairs in one call to the estimator.
int batch_size(const Request& request, const Estimator& estimator);

}  // namespace mvfield::cli
