// Whole searches on each instruction set, against the reference back end.
#include "tests/kernels/cpu/harness.hpp"

namespace mvfield::test {
namespace {

using Stages = OnEachSet;
INSTANTIATE_TEST_SUITE_P(Cpu, Stages, all_sets(), set_name);

TEST_P(Stages, EqualTheReferenceOnRandomCases) {
  const Seeds seeds = sweep_seeds(60);
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    ASSERT_EQ(compare_with_reference(random_case(seed + 1000), with(set(), 1 + seed % 3 / 2)), "");
  }
}

/// Only what the tuned stages cover, in pictures with enough patches to fill the lanes.
Case tiled_case(std::uint64_t seed) {
  using enum Texture;
  Random random(seed);
  const int width = random.pick({8, 8, 12, 16, 16, 16, 20, 24, 32, 32, 64});
  const Size block{width, random.percent(60) ? width : random.pick({8, 12, 16, 32, 48})};
  Case c{.seed = seed,
         .format = {{random.between(70, 330), random.between(40, 150)},
                    random.pick({8, 8, 8, 10, 12, 14, 16})},
         .settings = {.preset = random.pick({Preset::fast, Preset::balanced, Preset::best}),
                      .block = block}};
  if (random.percent(35)) {
    c.format.size = {c.format.size.width / 2, c.format.size.height / 2};
    c.settings.method = Method::full;
    c.settings.range = random.pick({3, 5, 9, 14});
  }
  c.settings.metric = random.pick({Metric::sad, Metric::sad, Metric::satd, Metric::ssd});
  c.settings.edge = random.pick({Edge::extend, Edge::extend, Edge::constant, Edge::inside});
  c.settings.lambda = random.pick({0, 1, 4, 4, 30});
  c.masked = random.percent(15);
  c.weighted = random.percent(15);
  c.joint = random.percent(15);
  c.scene = {.seed = seed,
             .texture = random.pick({natural, natural, patchy, flat, stripes, noise, extremes}),
             .motion = {random.between(-40, 40) / 4.0, random.between(-40, 40) / 4.0},
             .noise = random.pick({0, 2, 8})};
  return c;
}

using TunedStages = OnEachSet;
INSTANTIATE_TEST_SUITE_P(Cpu, TunedStages, vector_sets(), set_name);

TEST_P(TunedStages, EqualTheReferenceOnEveryTileAndMetric) {
  const Seeds seeds = sweep_seeds(60);
  for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
    ASSERT_EQ(compare_with_reference(tiled_case(seed), with(set(), 1 + seed % 3 / 2)), "");
  }
}

/// Counts the stages that miss the tuned kernels, or the elimination of a wide window.
class Watched final : public kernels::HostKernels {
 public:
  Watched(const cpu::InstructionSet& set, int& generic)
      : HostKernels(Backend::cpu, set.name), set_(set), inner_(set), generic_(generic) {}

  std::uint64_t search(const kernels::Share& share) const override {
    const search::StageView& view = share.view;
    const bool scans =
        view.stage->kind == search::StageKind::exhaustive && view.stage->shape.level == 0;
    const bool tuned = cpu::tuned_stage(set_, view) != nullptr &&
                       cpu::fits_tiles(*view.rules, *view.stage) &&
                       (!scans || cpu::can_eliminate(view));
    generic_ += tuned ? 0 : 1;
    return inner_.search(share);
  }
  void halve(const search::Surface& from, const search::Surface& to, int first, int end,
             bool deep) const override {
    inner_.halve(from, to, first, end, deep);
  }
  void score(const kernels::Share& share, const kernels::Scoring& scoring, int first,
             int end) const override {
    inner_.score(share, scoring, first, end);
  }
  void predict(const kernels::Prediction& prediction) const override { inner_.predict(prediction); }
  Weight weigh(const search::StageView& view) const override { return inner_.weigh(view); }

 private:
  const cpu::InstructionSet& set_;
  cpu::CpuKernels inner_;
  int& generic_;
};

int generic_stages_of(Case c, const cpu::InstructionSet& set) {
  int generic = 0;
  c.format.size = {520, 300};
  c.format.chroma = Chroma::yuv420;
  c.scene = {.motion = {2.25, -1}, .fade = c.settings.fades ? 0.15 : 0};
  const auto make = [&](const kernels::Setup& setup) {
    return make_host_executor(setup, std::make_unique<Watched>(set, generic));
  };
  test::run(c, over(make, {.threads = 1}));
  EXPECT_EQ(with(set)(c.format, c.settings).slow_path().empty(), generic == 0) << describe(c);
  return generic;
}

TEST_P(TunedStages, ServeEverySettingThatEncodersUse) {
  constexpr Format kDeep{.depth = 10};
  constexpr Format kDeepest{.depth = 16};
  constexpr Settings kFull{.method = Method::full, .range = 8, .subpel = 1};
  Settings full_12 = kFull;
  full_12.block = Size{12, 12};
  const Case cases[] = {{.hints = 6},
                        {.masked = true},
                        {.settings = {.fades = true}},
                        {.settings = {.chroma = true}},
                        {.settings = {.filter = Filter::hevc}},
                        {.settings = {.filter = Filter::av1}},
                        {.settings = {.block = Size{12, 12}}},
                        {.format = kDeep},
                        {.format = kDeepest},
                        {.joint = true},
                        {.vector_costs = true, .weighted = true},
                        {.settings = {.partitions = true}},
                        {.format = kDeep,
                         .settings = {.filter = Filter::hevc,
                                      .metric = Metric::satd,
                                      .chroma = true,
                                      .partitions = true}},
                        {.settings = full_12},
                        {.settings = kFull, .masked = true},
                        {.format = kDeepest, .settings = kFull}};
  for (const Case& c : cases) EXPECT_EQ(generic_stages_of(c, set()), 0) << describe(c);
  EXPECT_GT(generic_stages_of({.format = kDeepest, .settings = {.metric = Metric::satd}}, set()),
            0);
}

// Lanes hold positions in 16 bits, and these are the largest that they take.
TEST_P(TunedStages, ReachTheFarEndsOfLongPictures) {
  for (const Size size : {Size{cpu::kLanePlaneSide, 16}, Size{16, cpu::kLanePlaneSide}}) {
    const Case c{.format = {size},
                 .settings = {.edge = size.width > 16 ? Edge::extend : Edge::inside},
                 .scene = {.motion = {1.25, 2.5}}};
    EXPECT_EQ(compare_with_reference(c, with(set())), "");
  }
}

// The held rows are then more than a vector, and the clusters more than one limit sifts.
TEST_P(TunedStages, EliminateInAWideWindow) {
  for (const Texture texture : {Texture::natural, Texture::noise}) {
    const Case c{.format = {{40, 24}},
                 .settings = {.method = Method::full, .range = 70, .subpel = 1},
                 .scene = {.texture = texture, .motion = {9, -5}, .noise = 4}};
    EXPECT_EQ(compare_with_reference(c, with(set())), "");
  }
}

TEST_P(TunedStages, EliminateInAWidePictureInStripes) {
  const Case c{.format = {{1350, 36}},
               .settings = {.method = Method::full, .range = 6, .subpel = 1},
               .scene = {.motion = {3, -2}, .noise = 4}};
  const Outcome expected = expected_outcome(c);
  for (const int threads : {1, 2}) EXPECT_EQ(compare(c, expected, with(set(), threads)), "");
}

}  // namespace
}  // namespace mvfield::test
