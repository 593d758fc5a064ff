#include "kernels/cpu/scorer.hpp"

namespace mvfield::kernels::cpu {
namespace {

bool any_set(Rows<const std::uint8_t> mask, Size size) {
  std::uint8_t all = 0;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) all |= mask[y][x];
  }
  return all != 0;
}

/// Patches that do not fit side by side lie in several rows, and need their half pixels at once.
int rows_in_use(const search::StageView& view, int patches) {
  const Size patch = view.stage->patch;
  const Grid& grid = view.grid;
  // A stage that starts from another shape is one of a tree's nine, which can all share the tiles.
  const search::Shape& prior = view.stage->prior.shape;
  if (view.prior != nullptr && prior.level == 0 && prior != view.stage->shape) return INT32_MAX;
  const int across = std::max(grid.columns / patch.width - 1, 1);
  const int rows_apart = (search::divide_up(patches, across) - 1) * patch.height;
  return rows_apart == 0 ? 4 * grid.block.height : (rows_apart + patch.height) * grid.step.height;
}

}  // namespace

search::Window affordable(const search::Window& window, const Rate& rate, Cost cost) {
  if (cost >= rate.lambda * 32) return window;
  // One component takes a bit at least, and a difference of n binary digits takes 2n + 1.
  const int digits = std::max(static_cast<int>(cost / rate.lambda) - 2, 0) / 2;
  const int reach = (1 << digits) - 1;
  const Vector p = rate.predictor;
  const auto down = [](int quarters) { return quarters & -search::kWholePixel; };
  const auto up = [&](int quarters) { return down(quarters + search::kWholePixel - 1); };
  const int left = std::min(up(p.x - reach), down(p.x));
  const int top = std::min(up(p.y - reach), down(p.y));
  return window.cut(left, top, down(p.x + reach), down(p.y + reach));
}

template <class Sample>
Scorer<Sample>::Scorer(const search::StageView& view, const PixelKernels<Sample>& kernels,
                       std::uint64_t job_serial, int patches)
    : view_(view), kernels_(kernels), predictor_(*view.rules, kernels) {
  const search::Stage& stage = *view.stage;
  if (job_serial != 0 && stage.precision < search::kWholePixel &&
      view.rules->filter == Filter::h264) {
    cache_ = &HalfPixelCache<Sample>::of_thread(job_serial * 2 + stage.side, view.reference(),
                                                rows_in_use(view, patches), *view.rules, kernels);
  }
}

// A tuned scorer loads every block here, and asks for the distortions of very few.
template <class Sample>
void Scorer<Sample>::finish_loading() {
  loaded_ = true;
  masked_ = view_.mask().data != nullptr;
  if (!masked_) return;
  masks_[0] = rows_of<std::uint8_t>(view_.mask(), area_.x, area_.y);
  if (!view_.stage->chroma) {
    masked_ = any_set(masks_[0], size());
    return;
  }
  const search::Rules& rules = *view_.rules;
  const Rect area = search::chroma_area(rules, area_);
  for (int y = 0; y < area.height; ++y) {
    for (int x = 0; x < area.width; ++x) {
      chroma_mask_.rows()[y][x] = *view_.mask().template at<std::uint8_t>(
          (area.x + x) << rules.chroma_shift_x, (area.y + y) << rules.chroma_shift_y);
    }
  }
  masks_[1] = chroma_mask_.rows();
}

template <class Sample>
void Scorer<Sample>::pair_with(Vector other) {
  const int side = 1 - view_.stage->side;
  others_[0] = predict_luma(side, other, other_buffers_[0].rows());
  for (int plane = 1; plane < 3 && view_.stage->chroma; ++plane) {
    others_[plane] = predictor_.chroma(view_.job->references[side].chroma[plane - 1],
                                       search::chroma_area(*view_.rules, area_), other,
                                       other_buffers_[plane].rows());
  }
}

template <class Sample>
Cost Scorer<Sample>::distortion(Vector v) {
  ++scored_;
  BlockBuffer<Sample> spare;
  const In luma = predict_luma(view_.stage->side, v, spare.rows());
  const Cost sum = luma_distortion(averaged(0, luma, size(), spare.rows()), spare.rows());
  return view_.stage->chroma ? sum + chroma_distortion(1, v) + chroma_distortion(2, v) : sum;
}

template <class Sample>
typename Scorer<Sample>::In Scorer<Sample>::predict_luma(int side, Vector v, Rows<Sample> spare) {
  In luma = spare;
  if (cache_ != nullptr && side == view_.stage->side && !search::is_whole(v)) {
    cache_->predict(area_, v, spare);
  } else {
    luma = predictor_.luma(view_.job->references[side].luma[view_.stage->shape.level], area_,
                           search::coded_size(*view_.stage, area_), v, spare);
  }
  return predictor_.weighted(luma, size(), view_.job->tally->weights[side], spare);
}

