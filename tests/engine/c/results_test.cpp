// The C interface gives what the C++ one gives.
#include <bit>
#include <thread>

#include "mvfield/mvfield.hpp"
#include "tests/engine/c/session.hpp"

namespace mvfield::test {
namespace {

/// The same search as a Session's, in C++.
struct Twin {
  Twin(const Session& session, const Settings& settings)
      : estimator(kFormat, settings, {.backend = Backend::cpu}),
        pair{estimator.prepare(session.now.view()), estimator.prepare(session.before.view())} {}

  Estimator estimator;
  Pair pair;
};

Block block_at(const mvfield_field* field, int layer, int index) {
  auto block = sized<mvfield_block>();
  EXPECT_TRUE(ok(mvfield_field_block(field, layer, index, &block)));
  return {std::bit_cast<Rect>(block.area), std::bit_cast<Match>(block.match), block.intra_cost,
          block.consistent};
}

void expect_same(const mvfield_field* field, const Field& expected) {
  auto info = sized<mvfield_field_info>();
  ASSERT_TRUE(ok(mvfield_field_describe(field, &info)));
  ASSERT_EQ(info.layer_count, expected.layer_count());
  ASSERT_EQ(info.split_count, std::ssize(expected.split()));
  EXPECT_EQ(info.skipped_hints, expected.skipped_hints());
  EXPECT_EQ(info.reference_count, expected.is_joint() ? 2 : 1);
  EXPECT_EQ(std::bit_cast<Weight>(info.weights[0]), expected.weight());
  for (int index = 0; index < info.layer_count; ++index) {
    auto layer = sized<mvfield_layer>();
    ASSERT_TRUE(ok(mvfield_field_layer(field, index, &layer)));
    const Grid& grid = expected.layer(index).grid();
    ASSERT_EQ((Grid{{layer.grid.picture_width, layer.grid.picture_height},
                    {layer.grid.block_width, layer.grid.block_height},
                    {layer.grid.step_x, layer.grid.step_y},
                    layer.grid.first_column,
                    layer.grid.first_row,
                    layer.grid.columns,
                    layer.grid.rows}),
              grid);
    for (int i = 0; i < grid.count(); ++i) {
      ASSERT_EQ(std::bit_cast<Match>(layer.matches[i]), expected.layer(index).matches()[i]);
      ASSERT_EQ(block_at(field, index, i), expected.layer(index).block(i));
    }
  }
  for (int i = 0; i < info.split_count; ++i) {
    ASSERT_EQ(block_at(field, MVFIELD_SPLIT, i), expected.split()[i]);
  }
}

TEST(CResults, LayersAndFlagsEqualThoseOfCpp) {
  Session session({{"block", "16x8"},
                   {"candidates", "2"},
                   {"chroma", "1"},
                   {"intra", "true"},
                   {"consistency", "1"}});
  const Twin twin(
      session,
      {.block = Size{16, 8}, .chroma = true, .intra = true, .consistency = true, .candidates = 2});
  ASSERT_TRUE(ok(session.estimate()));
  expect_same(session.field, twin.estimator.estimate(twin.pair));
}

TEST(CResults, PartitionsEqualThoseOfCpp) {
  Session session({{"partitions", "1"}});
  const Twin twin(session, {.partitions = true});
  ASSERT_TRUE(ok(session.estimate()));
  expect_same(session.field, twin.estimator.estimate(twin.pair));
}

TEST(CResults, RegionsHintsPredictorsAndLambdasReachTheSearch) {
  Session session({{"range", "16"}});
  Twin twin(session, {.range = 16});
  const mvfield_hint hints[] = {{{0, 0, 64, 64}, {12, -8}}, {{0, 0, 64, 64}, {900, 0}}};
  const mvfield_vector predictors[] = {{4, -8}, {-40, 3}};
  const std::uint16_t lambdas[] = {1, 300};
  session.pair = sized<mvfield_pair>(
      {0, session.frame, session.reference, {16, 32, 32, 16}, hints, 2, predictors, 2, lambdas, 2});
  ASSERT_TRUE(ok(session.estimate()));

  const Hint same_hints[] = {{{0, 0, 64, 64}, {12, -8}}, {{0, 0, 64, 64}, {900, 0}}};
  const Vector same_predictors[] = {{4, -8}, {-40, 3}};
  const Field expected = twin.estimator.estimate({twin.pair.frame,
                                                  twin.pair.reference,
                                                  {16, 32, 32, 16},
                                                  same_hints,
                                                  same_predictors,
                                                  lambdas});
  EXPECT_EQ(expected.skipped_hints(), 1);
  expect_same(session.field, expected);
}

TEST(CResults, AnyFieldOfASubmissionWaitsForAllOnAnyThread) {
  Session session;
  const Twin twin(session, {});
  const mvfield_pair pairs[] = {
      session.pair, sized<mvfield_pair>({.frame = session.reference, .reference = session.frame})};
  mvfield_field* fields[2];
  ASSERT_TRUE(ok(mvfield_submit(session.estimator, pairs, 2, fields)));
  session.frame.reset();
  session.reference.reset();
  session.estimator.reset();
  std::thread other([&] { EXPECT_TRUE(ok(mvfield_wait(fields[1]))); });
  EXPECT_TRUE(ok(mvfield_wait(fields[1])));
  other.join();
  expect_same(fields[0], twin.estimator.estimate(twin.pair));
  expect_same(fields[1], twin.estimator.estimate({twin.pair.reference, twin.pair.frame}));
  for (mvfield_field* field : fields) mvfield_field_free(field);
}

TEST(CResults, JointFieldsScoresAndPredictionsEqualThoseOfCpp) {
  Session session;
  const Twin twin(session, {});
  const auto& [frame, reference] = std::tie(twin.pair.frame, twin.pair.reference);
  const Field field = twin.estimator.estimate(twin.pair);
  ASSERT_TRUE(ok(session.estimate()));
  const auto joint = sized<mvfield_joint>(
      {0, session.frame, {session.reference, session.reference}, {session.field, session.field}});
  OwnedField refined;
  ASSERT_TRUE(ok(mvfield_refine_jointly(session.estimator, &joint, &refined)));
  expect_same(refined, twin.estimator.refine_jointly({frame, reference, field, reference, field}));

  const mvfield_candidate candidate{{5, 7, 24, 12}, {13, -8}, {4, 1}};
  const Candidate same{{5, 7, 24, 12}, {13, -8}, {4, 1}};
  const mvfield_weight weight{60, 3};
  mvfield_match match;
  Match expected;
  ASSERT_TRUE(ok(mvfield_score(session.estimator, session.frame, session.reference, &weight,
                               &candidate, 1, &match)));
  twin.estimator.score(frame, reference, {&same, 1}, {&expected, 1}, {60, 3});
  EXPECT_EQ(std::bit_cast<Match>(match), expected);

  std::vector<std::uint8_t> luma(136 * 72);
  std::vector<std::uint8_t> same_luma(luma.size());
  const mvfield_mutable_plane planes[3] = {{luma.data(), 136}};
  ASSERT_TRUE(ok(mvfield_compensate(session.field, &session.reference_picture, nullptr, planes)));
  compensate(kFormat, field, session.before.view(), {{{same_luma.data(), 136}}});
  EXPECT_EQ(luma, same_luma);
}

TEST(CResults, AnalysisFindsThePanAndTheCut) {
  Session session;
  ASSERT_TRUE(ok(session.estimate()));
  mvfield_motion motion;
  ASSERT_TRUE(ok(mvfield_global_motion(session.field, &motion)));
  EXPECT_NEAR(motion.pan_x, 3.25, 0.2);
  EXPECT_NEAR(motion.pan_y, -2, 0.2);

  OwnedAnalyser analyser;
  ASSERT_TRUE(ok(mvfield_analyser_create(&kCFormat, session.options, &analyser)));
  auto stats = sized<mvfield_frame_stats>();
  ASSERT_TRUE(ok(mvfield_analyse(analyser, &session.picture, &session.reference_picture, &stats)));
  EXPECT_FALSE(stats.scene_cut);
  EXPECT_NEAR(stats.motion.pan_x, 3.25, 0.5);
  const Picture other(render(kFormat, {.seed = 99}, 0));
  const mvfield_picture cut = c_picture(other);
  ASSERT_TRUE(ok(mvfield_analyse(analyser, &cut, &session.picture, &stats)));
  EXPECT_TRUE(stats.scene_cut);
}

TEST(CResults, TheOptionTableIsThatOfCpp) {
  const mvfield_option_info* info = nullptr;
  for (std::size_t i = 0; const Option& option : options()) {
    ASSERT_TRUE(ok(mvfield_option_at(i++, &info)));
    EXPECT_EQ(info->name, option.name);
    EXPECT_EQ(info->values, option.values);
    EXPECT_EQ(info->help, option.help);
    EXPECT_EQ(info->changes_fields, option.group == OptionGroup::search);
  }
  ASSERT_TRUE(ok(mvfield_option_at(options().size(), &info)));
  EXPECT_EQ(info, nullptr);
  EXPECT_EQ(mvfield_version(), version());
}

TEST(CResults, AnEstimatorDescribesItself) {
  const Session session({{"preset", "smooth"}, {"threads", "1"}});
  char block[64];
  ASSERT_TRUE(ok(mvfield_estimator_option(session.estimator, "block", block, sizeof block)));
  EXPECT_STREQ(block, "8x8");
  auto info = sized<mvfield_estimator_info>();
  ASSERT_TRUE(ok(mvfield_estimator_describe(session.estimator, &info)));
  EXPECT_STREQ(info.backend, "cpu");
  EXPECT_EQ(info.threads, 1);
  EXPECT_STREQ(info.warning, "");
}

}  // namespace
}  // namespace mvfield::test
