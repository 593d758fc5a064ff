#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

void refuses(const char* words, const Settings& settings, const Format& format = {{32, 32}},
             const Execution& execution = kOneThread) {
  expect_refusal(words, [&] { const Estimator estimator(format, settings, execution); });
}

TEST(Errors, NameABadSetting) {
  refuses("the block's width is 3; it must be 4 to 64", {.block = Size{3, 8}});
  refuses("the block's height is 65", {.block = Size{8, 65}});
  refuses("overlap is 5; it must be 0 to 4", {.block = Size{16, 8}, .overlap = 5});
  refuses("range is 2049; it must be 0 to 2048", {.range = 2049});
  refuses("a limit excludes the zero vector", {.limit_x = Interval{1, 4}});
  refuses("a limit excludes the zero vector", {.limit_y = Interval{-4, -1}});
  refuses("subpel is 3; it must be 1, 2 or 4", {.subpel = 3});
  refuses("lambda is -1", {.lambda = -1});
  refuses("qp is 70", {.qp = 70});
  refuses("candidates is 9", {.candidates = 9});
  refuses("edge-value is -1", {.edge = Edge::constant, .edge_value = -1});
  refuses("the metric is 3", {.metric = static_cast<Metric>(3)});
}

TEST(Errors, NameSettingsThatConflict) {
  refuses("qp and lambda disagree", {.lambda = 5, .qp = 12});
  refuses("set edge to constant", {.edge_value = 3});
  refuses("blocks of 16, 32 or 64", {.block = Size{8, 8}, .partitions = true});
  refuses("partitions cannot overlap", {.overlap = 2, .partitions = true});
  refuses("drop partitions or candidates", {.partitions = true, .candidates = 2});
}

TEST(Errors, NameABadFormatOrExecution) {
  refuses("the picture is 0x4; each side must be 1 to 32768", {}, {{0, 4}});
  refuses("the picture is 4x32769", {}, {{4, 32769}});
  refuses("the depth is 17", {}, {{4, 4}, 17});
  refuses("switch off the chroma option", {.chroma = true});
  refuses("use 0 to 255", {.edge = Edge::constant, .edge_value = 256});
  refuses("threads is -1", {}, {{4, 4}}, {.threads = -1});
  refuses("need a named GPU back end", {}, {{4, 4}}, {.fields_on_device = true});
  refuses("switch off fields_on_device", {.consistency = true}, {{4, 4}},
          {.backend = Backend::cuda, .fields_on_device = true});
}

TEST(Errors, NameABadPicture) {
  const std::uint16_t samples[64] = {};
  const PlaneView good{samples, 16};
  const auto bad = [](const char* words, const Format& format, const PictureView& picture) {
    expect_refusal(words,
                   [&] { Estimator(format, {.chroma = true}, kOneThread).prepare(picture); });
  };
  const Format planar{{8, 4}, 10, Chroma::yuv420};
  bad("the luma plane is null", planar, {});
  bad("the luma stride is 8, but a row has 16 bytes", planar, {{{{samples, 8}}}});
  bad("16-bit samples at odd addresses", planar, {{{{samples, 17}}}});
  bad("the Cr plane is null", planar, {{good, good}});
  bad("the CbCr stride is 8", Format::p010({8, 4}), {{good, {samples, 8}}});
  bad("the mask stride is 4", planar, {{good, good, good}, {samples, 4}});
  bad("name the GPU's back end", planar, {{good, good, good}, {}, Memory::device});
}

class Misuse : public testing::Test {
 protected:
  void refuses_pair(const char* words, const Pair& bad) const {
    expect_refusal(words, [&] { estimator.estimate(bad); });
    EXPECT_EQ(copy_of(estimator.estimate(pair)).layers, copy_of(field).layers);
  }

  void refuses_score(const char* words, const Candidate& candidate, Weight weight = {}) const {
    Match match;
    expect_refusal(words, [&] {
      estimator.score(pair.frame, pair.reference, {&candidate, 1}, {&match, 1}, weight);
    });
  }

  Rig rig{{{80, 80}}, {.range = 4, .edge = Edge::inside}};
  Rig other{{{80, 80}}, {.partitions = true}};
  const Estimator& estimator = rig.estimator;
  Pair pair = rig.pair({.motion = {1, 1}});
  Field field = estimator.estimate(pair);
};

TEST_F(Misuse, OfAPairLeavesTheEstimatorSound) {
  const std::vector<Vector> far(25, {8193, 0});
  const std::uint16_t lambdas[3] = {};
  const auto [frame, reference] = std::pair(pair.frame, pair.reference);
  refuses_pair("a frame is empty", {frame, {}});
  refuses_pair("estimator of another format", {Rig({{96, 80}}, {}).prepare({}, 0), reference});
  refuses_pair("the region 8x8 at (73, 0) is not within the 80x80",
               {frame, reference, {73, 0, 8, 8}});
  refuses_pair("the region 0x8", {frame, reference, {0, 0, 0, 8}});
  refuses_pair("there are 25 predictors; there must be 1",
               {frame, reference, {0, 0, 1, 1}, {}, std::vector<Vector>(25)});
  refuses_pair("the predictor (8193, 0) is beyond 8192", {frame, reference, {}, {}, far});
  refuses_pair("there are 3 lambdas; there must be 25", {frame, reference, {}, {}, {}, lambdas});
  expect_refusal("there are 0 fields; there must be 1",
                 [&] { estimator.estimate({&pair, 1}, {}); });
}

TEST_F(Misuse, OfRows) {
  const Frame partial = estimator.prepare_by_rows(rig.pictures[0].view());
  estimator.rows_ready(partial, 10);
  refuses_pair("reads 80 rows of a frame that has 10 ready", {pair.frame, partial});
  expect_refusal("9 rows cannot be ready; give 10 to 80",
                 [&] { estimator.rows_ready(partial, 9); });
  expect_refusal("81 rows cannot be ready", [&] { estimator.rows_ready(partial, 81); });
}

TEST_F(Misuse, OfCandidates) {
  refuses_score("is not within the 80x80", {{-1, 0, 8, 8}, {}});
  refuses_score("no side may exceed 64", {{0, 0, 65, 8}, {}});
  refuses_score("the vector (0, -8193) is beyond", {{0, 0, 8, 8}, {0, -8193}});
  refuses_score("out of the picture; use another edge rule", {{0, 0, 8, 8}, {-1, 0}});
  refuses_score("scale must be 0 to 255", {{0, 0, 8, 8}, {}}, {256, 0});
}

TEST_F(Misuse, OfFieldsAndBuffers) {
  expect_refusal("the field is empty", [] { Field().grid(); });
  expect_refusal("there is no layer 1; the field has 1", [&] { field.layer(1); });
  expect_refusal("there is no block 25", [&] { field.best().block(25); });
  expect_refusal("there is no reference 1", [&] { field.weight(1); });
  expect_refusal("ask for two candidates", [&] { field.margin(0); });
  std::byte bytes[3] = {};
  expect_refusal("3 bytes at offset 2 do not fit a buffer of 4",
                 [&] { estimator.allocate(4, Memory::host).write(2, bytes); });
}

TEST_F(Misuse, OfBiPrediction) {
  const Field part = estimator.estimate({pair.frame, pair.reference, {0, 0, 8, 8}});
  const Joint joint{pair.frame, pair.reference, field, pair.reference, part};
  expect_refusal("two fields of one region", [&] { estimator.refine_jointly(joint); });
  expect_refusal("switch off partitions", [&] { other.estimator.refine_jointly(joint); });
}

}  // namespace
}  // namespace mvfield::test
