// The reference and the CPU back end share their memory and threads, and differ in these kernels.
#pragma once

#include <memory>
#include <span>

#include "kernels/backend.hpp"
#include "search/rules/job.hpp"

namespace mvfield::kernels {

struct Blend;

/// A rectangle of one stage's patches.
struct Share {
  const search::StageView& view;
  Rect patches;
  /// Never repeats, so that what a thread caches for a job cannot stale.
  std::uint64_t job_serial;
  std::span<const std::uint64_t, 2> references;  ///< Task::serials.
};

/// A row of the temporal filter's tiles. All rows start with its first tile, and go on for
/// kBlendSlack samples after its last.
struct TileRow {
  static constexpr int kBlendSlack = 128;

  const Blend& blend;
  int tiles;
  const std::uint16_t* tolerances;  ///< For each tile. Those of the slack are 1.
  const std::uint16_t* emphases;
  const void* samples;        ///< Eight rows of the frame. Each prediction's come later,
  std::ptrdiff_t plane_step;  ///< by this many samples.
  std::int16_t* changes;      ///< Eight rows, which are added to.
  std::ptrdiff_t stride;      ///< Of both, in samples.
};

/// By the rules of blend_rules.hpp, a tile at a time.
void blend_tiles(const TileRow& row);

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
  virtual void blend(const TileRow& row) const { blend_tiles(row); }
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

/// Fills rows of `to` by search::detail_of().
void extract_detail(const search::Surface& from, const search::Surface& to, int level, int depth,
                    int first_row, int end_row);

/// For surfaces whose memory is our own.
template <class Sample>
Sample* writable_row(const search::Surface& surface, int y) {
  return const_cast<Sample*>(surface.at<Sample>(0, y));
}

}  // namespace mvfield::kernels
