#include <cmath>

#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

constexpr Format kGrey{{160, 96}};

// Noise has no slope to follow, so only a hint leads to its motion.
constexpr Motion kFar{21, -13};

Field hinted(const Settings& settings, const std::vector<Hint>& hints,
             Texture texture = Texture::noise) {
  Rig rig(kGrey, settings);
  Pair pair = rig.pair({.texture = texture, .motion = kFar});
  pair.hints = hints;
  return rig.estimator.estimate(pair);
}

TEST(Hints, AreScoredByEveryMethod) {
  const std::vector<Hint> hints{{{0, 0, 160, 96}, pixels(-40, 3)},
                                {{-9, -9, 999, 999}, pixels(21, -13)}};
  EXPECT_LT(share_with(hinted({.method = Method::ds}, {}), pixels(21, -13)), 0.1);
  for (const Method method : {Method::hier, Method::ds, Method::tss, Method::epzs, Method::umh}) {
    const Field field = hinted({.method = method}, hints);
    EXPECT_EQ(share_with(field, pixels(21, -13)), 1);
    EXPECT_EQ(field.skipped_hints(), 0);
  }
}

TEST(Hints, AreSearchedAround) {
  const Settings nearby{.preset = Preset::fast, .method = Method::ntss, .range = 24};
  EXPECT_EQ(share_with(hinted(nearby, {{{0, 0, 160, 96}, pixels(20, -12)}}, Texture::gentle),
                       pixels(21, -13)),
            1);
  EXPECT_GT(share_with(hinted(nearby, {{{0, 0, 160, 96}, pixels(18.25, -11)}}, Texture::natural),
                       pixels(21, -13)),
            0.9);
}

TEST(Hints, SeedOnlyTheBlocksWhoseCentresTheyCover) {
  const Field field =
      hinted({.preset = Preset::fast, .method = Method::fss}, {{{24, 40, 32, 1}, pixels(21, -13)}});
  for (int i = 0; i < field.grid().count(); ++i) {
    EXPECT_EQ(field.matches()[i].vector == pixels(21, -13), i == 21 || i == 22) << i;
  }
}

TEST(Hints, ThatBreakARuleAreSkippedAndCounted) {
  const Rect all{0, 0, 160, 96};
  const std::vector<Hint> hints{
      {all, pixels(21, -13)}, {all, pixels(1, 1)}, {{500, 0, 9, 9}, pixels(99, 0)}};
  EXPECT_EQ(hinted({.range = 20}, hints).skipped_hints(), 1);
  EXPECT_EQ(hinted({.limit_y = Interval{-52, 3}}, hints).skipped_hints(), 1);
  EXPECT_EQ(hinted({.edge = Edge::inside}, hints).skipped_hints(), 2);
  EXPECT_EQ(hinted({.range = 0}, hints).skipped_hints(), 2);
  const Hint wild{{INT32_MIN, INT32_MAX, INT32_MAX, INT32_MAX}, {INT16_MIN, INT16_MAX}};
  EXPECT_EQ(hinted({}, {wild, {all, wild.vector}}).skipped_hints(), 1);
}

TEST(Limits, AreReachedButNeverPassed) {
  const Scene scene{.texture = Texture::gentle, .motion = {5, -5}};
  for (const Method method : {Method::hier, Method::full, Method::hexbs}) {
    const Settings settings{.method = method, .range = 4, .limit_y = Interval{-15, 0}, .lambda = 0};
    const Field field = Rig(kGrey, settings).estimate(scene);
    EXPECT_GT(share_with(field, pixels(4, -3.75)), 0.3);
    for (const Match& match : field.matches()) {
      EXPECT_TRUE(std::abs(match.vector.x) <= 16 && match.vector.y >= -15 && match.vector.y <= 0);
    }
  }
}

TEST(Qp, SetsLambdaAsH264sReferenceEncoderDoes) {
  for (int qp = 0; qp <= kMaxQp; ++qp) {
    EXPECT_EQ(resolved({.qp = qp}).lambda, std::max(1L, std::lround(std::exp2((qp - 12) / 6.0))));
  }
}

TEST(Fades, AWeightRestoresTheVectors) {
  const Scene scene{.motion = {4, -3}, .fade = 0.25};
  for (const int depth : {8, 10}) {
    const Field field = Rig({{320, 192}, depth}, {.fades = true}).estimate(scene);
    const Field plain = Rig({{320, 192}, depth}).estimate(scene);
    EXPECT_NEAR(field.weight().scale, 48, 1);
    EXPECT_NEAR(field.weight().offset, 0, 2 << (depth - 8));
    EXPECT_GT(share_with(field, pixels(4, -3)), 0.95);
    EXPECT_LT(share_with(plain, pixels(4, -3)), 0.5);
  }
}

TEST(Fades, AFlashIsAnOffset) {
  const Image reference = render(kGrey, {.fade = 0.3}, 1);
  Image frame = reference;
  for (int& value : frame.luma().values) value += 30;
  EXPECT_EQ(Rig(kGrey, {.fades = true}).estimate(frame, reference).weight(), (Weight{64, 30}));
}

