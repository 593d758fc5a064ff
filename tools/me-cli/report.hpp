// Results in words (report.cpp) and as JSON (json.cpp), and progress on the way to them.
// Each string ends with a newline.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/vectors/mvf/convert.hpp"
#include "mvfield/devices.hpp"
#include "tools/me-cli/commands.hpp"
#include "tools/me-cli/request.hpp"

namespace mvfield::cli {

std::string as_text(const Request& request, const EstimateResult& result);
std::string as_text(const Request& request, const FilterResult& result);
std::string as_text(const Request& request, const BenchResult& result);
std::string as_text(const Request& request, const VerifyResult& result);
std::string as_text(const Request& request, const io::Conversion& result);
std::string as_text(const Request& request, const std::vector<Device>& devices);

std::string as_json(const Request& request, const EstimateResult& result);
std::string as_json(const Request& request, const FilterResult& result);
std::string as_json(const Request& request, const BenchResult& result);
std::string as_json(const Request& request, const VerifyResult& result);
std::string as_json(const Request& request, const io::Conversion& result);
std::string as_json(const Request& request, const std::vector<Device>& devices);

std::string stats_line(std::int64_t frame, double seconds, const FrameStats& stats);

std::string_view name_of(Memory memory);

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
