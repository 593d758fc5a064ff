// What the temporal filter does to footage whose clean frames are known.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "mvfield/error.hpp"
#include "mvfield/temporal.h"
#include "tests/engine/c/session.hpp"
#include "tests/support/filtering.hpp"
#include "tests/support/random.hpp"

namespace mvfield::test {
namespace {

constexpr Format kClipFormat{{160, 112}, 8, Chroma::yuv420};
constexpr Rect kWhole{0, 0, 160, 112};
constexpr double kSigma = 6;
const Scene kPan{.motion = {1.25, -0.5}};

/// The sum of twelve uniform numbers is near enough to Gaussian.
Clip with_noise(Clip clip, std::array<double, 3> sigma = {kSigma, kSigma, kSigma}) {
  Random random(1);
  for (Image& image : clip) {
    for (int plane = 0; plane < 3; ++plane) {
      for (int& sample : image.planes[plane].values) {
        double sum = 0;
        for (int i = 0; i < 12; ++i) sum += random.between(-500, 500) / 1000.0;
        const double noise = std::ldexp(sum * sigma[plane], image.format.depth - 8);
        sample = std::clamp(sample + static_cast<int>(std::lround(noise)), 0, image.peak());
      }
    }
  }
  return clip;
}

/// The mean of a power of the luma's differences, in 8-bit levels.
double moment(const Image& image, const Image& clean, int power, Rect area = kWhole) {
  double sum = 0;
  for (int y = area.y; y < area.bottom(); ++y) {
    for (int x = area.x; x < area.right(); ++x) {
      sum += std::pow(
          std::ldexp(image.luma().at(x, y) - clean.luma().at(x, y), 8 - image.format.depth), power);
    }
  }
  return sum / (area.width * area.height);
}

double error_of(const Image& image, const Image& clean, Rect area = kWhole) {
  return std::sqrt(moment(image, clean, 2, area));
}

TEST(Denoising, MeasuresEachPlanesNoiseAndRemovesMostOfItAtEveryDepth) {
  for (const Format format : {kClipFormat, Format::p010(kClipFormat.size),
                              Format{kClipFormat.size, 16, Chroma::yuv444}}) {
    const Clip clean = clip_of(format, kPan, 7);
    const Filtered middle = filtered(with_noise(clean, {kSigma, 3, 0}))[3];
    EXPECT_EQ(middle.neighbours, 6);
    EXPECT_NEAR(middle.sigma[0], kSigma, 0.6);
    EXPECT_NEAR(middle.sigma[1], 3, 0.7);
    EXPECT_LT(middle.sigma[2], 2);
    EXPECT_LT(error_of(middle.image, clean[3]), 0.42 * kSigma);
  }
}

TEST(Denoising, HardlyTouchesCleanFootageAndDenoisesALonePicture) {
  const Clip clean = clip_of(kClipFormat, kPan, 5);
  EXPECT_LT(error_of(filtered(clean)[2].image, clean[2]), 0.7);
  const Filtered alone = filtered(with_noise({clean[0]}))[0];
  EXPECT_NEAR(alone.sigma[0], kSigma, 1);
  EXPECT_LT(error_of(alone.image, clean[0]), 0.8 * kSigma);
}

TEST(Denoising, IsNotMisledByBarsOrRepeatedFrames) {
  Clip clip = with_noise(clip_of(kClipFormat, kPan, 7));
  for (Image& image : clip) image.luma().fill({0, 0, 160, 48}, 16);
  clip[4] = clip[3];
  EXPECT_NEAR(filtered(clip)[3].sigma[0], kSigma, 0.7);
}

TEST(Denoising, GivesEachShotAsIfItStoodAlone) {
  const Clip first = with_noise(clip_of(kClipFormat, kPan, 3));
  Clip both = with_noise(clip_of(kClipFormat, {.seed = 9}, 3));
  both.insert(both.begin(), first.begin(), first.end());
  const auto results = filtered(both);
  for (int n = 0; n < 6; ++n) EXPECT_EQ(results[n].scene_cut, n == 3);
  EXPECT_TRUE(results[2].image.planes == filtered(first)[2].image.planes);
}

TEST(Denoising, KeepsAFlashToItsOwnFrame) {
  Clip clean = clip_of(kClipFormat, kPan, 7);
  for (int& sample : clean[3].luma().values) sample = std::min(sample + 40, 255);
  const auto results = filtered(with_noise(clean));
  for (int n = 0; n < 7; ++n) EXPECT_NEAR(moment(results[n].image, clean[n], 1), 0, 0.2) << n;
}

TEST(Denoising, FollowsAFadeWithoutLag) {
  const Clip clean = clip_of(kClipFormat, {.motion = kPan.motion, .fade = 0.03}, 7);
  const auto results = filtered(with_noise(clean));
  EXPECT_LT(error_of(results[3].image, clean[3]), 0.48 * kSigma);
  for (const int n : {0, 3, 6}) EXPECT_NEAR(moment(results[n].image, clean[n], 1), 0, 0.4) << n;
}

TEST(Denoising, LeavesNoGhostOfAThinFastObject) {
  Clip clean = clip_of(kClipFormat, {.texture = Texture::gentle}, 7);
  const auto bar = [](int n) { return Rect{10 + 21 * n, 20, 2, 70}; };
  for (int n = 0; n < 7; ++n) {
    for (int y = 20; y < 90; ++y) {
      for (int x = bar(n).x; x < bar(n).right(); ++x) clean[n].luma().at(x, y) += 40;
    }
    for (int& sample : clean[n].luma().values) sample = std::min(sample, 255);
  }
  const Image middle = filtered(with_noise(clean))[3].image;
  for (int n = 0; n < 7; ++n)
    EXPECT_NEAR(moment(middle, clean[3], 1, bar(n)), 0, n == 3 ? 3 : 1.5) << n;
}

TEST(Denoising, LeavesNoBlockEdge) {
  const Clip clean = clip_of(kClipFormat, {.motion = {1, 0, 1.02, 1}}, 7);
  const Image middle = filtered(with_noise(clean))[3].image;
  const auto error = [&](int x, int y) {
    return middle.luma().at(x, y) - clean[3].luma().at(x, y);
  };
  std::array<double, 16> steps{};
  for (int y = 0; y < 112; ++y) {
    for (int x = 16; x < 160; ++x) steps[x % 16] += std::abs(error(x, y) - error(x - 1, y));
  }
  EXPECT_LT(steps[0], 1.2 * std::reduce(steps.begin() + 1, steps.end()) / 15);
}

TEST(TemporalFilter, LeavesABlockOfNoStrengthAsItIs) {
  const Clip noisy = with_noise(clip_of(kClipFormat, kPan, 3));
  std::vector<std::uint8_t> strengths(70, kNormalStrength);
  strengths[12] = 0;
  const Image middle = filtered(noisy, {}, {}, strengths)[1].image;
  EXPECT_EQ(error_of(middle, noisy[1], {32, 16, 16, 16}), 0);
  EXPECT_GT(error_of(middle, noisy[1], {64, 16, 16, 16}), kSigma / 2);
}

TEST(Prefiltering, FiltersEveryPeriodFromEachCutAndMoreAtAHigherCrf) {
  Clip clip = with_noise(clip_of(kClipFormat, kPan, 6), {2, 2, 2});
  std::ranges::move(with_noise(clip_of(kClipFormat, {.seed = 9}, 6), {2, 2, 2}),
                    std::back_inserter(clip));
  const auto results = filtered(clip, {.purpose = Purpose::prefilter, .crf = 30});
  for (int n = 0; n < 12; ++n)
    EXPECT_EQ(results[n].image.planes != clip[n].planes, n % 6 % 4 == 0) << n;
  const Image finer = filtered(clip, {.purpose = Purpose::prefilter, .crf = 12})[4].image;
  EXPECT_LT(2 * error_of(finer, clip[4]), error_of(results[4].image, clip[4]));
}

TEST(Prefiltering, LeavesWhatRepeatsExactly) {
  const Clip clip = clip_of(kClipFormat, {.sprites = {{{40, 40, 24, 24}, 1.5, 0}}}, 6);
  const auto results = filtered(clip, {.purpose = Purpose::prefilter, .crf = 35});
  for (int n = 0; n < 6; ++n) EXPECT_TRUE(results[n].image.planes == clip[n].planes) << n;
}

TEST(TemporalFilter, GivesTheReferencesSamplesInEachLayoutOnAnyThreads) {
  expect_the_references_filter({.backend = Backend::cpu, .threads = 3});
}

TEST(TemporalFilter, HoldsOnlyAWindowOfFrames) {
  const Picture picture(render({{48, 32}}, kPan, 0));
  const auto owner = std::make_shared<int>();
  for (const Purpose purpose : {Purpose::denoise, Purpose::prefilter}) {
    TemporalFilter filter({.purpose = purpose}, {.backend = Backend::cpu, .threads = 1});
    for (int n = 0; n < 80; ++n) {
      filter.push({{{48, 32}}, picture.view(), owner});
      while (filter.take()) continue;
      ASSERT_LE(owner.use_count(), filter.delay() + 8);
    }
  }
  EXPECT_EQ(owner.use_count(), 1);
}

TEST(TemporalFilter, RefusesWhatItCannotDoAndGoesOn) {
  EXPECT_THROW(TemporalFilter({.sigma = NAN}), InvalidArgument);
  EXPECT_THROW(TemporalFilter({.radius = kMaxRadius + 1}), InvalidArgument);
  EXPECT_THROW(TemporalFilter({.period = 0}), InvalidArgument);
  const Picture picture(render(kClipFormat, kPan, 0));
  TemporalFilter filter;
  const std::uint8_t strength = 1;
  EXPECT_THROW(filter.push({kClipFormat, picture.view()}, {&strength, 1}), InvalidArgument);
  filter.push({.format = kClipFormat, .picture = picture.view(), .number = 5});
  EXPECT_THROW(filter.push({.format = kClipFormat, .picture = picture.view(), .number = 2}),
               InvalidArgument);
  filter.finish();
  EXPECT_EQ(filter.take().value().frame.number, 5);
  EXPECT_FALSE(filter.take());
}

TEST(TemporalFilter, GivesTheSameInC) {
  const Clip clip{shot(0).image(), shot(1).image()};
  Owned<mvfield_temporal, mvfield_temporal_free> filter;
  const auto options = sized<mvfield_denoise_options>({.sigma = 5});
  ASSERT_TRUE(ok(mvfield_denoiser_create(nullptr, &options, &filter)));
  int released = 0;
  const Picture pictures[] = {shot(0), shot(1)};
  for (const Picture& picture : pictures) {
    const mvfield_picture planes = c_picture(picture);
    const auto frame =
        sized<mvfield_sequence_frame>({.format = &kCFormat,
                                       .picture = &planes,
                                       .release = [](void* count) { ++*static_cast<int*>(count); },
                                       .tag = &released});
    ASSERT_TRUE(ok(mvfield_temporal_push(filter, &frame, nullptr, 0)));
  }
  ASSERT_TRUE(ok(mvfield_temporal_finish(filter)));
  const mvfield_filtered* first = nullptr;
  ASSERT_TRUE(ok(mvfield_temporal_take(filter, &first)));
  filter.reset();
  EXPECT_EQ(released, 1);
  PictureView view;
  for (int i = 0; i < 3; ++i)
    view.planes[i] = {first->frame->picture->planes[i].data,
                      first->frame->picture->planes[i].stride};
  EXPECT_TRUE(image_of({kFormat, view}).planes == filtered(clip, {.sigma = 5})[0].image.planes);
  mvfield_filtered_free(first);
  EXPECT_EQ(released, 2);
  EXPECT_TRUE(refused(mvfield_prefilter_create(nullptr, nullptr, &filter), "prefilter_options"));
}

}  // namespace
}  // namespace mvfield::test
