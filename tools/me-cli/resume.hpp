// Takes up a job where its .mvf file ends.
#pragma once

#include "io/vectors/mvf/file.hpp"
#include "tools/me-cli/outputs.hpp"

namespace mvfield::cli {

class EarlierRun {
 public:
  /// Finds the partial file or else the finished one, if the request asks to resume. Throws if that
  /// is of another job.
  EarlierRun(const Request& request, const io::HintFile& hints);

  /// The output that it goes on with, or "" if there is nothing to resume.
  std::string output() const { return file_ ? request_.first_mvf() : ""; }
  std::int64_t frames() const { return file_ ? file_->index().count : 0; }

  /// The request, without the frames that need not be read again.
  const Request& rest() const { return rest_; }
  /// How many of that one's frames are done.
  std::int64_t done_of_rest() const { return frames() - (rest_.start - request_.start); }
  /// On what was not checked. It is empty if all was.
  std::string note() const;

  /// Call it before the outputs are opened, so that the wrong input empties no partial file.
  void check_first_frame(Jobs& jobs);
  /// Takes the jobs that are done already, checks that their inputs are unchanged, and gives all
  /// the stored rows to the other outputs. Only then is the file touched, and added to `outputs`.
  void catch_up(Jobs& jobs, Outputs& outputs);

 private:
  void check_header(const io::MvfHeader& header) const;
  void leap();
  Job checked_job(std::int64_t frame, Jobs& jobs);
  void check_hints(std::int64_t frame);
  [[noreturn]] void refuse(const std::string& difference) const;

  const Request& request_;
  const io::HintFile& hints_;
  Request rest_;
  std::optional<io::MvfReader> file_;
  std::optional<Job> first_job_;  ///< Checked, but not yet given to the outputs.
};

}  // namespace mvfield::cli
