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
std::uint64_t search_block_by_block(const InstructionSet& set, const Share& share) {
  const search::StageView& view = share.view;
  Scorer<Sample> scorer(set, share);
  if (view.stage->kind == search::StageKind::intra) {
    for_each_block(share, [&](Rect /*patch*/, search::BlockPos pos) {
      view.results[view.index(pos)] = intra_match(view, pos, scorer);
    });
  } else {
    sweep(share, scorer);
  }
  return scorer.scored();
}

template <class Sample>
[[gnu::flatten]] void predict_block(const PixelKernels<Sample>& kernels,
                                    const Prediction& prediction) {
  const search::Rules& rules = prediction.rules;
  const Size size = prediction.size;
  Predictor<Sample> predictor(rules, kernels);
  const auto from = [&](const Prediction::Source& source, Rows<Sample> spare) {
    const Rect area{source.x, source.y, size.width, size.height};
    if (prediction.is_chroma) return predictor.chroma(source.plane, area, source.vector, spare);
    Luma<Sample> luma{source.plane, source.weight};
    if (source.serial != 0 && rules.filter == Filter::h264 && !search::is_whole(source.vector)) {
      luma.cache = &HalfPixelCache<Sample>::of_thread(source.serial, source.plane, kRowsForCallers,
                                                      rules, kernels);
    }
    return predictor.luma(luma, area, prediction.block, source.vector, spare);
  };
  const Rows<Sample> to{static_cast<Sample*>(prediction.to.data),
                        prediction.to.stride / std::ptrdiff_t{sizeof(Sample)}};
  BlockBuffer<Sample> spare[2];
  const bool is_joint = prediction.sources.size() == 2;
  // Only a whole-pixel match may be gathered, and so written beyond the block's own columns.
  const Vector v = prediction.sources[0].vector;
  const bool in_place = !is_joint && !prediction.is_chroma && !search::is_whole(v);
  const Rows<const Sample> first = from(prediction.sources[0], in_place ? to : spare[0].rows());
  if (in_place) return;
  kernels.average(first, is_joint ? from(prediction.sources[1], spare[1].rows()) : first, to, size);
}

/// Sums and sums of squares are the distances from black.
template <class Sample>
Weight weigh_pair(const PixelKernels<Sample>& kernels, const search::StageView& view) {
  static constexpr Sample kBlack[kMaxBlockSide] = {};
  const Rows<const Sample> black{kBlack, 0};
  const auto sad = kernels.distortion[static_cast<int>(Metric::sad)];
  const auto ssd = kernels.distortion[static_cast<int>(Metric::ssd)];
  const MaskIndex mask(view);
  const auto with_match = [&](search::BlockPos pos, auto by_samples, auto by_kernels) {
    const auto [area, dx, dy] = search::matched_area(view, pos);
    if (area.empty() || mask.touches(area)) return by_samples();
    return by_kernels(rows_of<Sample>(view.current(), area.x, area.y),
                      rows_of<Sample>(view.reference(), area.x + dx, area.y + dy),
                      Size{area.width, area.height});
  };
  const auto moments = [&](search::BlockPos pos) {
    return with_match(
        pos, [&] { return search::block_moments<Sample>(view, pos); },
        [&](auto own, auto match, Size size) {
          return search::Moments{std::uint64_t(size.width) * size.height, sad(own, black, size),
                                 ssd(own, black, size), sad(match, black, size),
                                 ssd(match, black, size)};
        });
  };
  const auto trial = [&](search::BlockPos pos, Weight weight) {
    return with_match(
        pos, [&] { return search::block_trial<Sample>(view, pos, weight); },
        [&](auto own, auto match, Size size) {
          BlockBuffer<Sample> weighted;
          kernels.weigh(match, weighted.rows(), size, weight, view.rules->peak());
          return search::Trial{sad(own, match, size), sad(own, weighted.rows(), size)};
        });
  };
  return weigh_blocks(view.grid, moments, trial);
}

template <class Work>
auto with_kernels(const InstructionSet& set, bool deep, Work work) {
  return deep ? work(set.table.deep) : work(set.table.shallow);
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
  return share.view.rules->depth > 8 ? search_block_by_block<std::uint16_t>(set_, share)
                                     : search_block_by_block<std::uint8_t>(set_, share);
}

void CpuKernels::score(const Share& share, const Scoring& scoring, int first, int end) const {
  with_kernels(set_, share.view.rules->depth > 8, [&]<class Sample>(const PixelKernels<Sample>&) {
    Scorer<Sample> scorer(set_, share);
    score_each(share.view, scoring, first, end, scorer);
  });
}

void CpuKernels::predict(const Prediction& prediction) const {
  with_kernels(set_, prediction.rules.depth > 8,
               [&](const auto& kernels) { predict_block(kernels, prediction); });
}

void CpuKernels::blend(const TileRow& row) const { set_.blend(row); }

Weight CpuKernels::weigh(const search::StageView& view) const {
  return with_kernels(set_, view.rules->depth > 8,
                      [&](const auto& kernels) { return weigh_pair(kernels, view); });
}

std::string CpuKernels::slow_path(const search::Plan& plan) const {
  return set_.steps != nullptr ? cpu::slow_path(plan)
                               : "the portable kernels are in use, which are several times as slow "
                                 "as the vector ones";
}

bool CpuKernels::fuses_tree(const search::StageView& view) const {
  return set_.tree != nullptr && fits_tree(view);
}

}  // namespace cpu

std::unique_ptr<const HostKernels> cpu_kernels(Simd simd) {
  return std::make_unique<cpu::CpuKernels>(cpu::instruction_set(simd));
}

}  // namespace mvfield::kernels
