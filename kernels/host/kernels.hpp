// The reference and the CPU back end share their memory and threads, and differ in these kernels.
#pragma once

#include <memory>
#include <span>

#include "kernels/backend.hpp"
#include "search/rules/job.hpp"

namespace mvfield::kernels {

/// A rectangle of one stage's patches.
struct Share {
  const search::StageView& view;
  Rect patches;
  /// Never repeats, so that what a thread caches for a job cannot stale.
  std::uint64_t job_serial;
  std::span<const std::uint64_t, 2> references;  ///< Task::serials.
};

class HostKernels {
 public:
  HostKernels(Backend of, const char* with) : backend(of), instructions(with) {}
  HostKernels(const HostKernels&) = delete;
  HostKernels& operator=(const HostKernels&) = delete;
  virtual ~HostKernels() = default;

  /// Fills rows `first_row` to `end_row` of `to`, the pyramid level after `from`.
  virtual void halve(const search::Surface& from, const search::Surface& to, int first_row,
                     int end_row, bool deep) const = 0;
  /// Runs a stage of any kind but `weigh`. Returns the number of distortions that it computed.
  virtual std::uint64_t search(const Share& share) const = 0;
  /// Scores the candidates from `first` up to `end`. The share has no patches.
  virtual void score(const Share& share, const Scoring& scoring, int first, int end) const = 0;
  virtual void predict(const Prediction& prediction) const = 0;
  /// StageKind::weigh.
  virtual Weight weigh(const search::StageView& view) const = 0;
  /// As Estimator::slow_path().
  virtual std::string slow_path(const search::Plan& /*plan*/) const { return {}; }
  /// search() runs all of Stage::tree_stages when it is given the first.
  virtual bool fuses_tree(const search::StageView& /*view*/) const { return false; }

  const Backend backend;
  const char* const instructions;
};

std::unique_ptr<Executor> make_host_executor(const Setup& setup,
                                             std::unique_ptr<const HostKernels> kernels);

std::string processor_name();

/// For surfaces whose memory is our own.
template <class Sample>
Sample* writable_row(const search::Surface& surface, int y) {
  return const_cast<Sample*>(surface.at<Sample>(0, y));
}

}  // namespace mvfield::kernels
