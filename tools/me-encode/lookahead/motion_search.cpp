
#include "tools/me-encode/lookahead/motion_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tools/me-encode/decide/blocks.hpp"

namespace mvfield::encode {
namespace {

/// Levels of luma. A smaller change is not worth a second search.
constexpr double kLeastFade = 2;

Settings search_settings(const Rules& rules, bool fades) {
  return {.range = kSearchRange,
          .qp = std::clamp(static_cast<int>(rules.base_qp) - 8, 0, kMaxQp),
          .fades = fades};
}

Settings quick_settings(const Rules& rules) {
  Settings settings = search_settings(rules, false);
  settings.preset = Preset::fast;
  settings.range = kSearchRange / 2;
  return settings;
}

/// As TemporalFilter searches.
Settings true_motion_settings() {
  return {.preset = Preset::smooth,
          .block = Size{kMacroblock, kMacroblock},
          .overlap = 0,
          .lambda = 4,
          .steady_light = true};
}

Field estimate(const Estimator& estimator, const Source& frame, const Source& reference) {
  return estimator.estimate({frame.prepared, reference.prepared});
}

double mean_of(const io::Image& luma) {
  constexpr int kStep = 8;
  const auto [width, height] = luma.format.size;
  double sum = 0;
  for (int y = kStep / 2; y < height; y += kStep) {
    const auto* row = io::row_of<std::uint8_t>(luma.view.planes[0], y);
    sum += std::accumulate(row, row + width, 0);
  }
  return sum * kStep / width / height;
}

/// For each macroblock, the sum over its 8x8 blocks.
std::vector<int> intra_costs(const io::Image& luma, const Grid& grid) {
  constexpr int kSide = 8;
  std::vector<int> costs(grid.count());
  Samples<kSide> current;
  Samples<kSide> prediction;
  for (int y = 0; y < luma.format.size.height; y += kSide) {
    for (int x = 0; x < luma.format.size.width; x += kSide) {
      load(luma.view.planes[0], x, y, current);
      costs[y / kMacroblock * grid.columns + x / kMacroblock] +=
          predict_intra(luma.view.planes[0], x, y, current, prediction);
    }
  }
  return costs;
}

void spoil(std::span<Vector> vectors, Vectors how, std::int64_t frame) {
  std::minstd_rand random(frame);
  const auto part = [&] {
    return static_cast<std::int16_t>(how == Vectors::zero ? 0
                                                          : static_cast<int>(random() % 513) - 256);
  };
  for (Vector& vector : vectors) vector = {part(), part()};
}

}  // namespace

MotionSearch::MotionSearch(const Rules& rules, const Request& request)
    : vectors_(request.vectors),
      format_{rules.size},
      quick_(format_, quick_settings(rules), request.execution),
      search_(format_, search_settings(rules, false), request.execution),
      fades_(format_, search_settings(rules, true), request.execution),
      true_motion_(format_, true_motion_settings(), request.execution),
      scenes_(format_, request.execution),
      grid_(search_.grid()) {}

const BackendInfo& MotionSearch::backend() const {
  for (const Estimator* estimator : {&quick_, &fades_, &true_motion_}) {
    if (!estimator->backend().warning.empty()) return estimator->backend();
  }
  return search_.backend();
}

// x265 pads a picture in the same way.
io::Image MotionSearch::coded_luma(const io::Image& image) {
  return io::luma_only(image.format) == format_ ? image : copy_luma(image, format_.size, pool_);
}

std::shared_ptr<const Source> MotionSearch::prepare(std::int64_t number, io::Image image,
                                                    double seconds) {
  auto source = std::make_shared<Source>();
  source->number = number;
  source->seconds = seconds;
  source->image = std::move(image);
  source->luma = coded_luma(source->image);
  source->prepared = search_.prepare(source->luma.view);
  source->brightness = mean_of(source->luma);
  source->intra_costs = intra_costs(source->luma, grid_);
  return source;
}

std::shared_ptr<const Source> MotionSearch::replace(const Source& source, io::Image image) {
  auto other = std::make_shared<Source>(source);
  other->prepared = {};
  other->image = std::move(image);
  other->image.time = source.image.time;
  other->luma = coded_luma(other->image);
  return other;
}

Link MotionSearch::search_quickly(const Source& frame,
                                  std::shared_ptr<const Source> reference) const {
  Link link{.reference = std::move(reference)};
  take(estimate(quick_, frame, *link.reference), frame, link);
  return link;
}

Link MotionSearch::search(const Source& frame, std::shared_ptr<const Source> reference) const {
  Link link{.reference = std::move(reference)};
  take(estimate(search_, frame, *link.reference), frame, link);
  return link;
}

std::vector<Link> MotionSearch::find_true_motion(
    const Source& frame, std::span<const std::shared_ptr<const Source>> references) const {
  std::vector<Pair> pairs(references.size());
  for (std::size_t i = 0; i < pairs.size(); ++i)
    pairs[i] = {frame.prepared, references[i]->prepared};
  std::vector<Field> fields(pairs.size());
  true_motion_.estimate(pairs, fields);
  std::vector<Link> links(pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    links[i].reference = references[i];
    take(fields[i], frame, links[i]);
  }
  return links;
}

void MotionSearch::follow_fade(const Source& frame, Link& link) const {
  const Source& reference = *link.reference;
  if (std::abs(frame.brightness - reference.brightness) < kLeastFade) return;
  const Field field = estimate(fades_, frame, reference);
  if (field.weight() != Weight{} && can_be_coded(field.weight())) take(field, frame, link);
}

void MotionSearch::take(const Field& field, const Source& frame, Link& link) const {
  link.weight = field.weight();
  link.vectors.resize(grid_.count());
  link.costs.resize(grid_.count());
  std::ranges::transform(field.matches(), link.vectors.begin(), &Match::vector);
  std::ranges::transform(field.matches(), link.costs.begin(), &Match::distortion);
  if (vectors_ != Vectors::searched) spoil(link.vectors, vectors_, frame.number);
}

}  // namespace mvfield::encode
