#include "kernels/reference/reference.hpp"

#include "kernels/host/sweep.hpp"
#include "kernels/reference/scorer.hpp"
#include "search/rules/intra.hpp"

namespace mvfield::kernels {
namespace {

template <class Sample>
void halve_as(const search::Surface& from, const search::Surface& to, int first_row, int end_row) {
  const search::Extended<Sample> source{from};
  for (int y = first_row; y < end_row; ++y) {
    for (int x = 0; x < to.size.width; ++x) {
      writable_row<Sample>(to, y)[x] = static_cast<Sample>(search::halved(source, x, y));
    }
  }
}

template <class Sample>
std::uint64_t search_as(const Share& share) {
  const search::StageView& view = share.view;
  if (view.stage->kind == search::StageKind::intra) {
    for_each_block(share, [&](Rect /*patch*/, search::BlockPos pos) {
      view.results[view.index(pos)] = search::intra_match<Sample>(view, pos);
    });
    return 0;
  }
  reference::Scorer<Sample> scorer(view);
  sweep(share, scorer);
  return scorer.scored();
}

template <class Sample>
void score_as(const search::StageView& view, std::span<const Candidate> candidates,
              std::span<Match> matches) {
  reference::Scorer<Sample> scorer(view);
  score_each(view, candidates, matches, scorer);
}

class ReferenceKernels final : public HostKernels {
 public:
  ReferenceKernels() : HostKernels(Backend::reference, "scalar") {}

  void halve(const search::Surface& from, const search::Surface& to, int first_row, int end_row,
             bool deep) const override {
    (deep ? halve_as<std::uint16_t> : halve_as<std::uint8_t>)(from, to, first_row, end_row);
  }

  std::uint64_t search(const Share& share) const override {
    return (share.view.rules->depth > 8 ? search_as<std::uint16_t>
                                        : search_as<std::uint8_t>)(share);
  }

  void score(const search::StageView& view, std::span<const Candidate> candidates,
             std::span<Match> matches) const override {
    (view.rules->depth > 8 ? score_as<std::uint16_t> : score_as<std::uint8_t>)(view, candidates,
                                                                               matches);
  }
};

}  // namespace

std::unique_ptr<const HostKernels> reference_kernels() {
  return std::make_unique<ReferenceKernels>();
}

}  // namespace mvfield::kernels
