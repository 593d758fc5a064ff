#include <cmath>

#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

constexpr Format kSmall{{320, 192}};

FrameStats stats_of(const Image& frame, const Image& previous) {
  return SceneAnalyser(frame.format, kOneThread)
      .analyse(Picture(frame).view(), Picture(previous).view());
}

FrameStats stats_of(const Scene& scene, const Format& format = kSmall) {
  return stats_of(render(format, scene, 1), render(format, scene, 0));
}

void expect_motion(const GlobalMotion& found, const Motion& truth, double pan_error = 0.1) {
  EXPECT_NEAR(found.pan_x, truth.pan_x, pan_error);
  EXPECT_NEAR(found.pan_y, truth.pan_y, pan_error);
  EXPECT_NEAR(found.zoom, truth.zoom, 0.001);
  EXPECT_NEAR(found.rotation, truth.rotation, 0.05);
}

TEST(GlobalMotion, RecoversAPanBetweenQuarterPixels) {
  for (const Motion motion :
       {Motion{}, Motion{0.125, -0.375}, Motion{-7.6, 3.1}, Motion{40.87, 0.05}}) {
    expect_motion(stats_of({.motion = motion, .noise = 2}).motion, motion, 0.05);
  }
}

TEST(GlobalMotion, RecoversZoomAndRotation) {
  for (const Motion motion :
       {Motion{0, 0, 1.002}, Motion{3.3, -2, 0.97}, Motion{-1, 4.6, 1.02, 1.5}}) {
    const Scene scene{.motion = motion, .noise = 1};
    expect_motion(stats_of(scene).motion, motion);
    const Field field = Rig(kSmall).estimate(scene);
    expect_motion(global_motion(field), motion);
    EXPECT_GT(global_motion(field).inliers, 0.8);
  }
}

TEST(GlobalMotion, IgnoresObjectsFlatAreasAndFades) {
  const Motion motion{-4.4, 1.3, 1.01};
  const std::vector<Sprite> objects{{{20, 30, 90, 80}, 6, -3}, {{190, 70, 100, 100}, -3, 2}};
  for (const Scene& scene :
       {Scene{.motion = motion, .sprites = objects, .noise = 2},
        Scene{.texture = Texture::patchy, .motion = motion},
        Scene{.motion = motion, .letterbox = 64}, Scene{.motion = motion, .fade = 0.3}}) {
    expect_motion(stats_of(scene).motion, motion);
  }
}

TEST(GlobalMotion, AndAFadeShowInTheSampledRowsOfARunOfLargeFrames) {
  const Format format{{1024, 528}};
  std::vector<Picture> pictures;
  std::vector<PictureView> run(3);
  for (int i = 0; i < 3; ++i) {
    run[i] = pictures.emplace_back(render(format, {.motion = {2.3, -1.1}, .fade = 0.1}, i)).view();
  }
  const SceneAnalyser analyser(format, {.backend = Backend::cpu, .threads = 1});
  const std::vector<FrameStats> stats = analyser.analyse(run);
  ASSERT_EQ(stats.size(), 2U);
  for (const FrameStats& frame : stats) {
    EXPECT_NEAR(std::abs(frame.motion.pan_x), 2.3, 0.1);
    EXPECT_NEAR(std::abs(frame.motion.pan_y), 1.1, 0.1);
    EXPECT_GT(frame.motion.inliers, 0.9);
    EXPECT_NEAR(frame.weight.scale, 57, 2);
  }
  EXPECT_EQ(analyser.analyse(run[2], run[1]).motion.pan_x, stats[1].motion.pan_x);
}

TEST(GlobalMotion, IsStillWithoutEvidence) {
  expect_motion(stats_of({.texture = Texture::flat}).motion, {}, 0);
  expect_motion(stats_of({}, {{1, 1}}).motion, {}, 0);
  const FrameStats wall = stats_of({.texture = Texture::flat, .noise = 7});
  expect_motion(wall.motion, {}, 0);
  EXPECT_EQ(std::tuple(wall.motion.inliers, wall.mean_motion), std::tuple(0, 0));
}

TEST(GlobalMotion, IsNotPinnedByAnOverlayOnADimPicture) {
  const Scene scene{.motion = {6, 2}, .noise = 1};
  std::vector<Image> frames;
  for (int n = 0; n < 2; ++n) {
    Samples& luma = frames.emplace_back(render(kSmall, scene, n)).luma();
    for (int& value : luma.values) value /= 8;
    for (int i = 0; i < 60; ++i) luma.fill({i / 2 * 10 + 4, i % 2 * 150 + 8, 3 + i % 5, 16}, 235);
  }
  expect_motion(stats_of(frames[1], frames[0]).motion, scene.motion, 0.2);
}

