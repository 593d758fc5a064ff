#include "tests/support/cases.hpp"

#include <algorithm>
#include <cstdlib>

#include "mvfield/options.hpp"
#include "tests/support/random.hpp"

namespace mvfield::test {
namespace {

using std::to_string;

Preset random_preset(Random& random) {
  using enum Preset;
  return random.pick({fast, fast, balanced, balanced, balanced, best, smooth});
}

void choose_hot_path(Case& c, Random& random) {
  Settings& settings = c.settings;
  c.format.depth = random.pick({8, 8, 10});
  settings.preset = random_preset(random);
  if (random.percent(25)) settings.block = Size{8, 8};
  if (random.percent(25)) settings.lambda = random.pick({0, 1, 16});
  if (random.percent(25)) settings.edge = random.pick({Edge::inside, Edge::constant});
  if (!random.percent(40)) return;
  settings.method = Method::full;
  settings.metric = random.pick({Metric::sad, Metric::sad, Metric::ssd});
  settings.range = random.pick({3, 7, 8, 16, 16, 32, 32, 40});
  settings.subpel = random.pick({1, 1, 1, 4});
  settings.overlap = 0;
  settings.partitions = !settings.block && random.percent(25);
}

void choose_format(Format& format, Random& random) {
  using enum Chroma;
  format.depth = random.pick({8, 8, 8, 8, 10, 10, 12, 16, random.between(9, 16)});
  format.chroma = random.pick({none, yuv420, yuv420, yuv420, yuv422, yuv444, yuv411});
  format.interleaved_chroma = format.chroma != none && random.percent(30);
  format.high_aligned = format.depth > 8 && random.percent(30);
}

void choose_blocks(Settings& settings, Random& random) {
  settings.partitions = random.percent(12);
  if (settings.partitions) {
    const int root = random.pick({64, 64, 32, 16});
    settings.block = Size{root, root};
    return;
  }
  const auto side = [&] { return random.pick({4, 8, 8, 16, 16, 32, 64, random.between(4, 64)}); };
  const int width = side();
  if (random.percent(70)) settings.block = Size{width, random.percent(55) ? width : side()};
  const Size block = resolved(settings).block.value_or(Size{});
  if (random.percent(20)) {
    settings.overlap = random.between(0, std::min(block.width, block.height) / 2);
  }
  if (random.percent(15)) settings.candidates = random.between(2, kMaxCandidates);
}

void choose_bounds(Case& c, Random& random) {
  Settings& settings = c.settings;
  const auto limit = [&] { return Interval{-random.between(0, 70), random.between(0, 70)}; };
  if (random.percent(70)) {
    settings.range = random.pick({0, 1, 2, 7, 16, 64, kMaxRange, random.between(1, 40)});
  }
  if (random.percent(15)) settings.limit_x = limit();
  if (random.percent(15)) settings.limit_y = limit();
  settings.edge = random.pick({Edge::extend, Edge::extend, Edge::constant, Edge::inside});
  if (settings.edge == Edge::constant && random.percent(70)) {
    const int peak = (1 << c.format.depth) - 1;
    settings.edge_value = random.pick({peak, random.between(0, peak)});
  }
}

void choose_cost(Case& c, Random& random) {
  using enum Filter;
  Settings& settings = c.settings;
  if (random.percent(40)) settings.subpel = random.pick({1, 2, 4});
  settings.filter = random.pick({h264, h264, hevc, av1, bilinear});
  settings.metric = random.pick({Metric::sad, Metric::sad, Metric::ssd, Metric::satd});
  if (random.percent(50)) {
    settings.lambda = random.pick({0, 0, 1, 16, 300, kMaxLambda, random.between(0, 64)});
  } else if (random.percent(20)) {
    settings.qp = random.between(0, kMaxQp);
  }
  settings.chroma = c.format.chroma != Chroma::none && random.percent(30);
  settings.top_8_bits = random.percent(c.format.depth > 8 ? 25 : 3);
  settings.fades = random.percent(15);
  settings.intra = random.percent(12);
  settings.consistency = random.percent(10);
  settings.steady_light = c.format.size.width % 4 == 1;
}

void choose_inputs(Case& c, Random& random) {
  c.hints = random.percent(20) ? random.pick({1, 2, 4, 6, 40}) : 0;
  c.scores = random.percent(20) ? random.between(1, 24) : 0;
  c.masked = random.percent(20);
  c.predictors = random.percent(15);
  c.lambdas = random.percent(15);
  c.vector_costs = !c.lambdas && random.percent(15);
  c.weighted = !c.settings.fades && random.percent(12);
  c.bi_scores = c.scores > 0 && random.percent(40);
  c.by_rows = c.memory == Memory::host && random.percent(20);
  c.joint = !c.settings.partitions && random.percent(20);
}

void choose_anything(Case& c, Random& random) {
  using enum Method;
  choose_format(c.format, random);
  c.settings.preset = random_preset(random);
  c.settings.method = random.percent(75)
                          ? random.pick({hier, hier, full})
                          : random.pick({tss, tdls, ntss, fss, ds, hexbs, epzs, umh});
  choose_blocks(c.settings, random);
  choose_bounds(c, random);
  choose_cost(c, random);
  choose_inputs(c, random);
}

/// The reference's nanoseconds for each pixel of one search, on whole pixels and between them.
struct Effort {
  double whole;
  double fractional;
};

Effort effort_of(const Case& c) {
  const Settings s = resolved(c.settings);
  const auto [width, height] = c.format.size;
  const double range = s.range.value_or(0);
  const bool simple = s.metric == Metric::sad && !s.chroma && !s.fades && !c.masked && !c.weighted;
  const double sample = simple ? 2 : (s.chroma ? 20 : 6);
  const double fractional = (s.subpel != 1 ? 1000 : 0) * (s.candidates > 1 ? 3 : 1);
  if (s.method == Method::full) {
    return {(2 * range + 1) * (2 * range + 1) * s.candidates * sample, fractional};
  }
  if (s.method == Method::umh) return {(50 + 6 * range) * sample, fractional};
  const double shrink = std::clamp(std::min(width, height) / 16, 2, 16);
  const auto top = [&](double side) { return 2 * std::min(range, side) / shrink + 1; };
  return {40 * sample + 5 * top(width) * top(height) / (shrink * shrink), fractional};
}

double milliseconds_of(const Case& c) {
  const Settings s = resolved(c.settings);
  const Effort effort = effort_of(c);
  const double searches =
      (c.pairs * (s.consistency ? 2 : 1) + (c.joint ? 6 : 0) + (c.warm ? 1 : 0)) *
      (s.partitions ? 10 : 1) * (s.overlap != 0 ? 3 : 1);
  return 1e-6 * c.format.size.width * c.format.size.height * searches *
         (effort.whole + effort.fractional);
}

void choose_size(Case& c, Random& random, Budget budget) {
  const auto side = [&] {
    const int most = random.percent(8) ? std::min(budget.max_side, 12) : budget.max_side;
    return random.between(random.percent(70) ? (most + 1) / 2 : 1, most);
  };
  Size& size = c.format.size;
  size = {side(), side()};
  while (milliseconds_of(c) > budget.milliseconds && size.width * size.height > 16) {
    const int range = resolved(c.settings).range.value_or(0);
    const Effort effort = effort_of(c);
    const bool small = size.width * size.height < 4000;
    if (range > 2 && effort.whole > effort.fractional && (small || range > 64)) {
      c.settings.range = range * 3 / 4;
    } else {
      size = {size.width - size.width / 8 - (size.width > 1 ? 1 : 0),
              size.height - size.height / 8 - (size.height > 1 ? 1 : 0)};
    }
  }
  if (size.width >= 16 && random.percent(30)) size.width &= -16;
  if (size.height >= 16 && random.percent(30)) size.height &= -16;
}

Rect random_area(Size picture, Random& random) {
  const int x = random.between(0, picture.width - 1);
  const int y = random.between(0, picture.height - 1);
  return {x, y, random.between(1, picture.width - x), random.between(1, picture.height - y)};
}

void choose_scene(Case& c, Random& random) {
  using enum Texture;
  Scene& scene = c.scene;
  const int reach = random.pick({0, 2, 8, 8, 30});
  const int parts = random.pick({1, 4, 10});
  const auto pan = [&] { return random.between(-reach * parts, reach * parts) / double(parts); };
  scene.seed = random.next();
  scene.texture = random.pick(
      {natural, natural, natural, patchy, patchy, gentle, flat, stripes, noise, extremes});
  scene.motion = {pan(), pan()};
  if (random.percent(35)) scene.motion.zoom = 1 + random.between(-60, 60) / 1000.0;
  if (random.percent(20)) scene.motion.rotation = random.between(-4, 4);
  for (int i = random.pick({0, 0, 1, 3}); i > 0; --i) {
    scene.sprites.push_back({random_area(c.format.size, random), pan(), pan()});
  }
  if (random.percent(15)) scene.letterbox = random.between(0, c.format.size.height / 3);
  scene.noise = random.pick({0, 0, 1, 3, 12});
  if (random.percent(c.settings.fades ? 80 : 4)) scene.fade = random.pick({-0.2, 0.05, 0.25, 1.0});
}

std::string describe_inputs(const Case& c) {
  const auto flag = [](bool on, const std::string& name) { return on ? ", " + name : ""; };
  const Rect r = c.region;
  return to_string(c.pairs) + " pairs, " + to_string(c.hints) + " hints, " + to_string(c.scores) +
         " scores, texture " + to_string(static_cast<int>(c.scene.texture)) + ", stride " +
         to_string(static_cast<int>(c.layout.stride)) + ", memory " +
         to_string(static_cast<int>(c.memory)) +
         flag(!r.empty(), "region " + to_string(r.width) + "x" + to_string(r.height) + "+" +
                              to_string(r.x) + "+" + to_string(r.y)) +
         flag(c.masked, "masked") + flag(c.predictors, "predictors") + flag(c.lambdas, "lambdas") +
         flag(c.vector_costs, "vector costs") + flag(c.weighted, "weighted") +
         flag(c.bi_scores, "bi-predicted scores") + flag(c.by_rows, "by rows") +
         flag(c.joint, "joint") + flag(c.warm, "warm");
}

std::uint64_t from_environment(const char* name, std::uint64_t usual) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no test sets one.
  return text != nullptr ? std::stoull(text) : usual;
}

}  // namespace

