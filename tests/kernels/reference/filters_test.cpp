#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

constexpr Filter kFilters[] = {Filter::h264, Filter::hevc, Filter::av1, Filter::bilinear};

/// Against a black frame, the SAD of a single sample is that sample's prediction.
class Probe {
 public:
  Probe(const Image& reference, Filter filter, const Execution& execution = kReference)
      : rig_(reference.format, {.filter = filter}, execution),
        reference_(rig_.prepare(reference)),
        black_(reference.format) {}

  /// At (8, 8), in a block of the given size.
  int operator()(Vector v, Size block = {8, 8}) {
    black_.mask = Samples(black_.format.size, 1);
    black_.mask.at(8, 8) = 0;
    const Candidate candidate{{8, 8, block.width, block.height}, v};
    Match match;
    rig_.estimator.score(rig_.prepare(black_), reference_, {&candidate, 1}, {&match, 1});
    return static_cast<int>(match.distortion);
  }

 private:
  Rig rig_;
  Frame reference_;
  Image black_;
};

/// One sample is `height` above a level of 100, so a filter's output spells its taps.
Image spike(int height) {
  Image image(Format{{24, 24}}, 100);
  image.luma().at(8, 8) += height;
  return image;
}

/// The taps at -3 to 4 samples from the position.
std::vector<int> taps_of(Probe& probe, int quarter, bool down, Size block = {8, 8}) {
  std::vector<int> taps;
  for (int offset = -3; offset <= 4; ++offset) {
    const double shift = quarter / 4.0 - offset;
    taps.push_back(probe(down ? pixels(0, shift) : pixels(shift, 0), block) - 100);
  }
  return taps;
}

using Taps = std::vector<int>;

TEST(Filters, H264HasItsSixTapsAndAveragesForQuarters) {
  Probe probe(spike(64), Filter::h264);
  for (const bool down : {false, true}) {
    EXPECT_EQ(taps_of(probe, 2, down), (Taps{0, 2, -10, 40, 40, -10, 2, 0}));
    EXPECT_EQ(taps_of(probe, 1, down), (Taps{0, 1, -5, 52, 20, -5, 1, 0}));
    EXPECT_EQ(taps_of(probe, 3, down), (Taps{0, 1, -5, 20, 52, -5, 1, 0}));
  }
}

// G is 164 and H and M are 100; b and h are 140, s and m are 100, and j is 100 + 64 * 400 / 1024.
TEST(Filters, H264GivesTheSixteenPositionsOfTheStandard) {
  constexpr int kExpected[4][4] = {
      {164, 152, 140, 120}, {152, 140, 133, 120}, {140, 133, 125, 113}, {120, 120, 113, 100}};
  Probe probe(spike(64), Filter::h264);
  for (std::int16_t y = 0; y < 4; ++y) {
    for (std::int16_t x = 0; x < 4; ++x) EXPECT_EQ(probe({x, y}), kExpected[y][x]) << x << y;
  }
}

TEST(Filters, HevcHasItsEightTaps) {
  Probe probe(spike(64), Filter::hevc);
  for (const bool down : {false, true}) {
    EXPECT_EQ(taps_of(probe, 1, down), (Taps{-1, 4, -10, 58, 17, -5, 1, 0}));
    EXPECT_EQ(taps_of(probe, 2, down), (Taps{-1, 4, -11, 40, 40, -11, 4, -1}));
    EXPECT_EQ(taps_of(probe, 3, down), (Taps{0, 1, -5, 17, 58, -10, 4, -1}));
  }
  EXPECT_EQ(probe({1, 3}), 115);  // (6400 + 58 * 17 + 32) >> 6
}

TEST(Filters, Av1HasItsRegularTaps) {
  Probe probe(spike(128), Filter::av1);
  for (const bool down : {false, true}) {
    EXPECT_EQ(taps_of(probe, 1, down), (Taps{0, 2, -14, 110, 38, -10, 2, 0}));
    EXPECT_EQ(taps_of(probe, 2, down), (Taps{0, 2, -14, 76, 76, -14, 2, 0}));
    EXPECT_EQ(taps_of(probe, 3, down), (Taps{0, 2, -10, 38, 110, -14, 2, 0}));
  }
  EXPECT_EQ(probe({1, 2}), 165);  // (128 * 1600 + 76 * 1760 + 1024) >> 11
}

TEST(Filters, Av1TakesFourTapsAlongASideOfFour) {
  Probe probe(spike(128), Filter::av1);
  EXPECT_EQ(taps_of(probe, 1, false, {4, 8}), (Taps{0, 0, -12, 110, 38, -8, 0, 0}));
  EXPECT_EQ(taps_of(probe, 2, false, {4, 8}), (Taps{0, 0, -12, 76, 76, -12, 0, 0}));
  EXPECT_EQ(taps_of(probe, 3, true, {8, 4}), (Taps{0, 0, -8, 38, 110, -12, 0, 0}));
  EXPECT_EQ(taps_of(probe, 2, true, {4, 8}), (Taps{0, 2, -14, 76, 76, -14, 2, 0}));
}

TEST(Filters, BilinearWeighsFourSamples) {
  Probe probe(spike(64), Filter::bilinear);
  EXPECT_EQ(taps_of(probe, 1, false), (Taps{0, 0, 0, 48, 16, 0, 0, 0}));
  EXPECT_EQ(probe({1, 3}), 112);  // 64 * 3/4 * 1/4
}

void expect_the_oracles_samples(const Format& format, const Settings& settings, Texture texture,
                                const Execution& execution) {
  const Image frame = render(format, {.seed = 1, .texture = texture}, 0);
  const Image reference = render(format, {.seed = 2, .texture = texture}, 0);
  std::vector<Candidate> candidates;
  for (std::int16_t i = 0; i < 64; ++i) {
    const Rect area{i % 3 * 5, i % 5 * 2, i & 16 ? 4 : 8, i & 32 ? 4 : 8};
    candidates.push_back({area, pixels(i % 4 / 4.0 - 2, i / 4 % 4 / 4.0 + 1)});
  }
  Rig rig(format, settings, execution);
  std::vector<Match> matches(candidates.size());
  rig.estimator.score(rig.prepare(frame), rig.prepare(reference), candidates, matches);
  const Oracle oracle(format, settings);
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const auto& [area, vector, predictor] = candidates[i];
    const Source source{reference, vector};
    ASSERT_EQ(matches[i].distortion,
              oracle.distortion(frame, area, {&source, 1}, {area.width, area.height}))
        << "depth " << format.depth << ", filter " << int(settings.filter) << ", candidate " << i;
  }
}

// Extreme samples drive the filters into clipping, and noise through every rounding.
TEST(Filters, EveryPositionRoundsAndClipsAsSpecifiedAtEveryDepth) {
  for (const Filter filter : kFilters) {
    for (const int depth : {8, 9, 10, 12, 14, 16}) {
      for (const Texture texture : {Texture::noise, Texture::extremes}) {
        const Edge edge = texture == Texture::noise ? Edge::constant : Edge::extend;
        const Settings settings{.filter = filter, .metric = Metric::ssd, .edge = edge};
        expect_the_oracles_samples({{18, 16}, depth}, settings, texture, kReference);
        expect_the_oracles_samples({{18, 16}, depth}, settings, texture, kOneThread);
      }
    }
  }
}

}  // namespace
}  // namespace mvfield::test
