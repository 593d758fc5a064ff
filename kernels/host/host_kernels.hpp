// The reference and the CPU back end share their memory and threads, and differ in these kernels.
#pragma once

#include <memory>
#include <span>

#include "kernels/backend.hpp"
#include "search/stage_view.hpp"

namespace mvfield::kernels {

/// A rectangle of one stage's patches.
struct Share {
  const search::StageView& view;
  Rect patches;
  std::uint64_t
      job_serial;  ///< Never repeats, so that what a thread caches for a job cannot stale.
};

struct HostKernels {
  Backend backend;
  const char* instructions;

  /// Fills rows `first_row` to `end_row` of `to`, the pyramid level after `from`.
  void (*halve)(const search::Surface& from, const search::Surface& to, int first_row, int end_row,
                bool deep);
  /// Runs a stage of any kind but `weigh`. Returns the number of distortions that it computed.
  std::uint64_t (*search)(const Share& share);
  void (*score)(const search::StageView& view, std::span<const Candidate> candidates,
                std::span<Match> matches);
  /// search() runs all of Stage::tree_stages when it is given the first.
  bool (*fuses_tree)(const search::StageView& view);
};

std::unique_ptr<Searcher> make_host_searcher(const Setup& setup, const HostKernels& kernels);

std::string processor_name();

/// For surfaces whose memory is our own.
template <class Sample>
Sample* writable_row(const search::Surface& surface, int y) {
  return const_cast<Sample*>(surface.at<Sample>(0, y));
}

}  // namespace mvfield::kernels
