#pragma once

#include <cstdint>

#include "tools/me-cli/results.hpp"

namespace mvfield::cli {

/// A bar on standard error, if that is a terminal and the job is long. It leaves no trace.
class Progress {
 public:
  /// `frames` is 0 if the length is unknown.
  explicit Progress(std::int64_t frames);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(std::int64_t done);

 private:
  std::int64_t total_;
  bool on_terminal_;
  bool drawn_ = false;
  Stopwatch stopwatch_;
  double next_draw_;
};

}  // namespace mvfield::cli
