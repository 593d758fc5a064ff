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
void score_as(const search::StageView& view, const Scoring& scoring, int first, int end) {
  reference::Scorer<Sample> scorer(view);
  score_each(view, scoring, first, end, scorer);
}

template <class Sample>
int predicted_sample(const Prediction& prediction, const Prediction::Source& source, int x, int y) {
  const search::Rules& rules = prediction.rules;
  x += source.x;
  y += source.y;
  if (prediction.is_chroma) {
    const search::Extended<Sample> plane{source.plane, search::chroma_outside(rules)};
    return search::chroma_sample(rules, plane, x, y, source.vector);
  }
  const search::Extended<Sample> plane{source.plane, search::luma_outside(rules)};
  return search::weighted(search::luma_sample(rules, plane, prediction.block, x, y, source.vector),
                          source.weight, rules.peak());
}

template <class Sample>
void predict_as(const Prediction& prediction) {
  for (int y = 0; y < prediction.size.height; ++y) {
    auto* row = static_cast<std::byte*>(prediction.to.data) + y * prediction.to.stride;
    for (int x = 0; x < prediction.size.width; ++x) {
      int sum = 0;
      for (const auto& source : prediction.sources) {
        sum += predicted_sample<Sample>(prediction, source, x, y);
      }
      const int mean = prediction.sources.size() == 2 ? search::average(sum, 0) : sum;
      reinterpret_cast<Sample*>(row)[x] = static_cast<Sample>(mean);
    }
  }
}

template <class Sample>
Weight weigh_as(const search::StageView& view) {
  using search::BlockPos;
  return weigh_blocks(
      view.grid, [&](BlockPos pos) { return search::block_moments<Sample>(view, pos); },
      [&](BlockPos pos, Weight weight) { return search::block_trial<Sample>(view, pos, weight); });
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

  void score(const Share& share, const Scoring& scoring, int first, int end) const override {
    const bool deep = share.view.rules->depth > 8;
    (deep ? score_as<std::uint16_t> : score_as<std::uint8_t>)(share.view, scoring, first, end);
  }

  void predict(const Prediction& prediction) const override {
    (prediction.rules.depth > 8 ? predict_as<std::uint16_t> : predict_as<std::uint8_t>)(prediction);
  }

  Weight weigh(const search::StageView& view) const override {
    return (view.rules->depth > 8 ? weigh_as<std::uint16_t> : weigh_as<std::uint8_t>)(view);
  }
};

}  // namespace

std::unique_ptr<const HostKernels> reference_kernels() {
  return std::make_unique<ReferenceKernels>();
}

}  // namespace mvfield::kernels
