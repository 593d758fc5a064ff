#include "kernels/cpu/cpu.hpp"

#include "kernels/cpu/scorer.hpp"
#include "kernels/cpu/tuned.hpp"
#include "kernels/host/sweep.hpp"

namespace mvfield::kernels {
namespace cpu {
namespace {

template <class Sample>
void halve_rows(const PixelKernels<Sample>& kernels, const search::Surface& from,
                const search::Surface& to, int first_row, int end_row) {
  const int pairs = from.size.width / 2;
  for (int y = first_row; y < end_row; ++y) {
    auto* out = writable_row<Sample>(to, y);
    kernels.halve(from.at<Sample>(0, 2 * y),
                  from.at<Sample>(0, std::min(2 * y + 1, from.size.height - 1)), out, pairs);
    if (pairs < to.size.width) {
      out[pairs] = static_cast<Sample>(search::halved(search::Extended<Sample>{from}, pairs, y));
    }
  }
}

template <class Sample>
std::uint64_t search_generically(const PixelKernels<Sample>& kernels, const Share& share) {
  const search::StageView& view = share.view;
  Scorer<Sample> scorer(view, kernels, share.job_serial);
  if (view.stage->kind == search::StageKind::intra) {
    for_each_block(share, [&](Rect /*patch*/, search::BlockPos pos) {
      view.results[view.index(pos)] = intra_match(view, pos, scorer);
    });
  } else {
    sweep(share, scorer);
  }
  return scorer.scored();
}

template <class Work>
auto with_kernels(const InstructionSet& set, bool deep, Work work) {
  return deep ? work(set.table.deep) : work(set.table.shallow);
}

TunedStage tuned_stage(const InstructionSet& set, const search::StageView& view) {
  if (view.stage->kind != search::StageKind::exhaustive)
    return fits_lanes(view) ? set.steps : nullptr;
  return fits_tree(view) ? set.tree : set.exhaustive;
}

}  // namespace

CpuKernels::CpuKernels(const InstructionSet& set)
    : HostKernels(Backend::cpu, set.name), set_(set) {}

void CpuKernels::halve(const search::Surface& from, const search::Surface& to, int first_row,
                       int end_row, bool deep) const {
  with_kernels(set_, deep,
               [&](const auto& kernels) { halve_rows(kernels, from, to, first_row, end_row); });
}

std::uint64_t CpuKernels::search(const Share& share) const {
  if (const TunedStage stage = tuned_stage(set_, share.view)) return stage(set_, share);
  return with_kernels(set_, share.view.rules->depth > 8,
                      [&](const auto& kernels) { return search_generically(kernels, share); });
}

void CpuKernels::score(const search::StageView& view, std::span<const Candidate> candidates,
                       std::span<Match> matches) const {
  with_kernels(set_, view.rules->depth > 8, [&]<class Sample>(const PixelKernels<Sample>& kernels) {
    Scorer<Sample> scorer(view, kernels, 0);
    score_each(view, candidates, matches, scorer);
  });
}

bool CpuKernels::fuses_tree(const search::StageView& view) const {
  return set_.tree != nullptr && fits_tree(view);
}

}  // namespace cpu

std::unique_ptr<const HostKernels> cpu_kernels(Simd simd) {
  return std::make_unique<cpu::CpuKernels>(cpu::instruction_set(simd));
}

}  // namespace mvfield::kernels
