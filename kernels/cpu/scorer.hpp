// The CPU's scorer for every setting, built from a table of pixel kernels.
#pragma once

#include <array>
#include <bit>

#include "kernels/cpu/half_pixel_cache.hpp"
#include "kernels/cpu/table.hpp"
#include "kernels/host/kernels.hpp"
#include "search/rules/batches.hpp"
#include "search/rules/intra.hpp"

namespace mvfield::kernels::cpu {

using Cost = std::uint64_t;
using Rate = search::Rate<Cost>;
using Choice = search::Choice<Cost>;

/// The part of a window that the rate alone does not price above `cost`. It is never empty.
search::Window affordable(const search::Window& window, const Rate& rate, Cost cost);

template <class Sample>
class Scorer {
 public:
  using Cost = cpu::Cost;
  using In = Rows<const Sample>;

  /// With a job serial of 0, nothing is cached. `patches` are searched side by side.
  Scorer(const search::StageView& view, const PixelKernels<Sample>& kernels,
         std::uint64_t job_serial, int patches = 1);

  void load(Rect area) {
    area_ = area;
    loaded_ = false;
    forget();
  }
  void pair_with(Vector other);
  void forget() { tried_count_ = 0; }
  Cost distortion(Vector v);

  template <class Batch>
  void offer(const Batch& batch, const Rate& rate, Choice& best) {
    for (int i = 0; i < batch.size(); ++i) {
      const Vector v = batch[i];
      const Cost price = rate(v);
      if (price >= best.cost || (best.scored() && v == best.vector) || was_tried(v)) continue;
      if (const Cost cost = distortion(v) + price; cost < best.cost) best = {v, cost};
    }
  }

  void scan(const search::Window& window, const Rate& rate, const Choice& floor, Choice& best);

  std::uint32_t probe(const search::CoarseProbe& probe) const;

  /// The distortion of any prediction of the block's luma. `spare` may be where it lies.
  Cost luma_distortion(In prediction, Rows<Sample> spare);

  std::uint64_t scored() const { return scored_; }
  HalfPixelCache<Sample>* cache() const { return cache_; }

 private:
  static constexpr int kScanSide = 64;  ///< A window is gathered in squares of this many positions.

  /// Also notes the vector. Only the latest few are kept, because walks seldom return further.
  bool was_tried(Vector v) {
    const auto word = std::bit_cast<std::uint32_t>(v);
    const auto end = tried_.begin() + std::min(tried_count_, tried_.size());
    if (std::find(tried_.begin(), end, word) != end) return true;
    tried_[tried_count_++ % tried_.size()] = word;
    return false;
  }

  void finish_loading();
  In predict_luma(int side, Vector v, Rows<Sample> spare);
  Cost chroma_distortion(int plane, Vector v);
  Cost compare(int plane, In current, In prediction, Size size, Rows<Sample> spare);
  In averaged(int plane, In prediction, Size size, Rows<Sample> spare) const;
  void slide(const search::Window& part, const Rate& rate, const Choice& floor, Choice& best);
  Size size() const { return {area_.width, area_.height}; }

  const search::StageView& view_;
  const PixelKernels<Sample>& kernels_;
  Predictor<Sample> predictor_;
  HalfPixelCache<Sample>* cache_ = nullptr;
  std::uint64_t scored_ = 0;

  Rect area_;
  std::array<std::uint32_t, 16> tried_{};
  std::size_t tried_count_ = 0;
  bool loaded_ = false;
  bool masked_ = false;
  Rows<const std::uint8_t> masks_[2]{};  ///< Luma's and chroma's.
  BlockBuffer<std::uint8_t> chroma_mask_;
  In others_[3]{};  ///< The fixed half of a bi-prediction, for each plane.
  BlockBuffer<Sample> other_buffers_[3];
};

extern template class Scorer<std::uint8_t>;
extern template class Scorer<std::uint16_t>;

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
Match intra_match(const search::StageView& view, search::BlockPos pos, Scorer<Sample>& scorer) {
  using enum search::IntraMode;
  const Rect area = view.area(pos);
  const search::IntraPredictor<Sample> predict(view.current(), area, view.rules->depth);
  scorer.load(area);
  const Cost best = std::min({intra_distortion<flat>(predict, area, scorer),
                              intra_distortion<vertical>(predict, area, scorer),
                              intra_distortion<horizontal>(predict, area, scorer),
                              intra_distortion<gradient>(predict, area, scorer)});
  return {{}, {}, best, best};
}

}  // namespace mvfield::kernels::cpu