template <class Sample>
Cost Scorer<Sample>::luma_distortion(In prediction, Rows<Sample> spare) {
  if (!loaded_) finish_loading();
  return compare(0, rows_of<Sample>(view_.current(), area_.x, area_.y), prediction, size(), spare);
}

template <class Sample>
Cost Scorer<Sample>::chroma_distortion(int plane, Vector v) {
  const Rect area = search::chroma_area(*view_.rules, area_);
  const Size size{area.width, area.height};
  BlockBuffer<Sample> spare;
  const In own = predictor_.chroma(view_.job->references[view_.stage->side].chroma[plane - 1], area,
                                   v, spare.rows());
  return compare(plane, rows_of<Sample>(view_.job->frame.chroma[plane - 1], area.x, area.y),
                 averaged(plane, own, size, spare.rows()), size, spare.rows());
}

template <class Sample>
typename Scorer<Sample>::In Scorer<Sample>::averaged(int plane, In prediction, Size size,
                                                     Rows<Sample> spare) const {
  if (view_.stage->kind != search::StageKind::joint) return prediction;
  kernels_.average(prediction, others_[plane], spare, size);
  return spare;
}

template <class Sample>
Cost Scorer<Sample>::compare(int plane, In current, In prediction, Size size, Rows<Sample> spare) {
  if (masked_) {
    kernels_.hide(prediction, current, masks_[plane == 0 ? 0 : 1], spare, size);
    prediction = spare;
  }
  return kernels_.distortion[static_cast<int>(view_.stage->metric)](current, prediction, size);
}

template <class Sample>
void Scorer<Sample>::scan(const search::Window& window, const Rate& rate, const Choice& floor,
                          Choice& best) {
  if (!loaded_) finish_loading();
  const search::Window reach = affordable(window, rate, best.cost);
  if (view_.stage->metric == Metric::sad && !view_.stage->chroma && !masked_) {
    constexpr int kSide = kScanSide * search::kWholePixel;
    for (int y = reach.min.y; y <= reach.max.y; y += kSide) {
      for (int x = reach.min.x; x <= reach.max.x; x += kSide) {
        slide(reach.cut(x, y, x + kSide - search::kWholePixel, y + kSide - search::kWholePixel),
              rate, floor, best);
      }
    }
    return;
  }
  for (int i = 0; i < reach.rows() * reach.columns(); ++i) {
    const Vector v = reach.at(i % reach.columns(), i / reach.columns());
    if (const Cost price = rate.own(v); price <= best.cost) {
      search::admit<Cost>({v, distortion(v) + price}, floor, best);
    }
  }
}

template <class Sample>
void Scorer<Sample>::slide(const search::Window& part, const Rate& rate, const Choice& floor,
                           Choice& best) {
  constexpr int kSide = kScanSide + kMaxBlockSide + kSlide;
  const int count = search::divide_up(part.columns(), kSlide) * kSlide;
  const Rect tile{area_.x + (part.min.x >> 2), area_.y + (part.min.y >> 2),
                  count + area_.width + kSlide, part.rows() + area_.height - 1};
  TileBuffer<Sample, kSide, kSide> spare;
  In strip =
      view_or_gather(view_.reference(), search::luma_outside(*view_.rules), tile, spare.rows());
  strip = predictor_.weighted(strip, {tile.width, tile.height}, view_.job->tally->weights[0],
                              spare.rows());

  const In block = rows_of<Sample>(view_.current(), area_.x, area_.y);
  std::uint32_t sums[kScanSide];
  for (int row = 0; row < part.rows(); ++row) {
    kernels_.sliding_sad(block, strip.at(0, row), size(), count, sums);
    for (int column = 0; column < part.columns(); ++column) {
      if (sums[column] > best.cost) continue;
      const Vector v = part.at(column, row);
      search::admit<Cost>({v, sums[column] + rate.own(v)}, floor, best);
    }
  }
  scored_ += static_cast<std::uint64_t>(part.rows()) * part.columns();
}

template <class Sample>
std::uint32_t Scorer<Sample>::probe(const search::CoarseProbe& probe) const {
  constexpr int kSide = search::kThumbnailSide;
  TileBuffer<Sample, kSide, kSide> thumbnail;
  TileBuffer<Sample, kProbeTile.width, kProbeTile.height> tile;
  const Rect area{probe.x + probe.first_x, probe.y + probe.first_y, kProbeTile.width,
                  kProbeTile.height};
  return kernels_.probe(
      view_or_gather(*probe.current, {}, {probe.x, probe.y, kSide, kSide}, thumbnail.rows()),
      view_or_gather(*probe.reference, {}, area, tile.rows()), probe.shift);
}

template class Scorer<std::uint8_t>;
template class Scorer<std::uint16_t>;

}  // namespace mvfield::kernels::cpu
