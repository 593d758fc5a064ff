#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

class Metrics : public testing::TestWithParam<Backend> {
 protected:
  static Execution execution() { return {.backend = GetParam(), .threads = 1}; }

  static Match only_match(const Image& frame, const Image& reference, Settings settings) {
    settings.block = frame.format.size;
    settings.range = 2;
    return Rig(frame.format, settings, execution()).estimate(frame, reference).matches()[0];
  }

  /// All 0 against all at the peak, by each kind of search.
  static void expect_worst(const Format& format, Settings settings, std::uint64_t distortion) {
    const Image black(format);
    const Image white(format, black.peak());
    for (const Method method : {Method::hier, Method::full, Method::ds}) {
      settings.method = method;
      EXPECT_EQ(only_match(black, white, settings).distortion, distortion);
      EXPECT_EQ(only_match(white, black, settings).distortion, distortion);
    }
  }
};

TEST_P(Metrics, SadNeverOverflows) {
  expect_worst({{16, 16}, 10}, {}, 261'888);
  expect_worst({{64, 64}, 8}, {}, 4096 * 255ULL);
  expect_worst({{64, 64}, 16, Chroma::yuv444}, {.chroma = true}, 3 * 4096 * 65535ULL);
}

TEST_P(Metrics, SsdNeverOverflows) {
  expect_worst({{64, 64}, 8}, {.metric = Metric::ssd}, 4096 * 255ULL * 255);
  expect_worst({{64, 64}, 10}, {.metric = Metric::ssd}, 4096 * 1023ULL * 1023);
  expect_worst({{64, 64}, 16}, {.metric = Metric::ssd}, 17'591'649'177'600);
}

// A bent pattern of signs puts four times the peak into each of a cell's sixteen coefficients.
TEST_P(Metrics, SatdNeverOverflows) {
  expect_worst({{64, 64}, 16}, {.metric = Metric::satd}, 256 * 8 * 65535ULL);
  for (const int depth : {8, 10, 12, 16}) {
    Image frame(Format{{64, 64}, depth});
    Image reference = frame;
    for (int i = 0; i < 4096; ++i) {
      const int shared = i % 4 & i / 64 % 4;
      (shared == 1 || shared == 2 ? frame : reference).luma().values[i] = frame.peak();
    }
    const Settings settings{.metric = Metric::satd, .edge = Edge::inside};
    EXPECT_EQ(only_match(frame, reference, settings).distortion, 256 * 32ULL * frame.peak());
  }
}

TEST_P(Metrics, TheLargestLambdaNeverOverflows) {
  const Image grey(Format{{16, 16}, 16}, 7);
  const std::uint64_t price = 65535ULL << 8;
  EXPECT_EQ(only_match(grey, grey, {.lambda = kMaxLambda}).cost, 2 * price);
  EXPECT_EQ(only_match(grey, grey, {.metric = Metric::ssd, .lambda = kMaxLambda}).cost,
            2 * price * price);
}

TEST_P(Metrics, AveragingTwoPredictionsNeverOverflows) {
  for (const int depth : {8, 12, 16}) {
    const Format format{{64, 64}, depth};
    const int peak = Image(format).peak();
    Rig rig(format, {.block = format.size}, execution());
    Joint joint{.frame = rig.prepare(Image(format)),
                .first_reference = rig.prepare(Image(format, peak)),
                .second_reference = rig.prepare(Image(format, peak - 1))};
    joint.first = rig.estimator.estimate({joint.frame, joint.first_reference});
    joint.second = rig.estimator.estimate({joint.frame, joint.second_reference});
    EXPECT_EQ(rig.estimator.refine_jointly(joint).matches()[0].distortion, 4096ULL * peak);
  }
}

TEST_P(Metrics, ATrueBlackSampleCountsBesideMaskedOnes) {
  const Format format{{16, 16}};
  Image black(format);
  Image grey(format, 10);
  black.mask = grey.mask = Samples(format.size);
  black.mask.fill({0, 0, 5, 16}, 1);
  grey.mask.fill({0, 0, 16, 3}, 255);
  for (const Method method : {Method::hier, Method::full}) {
    EXPECT_EQ(only_match(black, grey, {.method = method}).distortion, 11 * 16 * 10U);
    EXPECT_EQ(only_match(grey, black, {.method = method}).distortion, 16 * 13 * 10U);
  }
}

TEST_P(Metrics, AWhollyMaskedBlockCostsOnlyItsBits) {
  Image frame = render({{16, 16}}, {}, 0);
  frame.mask = Samples(frame.format.size, 1);
  EXPECT_EQ(only_match(frame, Image(frame.format), {}), (Match{{}, {}, 0, 8}));
}

INSTANTIATE_TEST_SUITE_P(Host, Metrics, testing::Values(Backend::reference, Backend::cpu),
                         [](const auto& each) { return std::string(name_of(each.param)); });

}  // namespace
}  // namespace mvfield::test
