#include <cmath>
#include <numbers>

#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

constexpr Format kFormat{{384, 256}};
constexpr Execution kCpu{.backend = Backend::cpu, .threads = 1};

/// The share of the blocks in `within` that are at most a pixel from the truth.
double share_near(const Field& field, Vector truth, Rect within = {16, 16, 352, 224}) {
  double near = 0, all = 0;
  for (int i = 0; i < field.grid().count(); ++i) {
    const Rect area = field.grid().area(i);
    if (area.x < within.x || area.y < within.y || area.right() > within.right() ||
        area.bottom() > within.bottom()) {
      continue;
    }
    const Vector v = field.matches()[i].vector;
    near += std::hypot(v.x - truth.x, v.y - truth.y) <= 4 ? 1 : 0;
    ++all;
  }
  return near / all;
}

Field smooth(const Image& frame, const Image& reference) {
  return Rig(kFormat, {.preset = Preset::smooth}, kCpu).estimate(frame, reference);
}

TEST(TrueMotion, BearsAStepInExposureAndAShadow) {
  const Scene scene{.motion = {6, 2}, .noise = 1};
  for (const double shadow : {0.0, 0.5}) {
    Image frame = render(kFormat, scene, 1);
    for (int i = 0; int& value : frame.luma().values) {
      const auto [y, x] = std::div(i++, 384);
      value =
          int(value * (0.9 - shadow * std::exp(-std::pow(std::hypot(x - 200, y - 99) / 90, 2))));
    }
    EXPECT_GT(share_near(smooth(frame, render(kFormat, scene, 0)), pixels(6, 2)), 0.97) << shadow;
  }
}

TEST(TrueMotion, LeavesANoisySkyStill) {
  const Scene sky{.texture = Texture::flat, .noise = 3};
  EXPECT_GT(share_near(smooth(render(kFormat, sky, 1), render(kFormat, sky, 0)), {}), 0.9);
}

TEST(TrueMotion, DoesNotSlipOnAGrille) {
  constexpr Rect kGrille{96, 64, 192, 128};
  std::vector<Image> frames;
  for (int n = 0; n < 2; ++n) {
    Samples& luma = frames.emplace_back(render(kFormat, {.motion = {3, 0}, .noise = 2}, n)).luma();
    const auto wave = [](int at) { return std::sin(at * std::numbers::pi / 6); };
    for (int y = kGrille.y; y < kGrille.bottom(); ++y) {
      for (int x = kGrille.x; x < kGrille.right(); ++x) {
        luma.at(x - 3 * n, y) = int(128 + 60 * wave(x) + 30 * wave(y));
      }
    }
  }
  EXPECT_GT(share_near(smooth(frames[1], frames[0]), pixels(3, 0), kGrille), 0.9);
}

}  // namespace
}  // namespace mvfield::test
