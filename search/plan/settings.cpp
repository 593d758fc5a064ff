#include "mvfield/settings.hpp"

#include <algorithm>

#include "search/rules/metrics.hpp"
#include "search/rules/stage.hpp"
#include "search/text.hpp"

namespace mvfield {
namespace {

void require(bool condition, const char* problem) {
  if (!condition) throw InvalidArgument(problem);
}

void require_within(const char* name, int value, int low, int high) {
  if (value >= low && value <= high) return;
  detail::reject("{} is {}; it must be {} to {}", name, value, low, high);
}

/// H.264's reference encoder prices a bit at 2^((qp - 12) / 6), in SAD.
int lambda_for_qp(int qp) {
  constexpr int kSixthRoots[] = {65536, 73562, 82570, 92682, 104032, 116772};
  return std::max(1, ((kSixthRoots[qp % 6] << (qp / 6)) + (1 << 17)) >> 18);
}

Size default_block(const Settings& settings) {
  if (settings.partitions) return {search::kTreeSide, search::kTreeSide};
  return settings.preset == Preset::smooth ? Size{8, 8} : Size{16, 16};
}

Size resolve_block(const Settings& settings) {
  const Size block = settings.block.value_or(default_block(settings));
  require_within("the block's width", block.width, kMinBlockSide, kMaxBlockSide);
  require_within("the block's height", block.height, kMinBlockSide, kMaxBlockSide);
  require(!settings.partitions || block == search::tree_shape(search::root_shape(block.width)),
          "partitions start from square blocks of 16, 32 or 64; set block to one of those");
  return block;
}

int resolve_overlap(const Settings& settings, Size block) {
  const int half = std::min(block.width, block.height) / 2;
  const bool by_default = settings.preset == Preset::smooth && !settings.partitions;
  const int overlap = settings.overlap.value_or(by_default ? half : 0);
  require_within("overlap", overlap, 0, half);
  require(!settings.partitions || overlap == 0, "partitions cannot overlap; drop one option");
  return overlap;
}

int resolve_subpel(const Settings& settings) {
  const int subpel = settings.subpel.value_or(settings.preset == Preset::fast ? 1 : 4);
  if (subpel == 1 || subpel == 2 || subpel == 4) return subpel;
  detail::reject("subpel is {}; it must be 1, 2 or 4", subpel);
}

int resolve_lambda(const Settings& settings) {
  if (!settings.qp) {
    const int lambda = settings.lambda.value_or(4);
    require_within("lambda", lambda, 0, kMaxLambda);
    return lambda;
  }
  require_within("qp", *settings.qp, 0, kMaxQp);
  const int lambda = lambda_for_qp(*settings.qp);
  require(settings.lambda.value_or(lambda) == lambda, "qp and lambda disagree; give only one");
  return lambda;
}

void check_limit(const std::optional<Interval>& limit) {
  require(!limit || (limit->min <= 0 && limit->max >= 0),
          "a limit excludes the zero vector; its minimum must be 0 or less, its maximum 0 or more");
}

template <class Choice>
void require_choice(const char* name, Choice value, Choice last) {
  require_within(name, static_cast<int>(value), 0, static_cast<int>(last));
}

void check_the_rest(const Settings& settings) {
  require_choice("the preset", settings.preset, Preset::smooth);
  require_choice("the method", settings.method, Method::umh);
  require_choice("the filter", settings.filter, Filter::bilinear);
  require_choice("the metric", settings.metric, Metric{search::kMetricCount - 1});
  require_choice("the edge rule", settings.edge, Edge::inside);
  check_limit(settings.limit_x);
  check_limit(settings.limit_y);
  require_within("candidates", settings.candidates, 1, kMaxCandidates);
  require(!settings.partitions || settings.candidates == 1,
          "partitions keep one candidate for each block; drop partitions or candidates");
  require_within("edge-value", settings.edge_value.value_or(0), 0, UINT16_MAX);
  require(!settings.edge_value || settings.edge == Edge::constant,
          "edge-value has no effect here; set edge to constant");
}

}  // namespace

Settings resolved(const Settings& settings) {
  check_the_rest(settings);
  const Size block = resolve_block(settings);
  const int range = settings.range.value_or(settings.method == Method::full ? 32 : 256);
  require_within("range", range, 0, kMaxRange);

  Settings result = settings;
  result.block = block;
  result.overlap = resolve_overlap(settings, block);
  result.range = range;
  result.subpel = resolve_subpel(settings);
  result.lambda = resolve_lambda(settings);
  return result;
}

}  // namespace mvfield
