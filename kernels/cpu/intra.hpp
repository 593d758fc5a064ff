// search::intra_match(), through the table's metrics.
#pragma once

#include "kernels/cpu/scorer.hpp"
#include "search/intra.hpp"

namespace mvfield::kernels::cpu {

template <search::IntraMode Mode, class Sample>
Cost intra_distortion(const search::IntraPredictor<Sample> predict, Rect area,
                      Scorer<Sample>& scorer) {
  BlockBuffer<Sample> prediction;
  for (int y = 0; y < area.height; ++y) {
    for (int x = 0; x < area.width; ++x) {
      prediction.rows()[y][x] = static_cast<Sample>(predict(Mode, area.x + x, area.y + y));
    }
  }
  return scorer.luma_distortion(prediction.rows(), prediction.rows());
}

template <class Sample>
Match intra_match(const search::StageView& view, search::Cell cell, Scorer<Sample>& scorer) {
  using enum search::IntraMode;
  const Rect area = view.area(cell);
  const search::IntraPredictor<Sample> predict(view.current(), area, view.rules->depth);
  scorer.load(area);
  const Cost best = std::min({intra_distortion<flat>(predict, area, scorer),
                              intra_distortion<vertical>(predict, area, scorer),
                              intra_distortion<horizontal>(predict, area, scorer),
                              intra_distortion<gradient>(predict, area, scorer)});
  return {{}, {}, best, best};
}

}  // namespace mvfield::kernels::cpu