Case random_case(std::uint64_t seed, Budget budget) {
  using enum Stride;
  Random random(seed);
  Case c{.seed = seed};
  c.layout = {random.pick({tight, tight, padded, padded, odd, odd, negative, fenced}),
              random.percent(60)};
  if (random.percent(20)) c.memory = random.pick({Memory::pinned, Memory::device});
  c.pairs = random.pick({1, 1, 1, 1, 2, 3});
  c.warm = random.percent(20);
  const bool hot = random.percent(40);
  (hot ? choose_hot_path : choose_anything)(c, random);
  choose_size(c, random, budget);
  choose_scene(c, random);
  if (random.percent(c.by_rows ? 85 : (hot ? 8 : 20)))
    c.region = random_area(c.format.size, random);
  return c;
}

std::string describe(const Case& c) {
  constexpr const char* kChroma[] = {"grey", "4:2:0", "4:2:2", "4:4:4", "4:1:1"};
  const Format& format = c.format;
  std::string text = "seed " + to_string(c.seed) + ": " + to_string(format.size.width) + "x" +
                     to_string(format.size.height) + " " + to_string(format.depth) + "-bit " +
                     kChroma[static_cast<int>(format.chroma)] +
                     (format.interleaved_chroma ? " interleaved" : "") +
                     (format.high_aligned ? " high-aligned" : "");
  for (const Option& option : options()) {
    const std::string value = get_option(c.settings, {}, option.name);
    if (value == get_option({}, {}, option.name)) continue;
    text += " --" + std::string(option.name) + (option.type == OptionType::flag ? "" : "=" + value);
  }
  return text + "; " + describe_inputs(c);
}

Seeds sweep_seeds(int usual_count) {
#ifdef __SANITIZE_ADDRESS__
  usual_count = (usual_count + 3) / 4;
#endif
  const std::uint64_t first = from_environment("MVFIELD_FIRST_SEED", 0);
  return {first, first + from_environment("MVFIELD_SEEDS", usual_count)};
}

}  // namespace mvfield::test
