#include "engine/analysis/novelty.hpp"

#include <algorithm>
#include <cmath>

namespace mvfield::detail {
namespace {

// Contrasts are standard deviations of luma, in 8-bit levels.
constexpr float kBlankContrast = 2;  ///< Below this, rounding and noise are most of a picture.
constexpr float kFullContrast = 32;  ///< A fade takes several frames to get here from blank.
constexpr float kCommonContrast = 40;

/// Exhaustive, so that no preset's tuning can move a cut.
constexpr Settings search_within(int range) {
  return {.method = Method::full, .range = range, .subpel = 1, .lambda = 0, .intra = true};
}

/// Thumbnails are searched in less time than they would take to reach a GPU.
Execution on_the_host(const Execution& execution) {
  const bool reference = execution.backend == Backend::reference;
  return {.backend = reference ? Backend::reference : Backend::cpu,
          .threads = 1,
          .simd = execution.simd};
}

/// A thumbnail, and the tone of its changed part. Without the blur, detail finer than a sample
/// would change with every fraction of a sample that it moves.
struct Part {
  Part(const Thumbnail& whole, const Change& change)
      : levels(blurred(whole.levels, whole.size)), tone(tone_of(levels, change.ignored)) {}

  /// With the mean and contrast that all have, so that neither fades nor depths show.
  std::vector<std::uint8_t> samples(Tone from) const {
    const float gain = kCommonContrast / from.contrast;
    std::vector<std::uint8_t> all(levels.size());
    std::ranges::transform(levels, all.begin(), [&](float level) {
      const auto scaled = static_cast<int>(128.5F + (level - from.mean) * gain);
      return static_cast<std::uint8_t>(std::clamp(scaled, 0, 255));
    });
    return all;
  }

  std::vector<float> levels;
  Tone tone;
};

std::vector<std::uint8_t> turned(std::vector<std::uint8_t> samples, int width, Rect within) {
  const std::vector<std::uint8_t> upright = samples;
  for (int y = within.y; y < within.bottom(); ++y) {
    const auto from =
        upright.begin() + (within.y + within.bottom() - 1 - y) * std::ptrdiff_t{width};
    std::reverse_copy(from + within.x, from + within.right(),
                      samples.begin() + y * std::ptrdiff_t{width} + within.x);
  }
  return samples;
}

std::vector<Block> search(const Estimator& estimator, std::span<const std::uint8_t> now,
                          std::span<const std::uint8_t> before, const Mask& ignored) {
  const int width = estimator.format().size.width;
  const Field field = estimator.estimate(
      {estimator.prepare({.planes = {{{now.data(), width}}}, .mask = {ignored.data(), width}}),
       estimator.prepare({{{{before.data(), width}}}})});
  std::vector<Block> blocks(field.grid().count());
  for (int i = 0; Block& block : blocks) block = field.best().block(i++);
  return blocks;
}

/// The first search's error over the control's. `noise` is one level of the source a sample.
double ratio(std::span<const Block> matched, std::span<const Block> control, double noise) {
  std::vector<double> errors;
  for (const Block& block : control) {
    if (block.match.distortion > 0) errors.push_back(static_cast<double>(block.match.distortion));
  }
  // A few blocks of bright text would otherwise outvote a dim picture.
  std::ranges::sort(errors);
  const double most = errors.empty() ? 1 : 2 * errors[errors.size() * 2 / 3];
  double ours = 0, theirs = 0, intra = 0;
  for (std::size_t i = 0; i < matched.size(); ++i) {
    const auto error = static_cast<double>(control[i].match.distortion);
    const double weight = most / std::max(error, most);
    ours += weight * static_cast<double>(matched[i].match.distortion);
    intra += weight * static_cast<double>(matched[i].intra_cost);
    theirs += weight * error;
  }
  // A symmetric picture is its own control, but no unrelated one predicts much better than intra.
  // And in the dark both searches leave little more than noise.
  return ours / std::max({theirs, intra / 3, noise});
}

/// The same ratio within the largest group of blocks that are matched well and move as one, or 1
/// if there is no such group. Chance does not bring a fifth of the blocks together.
double ratio_in_a_pan(std::span<const Block> far, std::span<const Block> control) {
  constexpr int kSlack = 2 * 4, kLeastBlocks = 5;
  const auto shown = std::ranges::count_if(control, [](auto& b) { return b.match.distortion > 0; });
  auto most = std::max<std::ptrdiff_t>(shown / 5, kLeastBlocks - 1);
  double result = 1;
  for (const Block& leader : far) {
    double ours = 0, theirs = 0;
    int count = 0;
    for (std::size_t i = 0; i < far.size(); ++i) {
      const Vector a = far[i].match.vector, b = leader.match.vector;
      if (std::abs(a.x - b.x) > kSlack || std::abs(a.y - b.y) > kSlack ||
          2 * far[i].match.distortion >= control[i].match.distortion) {
        continue;
      }
      ++count;
      ours += static_cast<double>(far[i].match.distortion);
      theirs += static_cast<double>(control[i].match.distortion);
    }
    const Vector pan = leader.match.vector;
    if (count > most && std::max(std::abs(pan.x), std::abs(pan.y)) > kSlack)
      most = count, result = ours / theirs;
  }
  return result;
}

Novelty at_a_blank(Tone now, Tone before, double extent) {
  const float most = std::max(now.contrast, before.contrast);
  const bool jumps =
      most >= 2 * kBlankContrast || std::abs(now.mean - before.mean) >= kFullContrast;
  if (!jumps || extent < 0.5) return {};
  return {most >= kFullContrast ? 1 : 0.5,
          now.contrast < before.contrast ? Novelty::Blank::now : Novelty::Blank::before};
}

}  // namespace

NoveltyMeter::NoveltyMeter(Size picture, const Execution& execution)
    : near_({thumbnail_size(picture)}, search_within(32), on_the_host(execution)),
      far_({thumbnail_size(picture)}, search_within(112), on_the_host(execution)) {}

Novelty NoveltyMeter::measure(const Thumbnail& now, const Thumbnail& before) const {
  const Change change(now, before);
  const Mask& ignored = change.ignored;
  const auto count = static_cast<double>(std::ranges::count(ignored, 0));
  if (count == 0) return {};
  const Part ours(now, change), theirs(before, change);
  if (std::min(ours.tone.contrast, theirs.tone.contrast) < kBlankContrast) {
    return at_a_blank(ours.tone, theirs.tone, change.extent);
  }
  const auto frame = ours.samples(ours.tone), previous = theirs.samples(theirs.tone);
  const auto control =
      search(near_, frame, turned(previous, now.size.width, change.bounds), ignored);
  const Novelty near{change.extent * ratio(search(near_, frame, previous, ignored), control,
                                           count * kCommonContrast / ours.tone.contrast)};
  if (!near.is_high()) return near;
  // A pan changes a picture's tone, but not that of what stays in view.
  const auto far = search(far_, frame, theirs.samples(ours.tone), ignored);
  const double panned = ratio_in_a_pan(far, control);
  return panned < 1 ? Novelty{panned} : near;
}

}  // namespace mvfield::detail
