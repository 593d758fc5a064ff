#include "kernels/cpu/scorer.hpp"

namespace mvfield::kernels::cpu {
namespace {

bool is_whole_picture(const search::StageView& view) {
  const Rect region = view.job->region;
  return view.results != nullptr && Size{region.width, region.height} == view.rules->picture;
}

/// Patches that do not fit side by side lie in several rows, and need their half pixels at once.
int rows_in_use(const search::StageView& view, int patches) {
  if (!is_whole_picture(view)) return kRowsForCallers;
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
  if (cost >= rate.lambda * 32 || rate.table.entries != nullptr) return window;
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
Scorer<Sample>::Scorer(const InstructionSet& set, const Share& share, int patches)
    : view_(share.view),
      kernels_(set.table.of<Sample>()),
      predictor_(*view_.rules, kernels_),
      matcher_(set, view_, sides_),
      tiled_(set.steps != nullptr && fits_tiles(*view_.rules, *view_.stage)),
      mask_(view_) {
  const search::Stage& stage = *view_.stage;
  const bool caches = stage.precision < search::kWholePixel && view_.rules->filter == Filter::h264;
  for (int i = 0; i < (is_joint() ? 2 : 1); ++i) {
    const int side = stage.side ^ i;
    sides_[i] = {view_.job->references[side].searched_by(stage), view_.weight(side)};
    if (!caches) continue;
    using Cache = HalfPixelCache<Sample>;
    sides_[i].cache =
        &Cache::of_thread(share.references[side], sides_[i].plane, rows_in_use(view_, patches),
                          *view_.rules, kernels_, is_whole_picture(view_) ? i : Cache::kOldestSlot);
  }
}

template <class Sample>
[[gnu::noinline]] void Scorer<Sample>::load_luma() {
  luma_loaded_ = true;
  if (!tiled_) {
    if (!is_joint()) return;
    others_[0] = predictor_.luma(sides_[1], area_, search::coded_size(*view_.stage, area_), other_,
                                 other_buffers_[0].rows());
    return;
  }
  matcher_.fit(size(), masked_ ? rows_of<std::uint8_t>(view_.mask(), area_.x, area_.y)
                               : Rows<const std::uint8_t>{});
  const Tiling<Sample>& tiling = matcher_.tiling();
  const Rect tiles{area_.x, area_.y, tiling.block.width, tiling.block.height};
  tiling.pack(kernels_.view_or_gather(view_.current(), {}, tiles, other_buffers_[0].rows()),
              packed_);
  if (is_joint()) matcher_.pack_other(area_.x, area_.y, other_, packed_);
}

template <class Sample>
[[gnu::noinline]] void Scorer<Sample>::load_chroma() {
  chroma_loaded_ = true;
  const search::Rules& rules = *view_.rules;
  const Rect area = chroma_area_ = search::chroma_area(rules, area_);
  // A chroma sample's luma may lie before a block that starts between two of them.
  const int left = area.x << rules.chroma_shift_x;
  const int top = area.y << rules.chroma_shift_y;
  chroma_masked_ = mask_.touches({left, top, area_.right() - left, area_.bottom() - top});
  for (int y = 0; chroma_masked_ && y < area.height; ++y) {
    for (int x = 0; x < area.width; ++x) {
      chroma_mask_.rows()[y][x] = *view_.mask().template at<std::uint8_t>(
          left + (x << rules.chroma_shift_x), top + (y << rules.chroma_shift_y));
    }
  }
  chroma_paired_ =
      !chroma_masked_ && area.width % search::kCellSide == 0 && 2 * area.width <= kMaxBlockSide;
  for (int part = 0; part < chroma_parts(); ++part) {
    own_chroma_[part] = chroma_part(view_.job->frame, part, {}, own_chroma_buffer_.rows());
    if (!is_joint()) continue;
    others_[1 + part] = chroma_part(view_.job->references[1 - view_.stage->side], part, other_,
                                    other_buffers_[1 + part].rows());
  }
}

template <class Sample>
auto Scorer<Sample>::chroma_part(const search::FramePlanes& from, int part, Vector v,
                                 Rows<Sample> spare) -> In {
  if (!chroma_paired_) return predictor_.chroma(from.chroma[part], chroma_area_, v, spare);
  predictor_.chroma_pair(from.chroma, chroma_area_, v, spare);
  return spare;
}

template <class Sample>
[[gnu::flatten]] Cost Scorer<Sample>::distortion(Vector v, Cost enough) {
  if (!luma_loaded_) load_luma();
  ++scored_;
  Cost sum = 0;
  if (tiled_) {
    const Tiling<Sample>& tiling = matcher_.tiling();
    tiling.for_each([&](int x, int y, int start) {
      if (sum < enough)
        sum += matcher_.distortion(tiling, packed_, start, area_.x + x, area_.y + y, v);
    });
  } else {
    sum = luma_by_table(v);
  }
  return view_.stage->chroma && sum < enough ? sum + chroma_distortion(v) : sum;
}

template <class Sample>
[[gnu::noinline]] Cost Scorer<Sample>::luma_by_table(Vector v) {
  BlockBuffer<Sample> spare;
  const Size coded = search::coded_size(*view_.stage, area_);
  return luma_distortion(predictor_.luma(sides_[0], area_, coded, v, spare.rows()), spare.rows());
}

template <class Sample>
Cost Scorer<Sample>::luma_distortion(In prediction, Rows<Sample> spare) {
  return compare(0, block(), prediction, size(), spare);
}

template <class Sample>
[[gnu::noinline, gnu::flatten]] Cost Scorer<Sample>::chroma_distortion(Vector v) {
  if (!chroma_loaded_) load_chroma();
  const Size size{chroma_area_.width * (chroma_paired_ ? 2 : 1), chroma_area_.height};
  BlockBuffer<Sample> spare;
  Cost sum = 0;
  for (int part = 0; part < chroma_parts(); ++part) {
    const In match = chroma_part(view_.job->references[view_.stage->side], part, v, spare.rows());
    sum += compare(1 + part, own_chroma_[part], match, size, spare.rows());
  }
  return sum;
}

template <class Sample>
Cost Scorer<Sample>::compare(int plane, In current, In prediction, Size size, Rows<Sample> spare) {
  if (is_joint()) {
    kernels_.average(prediction, others_[plane], spare, size);
    prediction = spare;
  }
  if (plane == 0 ? masked_ : chroma_masked_) {
    const auto mask =
        plane == 0 ? rows_of<std::uint8_t>(view_.mask(), area_.x, area_.y) : chroma_mask_.rows();
    kernels_.hide(prediction, current, mask, spare, size);
    prediction = spare;
  }
  return kernels_.distortion[static_cast<int>(view_.stage->metric)](current, prediction, size);
}

template <class Sample>
void Scorer<Sample>::scan(const search::Window& window, const Rate& rate, const Choice& floor,
                          Choice& best) {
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
      const Cost too_much = best.scored() ? best.cost - price + 1 : best.cost;
      search::admit<Cost>({v, distortion(v, too_much) + price}, floor, best);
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
  strip = predictor_.weighted(strip, {tile.width, tile.height}, sides_[0].weight, spare.rows());

  std::uint32_t sums[kScanSide];
  for (int row = 0; row < part.rows(); ++row) {
    kernels_.sliding_sad(block(), strip.at(0, row), size(), count, sums);
    for (int column = 0; column < part.columns(); ++column) {
      if (sums[column] > best.cost) continue;
      const Vector v = part.at(column, row);
      search::admit<Cost>({v, sums[column] + rate.own(v)}, floor, best);
    }
  }
  scored_ += static_cast<std::uint64_t>(part.rows()) * part.columns();
}

template class Scorer<std::uint8_t>;
template class Scorer<std::uint16_t>;

}  // namespace mvfield::kernels::cpu
