// The commands that search, and what each finds. report.hpp puts that into words and into JSON.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mvfield/analysis.hpp"
#include "mvfield/estimator.hpp"
#include "tools/me-cli/jobs.hpp"

namespace mvfield::cli {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

struct Tally {
  std::int64_t frames = 0;
  std::int64_t pairs = 0;
  std::int64_t misfits = 0;
  std::pair<Size, Size> last_misfit{};  ///< A frame's size, and its reference's.
  std::int64_t blocks = 0;
  std::uint64_t candidates = 0;
  std::int64_t skipped_hints = 0;

  void add(const Job& job) {
    ++frames;
    misfits += std::ssize(job.misfits);
    if (!job.misfits.empty()) last_misfit = {job.frame.format.size, job.misfits.back()};
    for (const io::PairField& pair : job.fields.pairs) {
      ++pairs;
      blocks += pair.field.grid().count();
      candidates += pair.field.candidates_scored();
      skipped_hints += pair.field.skipped_hints();
    }
  }

  double candidates_per_block() const {
    return blocks == 0 ? 0 : static_cast<double>(candidates) / static_cast<double>(blocks);
  }
};

struct Run {
  Format format;  ///< Of the first frame.
  Settings settings;
  BackendInfo backend;
  Tally tally{};
  double seconds = 0;
  std::vector<std::string> notes{};
  io::Decoding decoding{};

  static Run of(const Jobs& jobs, const Tally& tally, double seconds) {
    const Estimator& estimator = jobs.estimator();
    return {jobs.format(), estimator.settings(), estimator.backend(), tally,
            seconds,       jobs.notes(),         jobs.decoding()};
  }
  double pairs_per_second() const { return static_cast<double>(tally.pairs) / seconds; }
};

/// Of luma, in dB. Infinite where the pictures are equal.
struct Psnr {
  double compensated = 0;
  double uncompensated = 0;
  std::int64_t frames = 0;
  bool sampled = false;  ///< Some predicted frames were not measured.
};

struct EstimateResult {
  Run run;
  std::optional<Psnr> psnr;
  std::int64_t resumed = 0;  ///< Frames that an earlier run had done. The tally leaves them out.
  std::optional<std::int64_t> cuts{};  ///< With --stats.
};

struct Latency {
  double median_seconds = 0;
  double least_seconds = 0;
};

struct BenchResult {
  Run run;
  int batch = 0;
  std::optional<Latency> latency{};
};

struct Verdict {
  BackendInfo backend;
  std::int64_t differing_frames = 0;
  std::string first_difference{};
};

struct VerifyResult {
  Run run;  ///< The reference's.
  std::vector<Verdict> verdicts{};
  std::optional<Audit> audit{};

  bool identical() const {
    return std::ranges::none_of(verdicts, [](const Verdict& v) { return v.differing_frames > 0; });
  }
};

struct FilterResult {
  Run run;  ///< Its pairs are the neighbours that were blended.
  std::int64_t filtered = 0;
  std::int64_t scene_cuts = 0;
  std::array<double, 3> sigma{};  ///< The mean over the frames.
};

/// Runs `denoise` or `prefilter`.
FilterResult filter(const Request& request);

/// Runs `estimate`, `draw` or `compensate`, which differ only in their outputs.
EstimateResult estimate(const Request& request);

BenchResult bench(const Request& request);

VerifyResult verify(const Request& request);

}  // namespace mvfield::cli
