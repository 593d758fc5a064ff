// Each published method, written out as its paper tells it, beside the plan that the library runs.
#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

/// A search of one block, in whole pixels.
class Walker {
 public:
  using Points = std::vector<std::pair<int, int>>;

  Walker(const Oracle& oracle, const Image& frame, const Image& reference, Rect area, int range)
      : oracle_(oracle),
        frame_(frame),
        reference_(reference),
        area_(area),
        reach_(pixels(range, 0).x) {
    visit({});
  }

  Vector best() const { return best_; }

  /// A point beyond the range moves to the nearest one within it.
  void visit(Vector v) {
    v = {std::clamp<std::int16_t>(v.x, -reach_, reach_),
         std::clamp<std::int16_t>(v.y, -reach_, reach_)};
    const std::uint64_t cost = oracle_.distortion(frame_, area_, {reference_, v});
    if (cost < cost_) cost_ = cost, best_ = v;
  }
  std::uint64_t cost() const { return cost_; }

  /// Visits the points and their mirror images. Returns whether the best moved.
  bool around(Vector centre, const Points& quadrant, int step = 1) {
    const Vector before = best_;
    for (const auto& [x, y] : quadrant) {
      for (const int signs : {0, 1, 2, 3}) {
        visit(pixels(centre.x / 4.0 + (signs & 1 ? -x : x) * step,
                     centre.y / 4.0 + (signs & 2 ? -y : y) * step));
      }
    }
    return best_ != before;
  }
  bool square(int step) { return around(best_, {{1, 0}, {0, 1}, {1, 1}}, step); }
  bool cross(int step) { return around(best_, {{1, 0}, {0, 1}}, step); }
  bool hexagon() { return around(best_, {{2, 0}, {1, 2}}); }

 private:
  const Oracle& oracle_;
  const Image& frame_;
  const Image& reference_;
  Rect area_;
  std::int16_t reach_;
  Vector best_;
  std::uint64_t cost_ = UINT64_MAX;
};

void three_step(Walker& walker) {
  for (const int step : {4, 2, 1}) walker.square(step);
}

void logarithmic(Walker& walker) {
  for (int step = 8; step > 1;) step = walker.cross(step) ? step : step / 2;
  walker.square(1);
}

void new_three_step(Walker& walker) {
  if (!walker.around({}, {{1, 0}, {0, 1}, {1, 1}, {4, 0}, {0, 4}, {4, 4}})) return;
  if (std::max(std::abs(walker.best().x), std::abs(walker.best().y)) > 4) walker.square(2);
  walker.square(1);
}

void four_step(Walker& walker) {
  if (walker.square(2) && walker.square(2)) walker.square(2);
  walker.square(1);
}

void diamond(Walker& walker) {
  while (walker.around(walker.best(), {{2, 0}, {0, 2}, {1, 1}})) {
  }
  walker.cross(1);
}

void hexagon(Walker& walker) {
  while (walker.hexagon()) {
  }
  walker.cross(1);
}

// Searched alone, a block has no neighbours: its predictors are the caller's and zero.
constexpr Vector kPredictor = pixels(2, -1);

void predictive_zonal(Walker& walker) {
  walker.visit(kPredictor);
  if (walker.cost() <= 256 * 256) return;  // One 8-bit level a sample.
  while (walker.cross(1)) {
  }
}

void uneven_multi_hexagon(Walker& walker) {
  constexpr int kRange = 16;
  walker.visit(kPredictor);
  const Vector start = walker.best();
  for (int i = 2; i <= kRange; i += 2) walker.around(start, {{i, 0}, {0, i <= kRange / 2 ? i : 0}});
  walker.around(walker.best(), {{1, 0}, {2, 0}, {0, 1}, {1, 1}, {2, 1}, {0, 2}, {1, 2}, {2, 2}});
  const Vector centre = walker.best();
  for (int i = 1; i <= kRange / 4; ++i)
    walker.around(centre, {{4, 0}, {4, 1}, {4, 2}, {2, 3}, {0, 4}}, i);
  while (walker.hexagon()) {
  }
  while (walker.cross(1)) {
  }
}