TEST(GlobalMotion, AllowsForThePixelsAspect) {
  const Scene scene{.motion = {4, -1, 1, 1}};
  std::vector<Picture> squeezed;
  for (int n = 0; n < 2; ++n) {
    const Image wide = render({{640, 192}}, scene, n);
    Image image(kSmall);
    for (std::size_t i = 0; int& value : image.luma().values) {
      value = (wide.luma().values[i] + wide.luma().values[i + 1]) / 2, i += 2;
    }
    squeezed.emplace_back(image);
  }
  const SceneAnalyser analyser = SceneAnalyser(kSmall, kOneThread).with_pixel_aspect(2);
  expect_motion(analyser.analyse(squeezed[1].view(), squeezed[0].view()).motion, {2, -1, 1, 1});
  expect_refusal("aspect cannot be 0", [&] { analyser.with_pixel_aspect(0); });
}

TEST(AmountOfMotion, ShowsAnObjectBeforeAStillCamera) {
  const FrameStats stats = stats_of({.sprites = {{{96, 48, 96, 80}, 8, 6}}, .noise = 1});
  expect_motion(stats.motion, {});
  EXPECT_NEAR(stats.motion_95, 10, 0.3);
  EXPECT_NEAR(stats.mean_motion, 10.0 / 8, 0.3);
}

TEST(GlobalMotion, ReadsPartitions) {
  expect_motion(global_motion(Rig(kSmall, {.partitions = true}).estimate({.motion = {2, 1, 1.02}})),
                {2, 1, 1.02});
}

TEST(SceneCuts, AreFoundAtEveryDepthBetweenLikeScenes) {
  for (const Format& format : {kSmall, Format::p010(kSmall.size), Format{{333, 250}, 16}}) {
    for (const Texture texture : {Texture::natural, Texture::patchy, Texture::gentle}) {
      const Scene scene{.texture = texture, .motion = {25, -9, 1.05}, .noise = 4};
      EXPECT_FALSE(stats_of(scene, format).scene_cut);
      const FrameStats cut =
          stats_of(render(format, {.seed = 9, .texture = texture}, 0), render(format, scene, 0));
      EXPECT_TRUE(cut.scene_cut) << cut.novelty;
    }
  }
}

TEST(SceneCuts, AreNotSeenInAFadeThroughBlack) {
  for (const int length : {3, 12}) {
    const Scene out{.motion = {2, 1}, .noise = 1, .fade = 1.0 / length};
    for (int frame = 0; frame < length; ++frame) {
      const Image brighter = render(kSmall, out, frame);
      const Image darker = render(kSmall, out, frame + 1);
      EXPECT_FALSE(stats_of(darker, brighter).scene_cut) << frame << " of " << length;
      EXPECT_FALSE(stats_of(brighter, darker).scene_cut) << frame << " of " << length;
    }
  }
  EXPECT_NEAR(stats_of({.fade = 0.25}).weight.scale, 48, 1);
}

TEST(SceneCuts, IncludeAJumpFromBlack) {
  EXPECT_TRUE(stats_of(render(kSmall, {.texture = Texture::patchy}, 0), Image(kSmall)).scene_cut);
}

TEST(SceneCuts, AreNotSeenInANoisySymmetricPicture) {
  Image frames[] = {render(kSmall, {.noise = 3}, 0), render(kSmall, {.noise = 3}, 1)};
  for (Image& image : frames) {
    std::vector<int>& values = image.luma().values;
    std::copy_n(values.begin(), values.size() / 2, values.rbegin());
  }
  EXPECT_FALSE(stats_of(frames[1], frames[0]).scene_cut);
}

TEST(BadlyMatched, IsTheShareThatTheReferenceSpoils) {
  const Image previous = render(kSmall, {.texture = Texture::extremes}, 0);
  EXPECT_GT(stats_of(render(kSmall, {.texture = Texture::gentle}, 0), previous).badly_matched, 0.5);
  EXPECT_LT(stats_of({.motion = {3, 2}, .noise = 2}).badly_matched, 0.02);
}

std::vector<float> flow_of(const Field& field) {
  std::vector<float> flow(std::size_t{2} * field.grid().picture.width *
                          field.grid().picture.height);
  dense_flow(field, flow);
  return flow;
}

