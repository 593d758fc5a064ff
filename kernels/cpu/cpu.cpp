#include "kernels/cpu/cpu.hpp"

#include "kernels/cpu/avx2/avx2.hpp"
#include "kernels/cpu/intra.hpp"
#include "kernels/host/sweep.hpp"
#include "mvfield/error.hpp"

namespace mvfield::kernels {
namespace cpu {
namespace {

bool uses_avx2(Simd simd) {
  if (simd == Simd::avx2 && !avx2::is_supported()) {
    throw BackendError("this processor has no AVX2; set simd to auto or portable");
  }
  return simd != Simd::portable && avx2::is_supported();
}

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
    for_each_cell(share, [&](Rect /*patch*/, search::Cell cell) {
      view.results[view.index(cell)] = intra_match(view, cell, scorer);
    });
  } else {
    sweep(share, scorer);
  }
  return scorer.scored();
}

/// The functions of HostKernels for one instruction set.
template <Simd Set>
struct Entries {
  template <class Work>
  static auto with_kernels(bool deep, Work work) {
    const KernelTable& table = kernel_table(Set);
    return deep ? work(table.deep) : work(table.shallow);
  }

  static void halve(const search::Surface& from, const search::Surface& to, int first_row,
                    int end_row, bool deep) {
    with_kernels(deep,
                 [&](const auto& kernels) { halve_rows(kernels, from, to, first_row, end_row); });
  }

  static std::uint64_t search_share(const Share& share) {
    if constexpr (Set == Simd::avx2) {
      if (const auto scored = avx2::search_tuned(share)) return *scored;
    }
    return with_kernels(share.view.rules->depth > 8,
                        [&](const auto& kernels) { return search_generically(kernels, share); });
  }

  static void score(const search::StageView& view, std::span<const Candidate> candidates,
                    std::span<Match> matches) {
    with_kernels(view.rules->depth > 8, [&]<class Sample>(const PixelKernels<Sample>& kernels) {
      Scorer<Sample> scorer(view, kernels, 0);
      score_each(view, candidates, matches, scorer);
    });
  }

  static bool fuses_tree(const search::StageView& view) {
    return Set == Simd::avx2 && avx2::fuses_tree(view);
  }

  static constexpr HostKernels kKernels{Backend::cpu, Set == Simd::avx2 ? "avx2" : "portable",
                                        halve,        search_share,
                                        score,        fuses_tree};
};

}  // namespace

const KernelTable& kernel_table(Simd simd) {
  return uses_avx2(simd) ? avx2::table() : portable_table();
}

}  // namespace cpu

const HostKernels& cpu_kernels(Simd simd) {
  return cpu::uses_avx2(simd) ? cpu::Entries<Simd::avx2>::kKernels
                              : cpu::Entries<Simd::portable>::kKernels;
}

}  // namespace mvfield::kernels
