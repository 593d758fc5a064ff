// Takes up a job where its .mvf file ends.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/vectors/hints.hpp"
#include "io/vectors/mvf/file.hpp"
#include "tools/me-cli/outputs.hpp"

namespace mvfield::cli {

class EarlierRun {
 public:
  /// Finds the partial file or else the finished one, if the request asks to resume. Throws if that
  /// is of another job.
  explicit EarlierRun(const Request& request);

  /// The output that it goes on with, or "" if there is nothing to resume.
  std::string output() const { return file_ ? request_.first_mvf() : ""; }
  std::int64_t frames() const { return file_ ? file_->index().count : 0; }

  /// Call it before the outputs are opened, so that the wrong input empties no partial file.
  void check_first_frame(JobSource& jobs, const io::HintFile& hints);
  /// Takes the jobs that are done already, checks that their inputs are unchanged, and gives their
  /// stored rows to the other outputs. Only then is the file touched, and added to `outputs`.
  void catch_up(JobSource& jobs, const io::HintFile& hints, Outputs& outputs);

 private:
  Job checked_job(std::int64_t frame, JobSource& jobs, const io::HintFile& hints);
  [[noreturn]] void refuse(const std::string& difference) const;

  const Request& request_;
  std::optional<io::MvfReader> file_;
  std::optional<Job> first_job_;  ///< Checked, but not yet given to the outputs.
};

}  // namespace mvfield::cli
