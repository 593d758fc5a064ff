#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

using Clip = std::vector<Image>;
using Cuts = std::vector<int>;

constexpr Format kFormat{{320, 192}};

Clip shot(std::uint64_t seed, int frames, Motion motion = {2, 1}) {
  Clip clip;
  for (int n = 0; n < frames; ++n) {
    clip.push_back(render(kFormat, {.seed = seed, .motion = motion, .noise = 1}, n));
  }
  return clip;
}

Clip operator+(Clip first, const Clip& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Image lit(Image image, double gain, int offset = 0) {
  for (int& value : image.luma().values) value = std::clamp(int(value * gain) + offset, 0, 255);
  return image;
}

Clip snow(int frames) {
  Clip clip;
  for (int n = 0; n < frames; ++n) {
    const Image grains = render({{80, 96}}, {.seed = 70U + n, .texture = Texture::noise}, 0);
    Samples& luma = clip.emplace_back(kFormat).luma();
    for (int i = 0; i < 320 * 192; ++i) luma.values[i] = grains.luma().at(i % 320 / 4, i / 640);
  }
  return clip;
}

/// Also checks that a caller who gets the frames one by one comes to the same verdicts.
Cuts cuts_in(const Clip& clip) {
  const std::vector<Picture> pictures(clip.begin(), clip.end());
  std::vector<PictureView> run(clip.size());
  std::ranges::transform(pictures, run.begin(), [](const Picture& one) { return one.view(); });
  const SceneAnalyser analyser(kFormat, {.backend = Backend::cpu, .threads = 1});
  Cuts cuts;
  for (int n = 1; const FrameStats& stats : analyser.analyse(run)) {
    const int first = std::max(n - SceneAnalyser::kFramesBefore, 0);
    const int last = std::min(n + SceneAnalyser::kFramesAfter, int(run.size()) - 1);
    auto verdict = analyser.is_cut(std::span(run).subspan(first, n + 1 - first), n - first, false);
    if (!verdict) {
      verdict = analyser.is_cut(std::span(run).subspan(first, last + 1 - first), n - first, true);
    }
    EXPECT_EQ(verdict, stats.scene_cut) << n;
    if (stats.scene_cut) cuts.push_back(n);
    EXPECT_TRUE(!stats.scene_cut || (stats.motion.inliers == 0 && stats.motion.zoom == 1));
    ++n;
  }
  return cuts;
}

TEST(Cuts, AreNotHiddenByABannerOrBars) {
  Clip clip = shot(1, 2) + shot(2, 2), upright = clip;
  for (Image& image : clip) {
    image = lit(image, 0.25);
    image.luma().fill({0, 150, 320, 42}, 220);
    for (int x = 8; x < 300; x += 14) image.luma().fill({x, 162, 6, 18}, 30);
  }
  EXPECT_EQ(cuts_in(clip), Cuts{2});
  for (Image& image : upright) {
    for (const int x : {0, 214}) image.luma().fill({x, 0, 106, 192}, 16);
  }
  EXPECT_EQ(cuts_in(upright), Cuts{2});
}

TEST(Cuts, AreNotMadeByASubtitle) {
  for (const double gain : {0.0, 0.3}) {
    Clip clip = shot(1, 6, {});
    for (Image& image : clip) image = lit(image, gain);
    for (int n = 3; n < 6; ++n) {
      for (int x = 40; x < 280; x += 9) clip[n].luma().fill({x, 160, 4, 20}, 235);
    }
    EXPECT_EQ(cuts_in(clip), Cuts{}) << gain;
  }
}

TEST(Cuts, AreNotSeenUnderAMask) {
  Clip clip = shot(1, 2) + shot(2, 1);
  const Clip steady = shot(3, 3);
  for (int n = 0; n < 3; ++n) {
    std::copy_n(steady[n].luma().values.begin(), 320 * 56, clip[n].luma().values.begin());
  }
  EXPECT_EQ(cuts_in(clip), Cuts{2});
  for (Image& image : clip) (image.mask = Samples(kFormat.size, 0)).fill({0, 56, 320, 136}, 1);
  EXPECT_EQ(cuts_in(clip), Cuts{});
}

TEST(Cuts, AreNotMadeByAShortDisturbance) {
  for (const int length : {1, 4}) {
    Clip clip = shot(1, length + 4);
    std::ranges::copy(snow(length), clip.begin() + 2);
    EXPECT_EQ(cuts_in(clip), Cuts{}) << length;
  }
  for (const int level : {0, 200}) {
    Clip clip = shot(1, 5);
    clip[2] = lit(clip[2], level / 100.0, level);
    EXPECT_EQ(cuts_in(clip), Cuts{}) << level;
  }
}

TEST(Cuts, BoundALongDisturbance) {
  EXPECT_EQ(cuts_in(shot(1, 2) + snow(7) + shot(1, 2)), (Cuts{2, 9}));
}

TEST(Cuts, CountAMixedFrameOnce) {
  for (const int quarters : {1, 2, 3}) {
    Clip clip = shot(1, 3) + shot(2, 3);
    std::vector<int>& mixed = clip[2].luma().values;
    std::ranges::transform(mixed, clip[3].luma().values, mixed.begin(),
                           [&](int a, int b) { return a + (b - a) * quarters / 4; });
    EXPECT_EQ(cuts_in(clip).size(), 1U) << quarters;
  }
}

TEST(Cuts, AreNotMadeByAFastPan) { EXPECT_EQ(cuts_in(shot(1, 3, {150, 10})), Cuts{}); }

TEST(Cuts, LeadFromADimPictureToBlackAndBack) {
  Clip dim = shot(1, 2);
  for (Image& image : dim) image = lit(image, 0.3);
  EXPECT_EQ(cuts_in(dim + Clip(6, Image(kFormat)) + dim), (Cuts{2, 8}));
}

TEST(Cuts, AreNotMadeByAFadeBetweenBars) {
  for (const int blank : {16, 235}) {
    Clip clip = shot(1, 13);
    for (int n = 0; Image& image : clip) {
      const double gain = std::abs(n++ - 6) / 6.0;
      image = lit(image, gain, int(blank * (1 - gain)));
      for (const int y : {0, 168}) image.luma().fill({0, y, 320, 24}, 16);
    }
    EXPECT_EQ(cuts_in(clip), Cuts{}) << blank;
  }
}

}  // namespace
}  // namespace mvfield::test