TEST(Fades, MotionIsNoFade) {
  const Field field = Rig({{320, 192}}, {.fades = true}).estimate({.motion = {30, 11}, .noise = 2});
  EXPECT_EQ(field.weight(), Weight{});
}

TEST(Masks, KeepALogoFromHoldingItsBlocksStill) {
  const Scene scene{.texture = Texture::gentle, .motion = {5, 2}};
  Image frames[] = {render(kGrey, scene, 0), render(kGrey, scene, 1)};
  const Rect logo{64, 32, 6, 32};
  for (Image& image : frames) image.luma().fill(logo, 0);
  Rig rig(kGrey, {.preset = Preset::fast});
  EXPECT_NE(rig.estimate(frames[1], frames[0]).matches()[24].vector, pixels(5, 2));
  frames[1].mask = Samples(kGrey.size);
  frames[1].mask.fill({58, 28, 12, 36}, 1);
  EXPECT_EQ(share_with(rig.estimate(frames[1], frames[0]), pixels(5, 2)), 1);
}

TEST(ChromaCost, FindsMotionThatLumaHides) {
  const Format format{kGrey.size, 8, Chroma::yuv420};
  Image frames[] = {render(format, {}, 0), render(format, {.motion = {4, -2}}, 1)};
  for (Image& image : frames) image.luma() = Samples(format.size, 90);
  const Settings settings{.method = Method::full, .range = 6, .lambda = 1, .chroma = true};
  EXPECT_EQ(share_with(Rig(format, settings).estimate(frames[1], frames[0]), pixels(4, -2)), 1);
}

TEST(Top8Bits, GiveTheFieldOfAn8BitSource) {
  const Scene scene{.motion = {2.5, 1, 1.02}, .noise = 2};
  const Format p010 = Format::p010(kGrey.size);
  const Format nv12 = Format::nv12(kGrey.size);
  Image frames[] = {render(p010, scene, 0), render(p010, scene, 1)};
  const Field deep = Rig(p010, {.chroma = true, .top_8_bits = true}).estimate(frames[1], frames[0]);
  for (Image& image : frames) {
    image.format = nv12;
    for (Samples& plane : image.planes)
      std::ranges::for_each(plane.values, [](int& value) { value >>= 2; });
  }
  EXPECT_EQ(copy_of(deep).layers,
            copy_of(Rig(nv12, {.chroma = true}).estimate(frames[1], frames[0])).layers);
}

TEST(BiPrediction, NeverCostsMoreThanItsStart) {
  const Scene scene{.motion = {2.3, -1.6, 1.02}, .noise = 8};
  const Image images[] = {render(kGrey, scene, 0), render(kGrey, scene, 1),
                          render(kGrey, scene, 2)};
  Rig rig(kGrey);
  Joint joint{.frame = rig.prepare(images[1]),
              .first_reference = rig.prepare(images[0]),
              .second_reference = rig.prepare(images[2])};
  joint.first = rig.estimator.estimate({joint.frame, joint.first_reference});
  joint.second = rig.estimator.estimate({joint.frame, joint.second_reference});
  const Field field = rig.estimator.refine_jointly(joint);
  const Oracle oracle(kGrey, {});
  int improved = 0;
  for (int i = 0; i < field.grid().count(); ++i) {
    const Match& a = joint.first.matches()[i];
    const Match& b = joint.second.matches()[i];
    const Source sources[] = {{images[0], a.vector}, {images[2], b.vector}};
    const std::uint64_t start =
        oracle.distortion(images[1], field.grid().area(i), sources, {16, 16}) +
        (a.cost - a.distortion) + (b.cost - b.distortion);
    EXPECT_LE(field.matches()[i].cost, start);
    improved += field.matches()[i].cost < start ? 1 : 0;
  }
  EXPECT_GT(improved, 10);
}

TEST(Intra, PredictsBarsAndRampsExactly) {
  Image image(Format{{32, 32}});
  for (const auto& [across, down] : {std::pair{5, 0}, {0, 5}, {3, 4}}) {
    for (int i = 0; i < 32 * 32; ++i) image.luma().values[i] = across * (i % 32) + down * (i / 32);
    const Field field = Rig(image.format, {.intra = true}).estimate(image, image);
    EXPECT_EQ(field.best().block(3).intra_cost, 0U);
    EXPECT_GT(field.best().block(0).intra_cost, 0U);
  }
}

TEST(Consistency, HoldsInAPanAndFailsWhereThereIsNoMatch) {
  const Format format{{256, 160}};
  Rig rig(format, {.consistency = true});
  const Field pan = rig.estimate({.motion = {-3.5, 2}});
  const Field cut = rig.estimate(render(format, {.seed = 1, .texture = Texture::noise}, 0),
                                 render(format, {.seed = 2, .texture = Texture::noise}, 0));
  const auto count = [](const Field& field) {
    return std::ranges::count(copy_of(field).layers[0], true, &Block::consistent);
  };
  EXPECT_GT(count(pan), 150);
  EXPECT_LT(count(cut), 80);
}

}  // namespace
}  // namespace mvfield::test
