#include <algorithm>
#include <vector>

#include "engine/analysis/global_motion.hpp"
#include "engine/checks.hpp"
#include "mvfield/error.hpp"
#include "search/rules/stage.hpp"
#include "search/rules/vectors.hpp"

namespace mvfield {
namespace {

/// Each search holds storage for a whole field.
constexpr std::size_t kBlocksAtOnce = 16;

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

/// The least costs that the exhaustive search finds for some blocks.
std::vector<std::uint64_t> searched(const Estimator& estimator, Pair pair,
                                    std::span<const Block> blocks) {
  std::vector<Pair> pairs;
  for (const Block& block : blocks) {
    pair.region = {block.area.x, block.area.y, 1, 1};
    pair.predictors = {&block.match.predictor, 1};
    pairs.push_back(pair);
  }
  std::vector<Field> fields(pairs.size());
  estimator.estimate(pairs, fields);
  std::vector<std::uint64_t> costs(fields.size());
  std::ranges::transform(fields, costs.begin(),
                         [](const Field& field) { return field.matches()[0].cost; });
  return costs;
}

search::Window window_of(const Estimator& estimator, Rect area) {
  const Settings& settings = estimator.settings();
  const int reach = settings.range.value_or(0) * search::kWholePixel;
  const Interval x = settings.limit_x.value_or(Interval{-reach, reach});
  const Interval y = settings.limit_y.value_or(Interval{-reach, reach});
  const search::Window range{search::vector_of(-reach, -reach), search::vector_of(reach, reach)};
  return search::limits_of(range.cut(x.min, y.min, x.max, y.max), settings.edge,
                           estimator.format().size, area);
}

/// The same search for one block of a fade. A search takes no weight from its caller; score() does.
std::uint64_t scored(const Estimator& estimator, const Pair& pair, const Block& block,
                     Weight weight) {
  const search::Window limits = window_of(estimator, block.area);
  search::Choice<std::uint64_t> best;
  std::vector<Candidate> candidates;
  std::vector<Match> matches;
  const auto scan = [&](const search::Window& window, int precision) {
    for (int y = window.min.y; y <= window.max.y; y += precision) {
      candidates.clear();
      for (int x = window.min.x; x <= window.max.x; x += precision) {
        candidates.push_back({block.area, search::vector_of(x, y), block.match.predictor});
      }
      matches.resize(candidates.size());
      estimator.score(pair.frame, pair.reference, candidates, matches, weight);
      for (const Match& match : matches) {
        const search::Choice<std::uint64_t> choice{match.vector, match.cost};
        if (choice.precedes(best)) best = choice;
      }
    }
  };
  scan(limits.at_precision(search::kWholePixel), search::kWholePixel);
  for (int precision = 2;
       precision * estimator.settings().subpel.value_or(1) >= search::kWholePixel; precision /= 2) {
    const auto [x, y] = best.vector;
    scan(limits.at_precision(precision).cut(x - precision, y - precision, x + precision,
                                            y + precision),
         precision);
  }
  return best.cost;
}

/// Costs at different prices of a bit cannot be compared.
void check_lambda(const Estimator& estimator, const Match& match) {
  const Settings& settings = estimator.settings();
  const int depth = settings.top_8_bits ? 8 : estimator.format().depth;
  const std::uint64_t lambda =
      search::scaled_lambda(settings.lambda.value_or(0), settings.metric, depth);
  if (match.cost - match.distortion == lambda * search::vector_bits(match.vector, match.predictor))
    return;
  throw InvalidArgument(
      "the field's costs have another lambda; search and audit with the same one");
}

Audit verdict(const Match& match, std::uint64_t rival) {
  const std::uint64_t least = std::min(match.cost, rival);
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
    : estimator_(format, exhaustive(settings), execution) {}

Audit Auditor::audit(const PictureView& frame, const PictureView& reference, const Field& field,
                     int samples) const {
  const Layer layer = detail::uniform_layer(field);
  const Grid own = estimator_.grid();
  detail::check_field(field, own.picture);
  if (field.is_joint() || layer.grid().block != own.block || layer.grid().step != own.step) {
    throw InvalidArgument("the field is from another search; audit it with that search's settings");
  }
  const Pair pair{estimator_.prepare(frame), estimator_.prepare(reference)};
  const std::vector<Block> blocks = sample_of(layer, samples);
  for (const Block& block : blocks) check_lambda(estimator_, block.match);
  Audit total;
  if (const Weight weight = field.weight(); weight != Weight{}) {
    for (const Block& block : blocks)
      total += verdict(block.match, scored(estimator_, pair, block, weight));
    return total;
  }
  for (std::span<const Block> rest = blocks; !rest.empty();) {
    for (const std::uint64_t cost :
         searched(estimator_, pair, rest.first(std::min(rest.size(), kBlocksAtOnce)))) {
      total += verdict(rest.front().match, cost);
      rest = rest.subspan(1);
    }
  }
  return total;
}

}  // namespace mvfield