TEST(DenseFlow, GivesEachPixelItsBlocksVector) {
  for (const bool partitions : {false, true}) {
    const Field field =
        Rig({{70, 45}}, {.partitions = partitions}).estimate({.motion = {1, 2, 1.1}});
    const FieldCopy copy = copy_of(field);
    const std::vector<float> flow = flow_of(field);
    for (const auto& [area, match, intra_cost, consistent] :
         partitions ? copy.split : copy.layers[0]) {
      for (int i = 0; i < area.width * area.height; ++i) {
        const float* pixel =
            &flow[2 * std::size_t((area.y + i / area.width) * 70 + area.x + i % area.width)];
        ASSERT_EQ(pixels(pixel[0], pixel[1]), match.vector);
      }
    }
  }
}

TEST(DenseFlow, FollowsAZoomAndKeepsAnObjectsEdge) {
  const Scene scene{.motion = {1.5, -2, 1.02}, .sprites = {{{100, 60, 80, 64}, -4, 3}}};
  const std::vector<float> flow = flow_of(Rig(kSmall, {.preset = Preset::smooth}).estimate(scene));
  double error = 0;
  int count = 0;
  for (int i = 0; i < 320 * 192; ++i) {
    const auto [y, x] = std::div(i, 320);
    const int outside = std::max({104 - x, x - 183, 57 - y, y - 120});
    if (std::abs(outside) < 8 || std::min({x, y, 319 - x, 191 - y}) < 8) continue;
    const double true_x = outside < 0 ? -4 : 1.5 + 0.02 * (x - 159.5);
    const double true_y = outside < 0 ? 3 : -2 + 0.02 * (y - 95.5);
    error += std::hypot(flow[2UL * i] - true_x, flow[2UL * i + 1] - true_y);
    ++count;
  }
  EXPECT_LT(error / count, 0.2);
}

TEST(DenseFlow, CoversTheSmallestPictureAndChecksItsRoom) {
  const Field field = Rig({{1, 1}}, {.preset = Preset::smooth}).estimate(Scene{});
  EXPECT_EQ(flow_of(field), std::vector<float>(2));
  expect_refusal("there are 0 numbers in the flow; there must be 2",
                 [&] { dense_flow(field, {}); });
}

void expect_true_audit(double fade) {
  const Format format{{96, 64}};
  const Settings settings{
      .method = Method::ds, .overlap = 4, .range = 10, .subpel = 1, .fades = fade != 0};
  Rig rig(format, settings);
  const Field field = rig.estimate({.motion = {9, -7}, .fade = fade});
  const Picture& frame = rig.pictures[0];
  const Picture& reference = rig.pictures[1];
  const Oracle oracle(format, settings);
  Audit expected;
  for (const auto& [area, match, intra_cost, consistent] : std::vector(copy_of(field).layers[0])) {
    const std::uint64_t least = oracle
                                    .brute_force(frame.image(), reference.image(), area,
                                                 match.predictor, 4, field.weight())[0]
                                    .cost;
    expected += {1, least == match.cost ? 1 : 0, match.cost, least, match.cost - least};
  }
  const Auditor auditor(format, settings, kOneThread);
  const Audit found = auditor.audit(frame.view(), reference.view(), field, 1000);
  const auto parts = [](const Audit& a) {
    return std::tuple(a.blocks, a.optimal, a.cost, a.least_cost, a.worst_excess);
  };
  EXPECT_TRUE(fade == 0 || field.weight() != Weight{});
  EXPECT_GT(expected.worst_excess, 0U);
  EXPECT_EQ(parts(found), parts(expected));
  EXPECT_EQ(auditor.audit(frame.view(), reference.view(), field, 7).blocks, 7);
  expect_refusal("another lambda", [&] {
    Auditor(format, {.overlap = 4, .lambda = 5}, kOneThread)
        .audit(frame.view(), reference.view(), field, 1);
  });
  expect_refusal("from another search", [&] {
    Auditor(format, {}, kOneThread).audit(frame.view(), reference.view(), field, 1);
  });
}

TEST(Audit, EqualsBruteForce) { expect_true_audit(0); }

TEST(Audit, EqualsBruteForceUnderTheFieldsOwnWeight) { expect_true_audit(0.3); }

TEST(Audit, FindsFullOptimal) {
  for (const int kind : {0, 1, 2}) {
    const Settings settings{
        .method = Method::full, .range = 6, .partitions = kind == 1, .fades = kind == 2};
    Rig rig({{96, 64}}, settings);
    const Field field = rig.estimate({.motion = {1.3, 2, 1.05}, .noise = 5, .fade = 0.1 * kind});
    const Audit audit = Auditor({{96, 64}}, settings, kOneThread)
                            .audit(rig.pictures[0].view(), rig.pictures[1].view(), field, 20);
    EXPECT_EQ(audit.optimal, 20);
    EXPECT_EQ(audit.cost, audit.least_cost);
  }
}

}  // namespace
}  // namespace mvfield::test
