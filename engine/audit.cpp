#include <algorithm>

#include "engine/checks.hpp"
#include "engine/engine.hpp"
#include "engine/similarity.hpp"
#include "mvfield/error.hpp"

namespace mvfield {
namespace {

/// Each search holds storage for a whole field.
constexpr int kBlocksAtOnce = 16;

/// The same costs and limits, searched in full.
Settings exhaustive(const Settings& settings) {
  Settings full = resolved(settings);
  full.method = Method::full;
  if (full.partitions) full.block = Size{16, 16};
  full.partitions = full.fades = full.intra = full.consistency = false;
  full.candidates = 1;
  return full;
}

/// The golden ratio's multiples spread evenly over each stretch of blocks, and fall in no column.
std::vector<Block> sample_of(const Layer& layer, int wanted) {
  const std::int64_t count = layer.grid().count();
  const std::int64_t samples = std::min<std::int64_t>(wanted, count);
  std::vector<Block> blocks;
  for (std::int64_t i = 0; i < samples; ++i) {
    const std::int64_t first = i * count / samples;
    const std::int64_t stretch = (i + 1) * count / samples - first;
    blocks.push_back(layer.block(static_cast<int>(first + (i * 40503 % 65536 * stretch >> 16))));
  }
  return blocks;
}

Audit verdict(const Match& match, const Match& rival) {
  const std::uint64_t least = std::min(match.cost, rival.cost);
  return {1, least == match.cost ? 1 : 0, match.cost, least, match.cost - least};
}

}  // namespace

Audit& Audit::operator+=(const Audit& other) {
  blocks += other.blocks;
  optimal += other.optimal;
  cost += other.cost;
  least_cost += other.least_cost;
  worst_excess = std::max(worst_excess, other.worst_excess);
  return *this;
}

Auditor::Auditor(const Format& format, const Settings& settings, const Execution& execution)
    : engine_(std::make_shared<detail::Engine>(format, exhaustive(settings), execution)) {}

Audit Auditor::audit(const PictureView& frame, const PictureView& reference, const Field& field,
                     int samples) const {
  const Layer layer = detail::uniform_layer(field);
  const search::Shape& shape = engine_->core().setup.plan.outputs.front().shape;
  detail::check_field(field, engine_->core().setup.format.size);
  if (field.is_joint() || layer.grid().block != shape.block || layer.grid().step != shape.step) {
    throw InvalidArgument("the field is from another search; audit it with that search's settings");
  }
  const Frame frames[] = {engine_->begin_frame(frame), engine_->begin_frame(reference)};
  for (const Frame& each : frames) engine_->extend_frame(each, layer.grid().picture.height);

  const std::vector<Block> blocks = sample_of(layer, samples);
  Audit total;
  for (std::size_t first = 0; first < blocks.size(); first += kBlocksAtOnce) {
    std::vector<Pair> pairs;
    for (std::size_t i = first; i < std::min(first + kBlocksAtOnce, blocks.size()); ++i) {
      const auto& [area, match, intra_cost, consistent] = blocks[i];
      pairs.push_back({frames[0], frames[1], {area.x, area.y, 1, 1}, {}, {&match.predictor, 1}});
    }
    std::vector<Field> rivals(pairs.size());
    engine_->submit(pairs, rivals, field.weight()).wait();
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      total += verdict(blocks[first + i].match, rivals[i].matches().front());
    }
  }
  return total;
}

}  // namespace mvfield