struct Published {
  const char* name;
  Method method;
  int range;
  void (*search)(Walker&);
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest finds it by its name.
void PrintTo(const Published& method, std::ostream* out) { *out << method.name; }

class Methods : public testing::TestWithParam<Published> {};

// With 16-bit noise no two costs tie, so the order of a pattern's points does not matter.
TEST_P(Methods, TakeThePublishedSteps) {
  const Format format{{160, 128}, 16};
  const Settings settings{
      .method = GetParam().method, .range = GetParam().range, .subpel = 1, .lambda = 0};
  const Oracle oracle(format, settings);
  for (const Motion motion : {Motion{0, 0, 1.1, 3}, Motion{1, 0, 1.01}}) {
    const Scene scene{.motion = motion, .noise = 6};
    const Image frame = render(format, scene, 1);
    const Image reference = render(format, scene, 0);
    Rig rig(format, settings);
    Pair pair{.frame = rig.prepare(frame),
              .reference = rig.prepare(reference),
              .predictors = {&kPredictor, 1}};
    for (int i = 0; i < rig.estimator.grid().count(); ++i) {
      pair.region = rig.estimator.grid().area(i);
      Walker walker(oracle, frame, reference, pair.region, GetParam().range);
      GetParam().search(walker);
      EXPECT_EQ(rig.estimator.estimate(pair).matches()[0].vector, walker.best()) << "block " << i;
    }
  }
}

TEST_P(Methods, FindAPanToTheQuarterPixel) {
  Rig rig({{192, 128}}, {.method = GetParam().method, .range = 7, .lambda = 1});
  const Field field = rig.estimate({.texture = Texture::gentle, .motion = {4.25, -3.5}});
  EXPECT_GT(share_with(field, pixels(4.25, -3.5)), 0.6);
}

INSTANTIATE_TEST_SUITE_P(Published, Methods,
                         testing::Values(Published{"tss", Method::tss, 7, three_step},
                                         Published{"tdls", Method::tdls, 16, logarithmic},
                                         Published{"ntss", Method::ntss, 7, new_three_step},
                                         Published{"fss", Method::fss, 7, four_step},
                                         Published{"ds", Method::ds, 32, diamond},
                                         Published{"hexbs", Method::hexbs, 32, hexagon},
                                         Published{"epzs", Method::epzs, 32, predictive_zonal},
                                         Published{"umh", Method::umh, 16, uneven_multi_hexagon}),
                         testing::PrintToStringParamName());

TEST(ThreeStep, ReachesARangeThatIsNoPowerOfTwo) {
  Rig rig({{192, 128}}, {.preset = Preset::fast, .method = Method::tss, .range = 6});
  EXPECT_GT(
      share_with(rig.estimate({.texture = Texture::gentle, .motion = {6, -4}}), pixels(6, -4)),
      0.8);
}

TEST(Presets, FindALargePan) {
  for (const Preset preset : {Preset::fast, Preset::balanced, Preset::best, Preset::smooth}) {
    const double x = preset == Preset::fast ? 57 : 57.25;
    const Field field = Rig({{480, 272}}, {.preset = preset}).estimate({.motion = {x, -30}});
    EXPECT_GT(share_with(field, pixels(x, -30)), 0.85) << int(preset);
  }
}

TEST(Presets, FindAnObjectThatMovesAgainstThePan) {
  const Scene scene{.motion = {6, 2}, .sprites = {{{140, 70, 96, 80}, -20, 9}}};
  for (const Preset preset : {Preset::fast, Preset::balanced, Preset::best, Preset::smooth}) {
    const Field field = Rig({{480, 272}}, {.preset = preset}).estimate(scene);
    const Grid& grid = field.grid();
    const int middle = 96 / grid.step.height * grid.columns + 208 / grid.step.width;
    EXPECT_EQ(field.matches()[middle].vector, pixels(-20, 9)) << int(preset);
    EXPECT_GT(share_with(field, pixels(6, 2)), 0.8) << int(preset);
  }
}

}  // namespace
}  // namespace mvfield::test
