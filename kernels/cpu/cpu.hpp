// The CPU back end: a tuned stage where an instruction set has one, and otherwise the shared rules
// over its table of kernels.
#pragma once

#include "kernels/host/kernels.hpp"

namespace mvfield::kernels {
namespace cpu {

struct InstructionSet;

class CpuKernels final : public HostKernels {
 public:
  explicit CpuKernels(const InstructionSet& set);

  void halve(const search::Surface& from, const search::Surface& to, int first_row, int end_row,
             bool deep) const override;
  std::uint64_t search(const Share& share) const override;
  void score(const Share& share, const Scoring& scoring, int first, int end) const override;
  void predict(const Prediction& prediction) const override;
  void blend(const TileRow& row) const override;
  Weight weigh(const search::StageView& view) const override;
  std::string slow_path(const search::Plan& plan) const override;
  bool fuses_tree(const search::StageView& view) const override;

 private:
  const InstructionSet& set_;
};

}  // namespace cpu

/// Throws BackendError if the processor lacks a named instruction set.
std::unique_ptr<const HostKernels> cpu_kernels(Simd simd);

}  // namespace mvfield::kernels
