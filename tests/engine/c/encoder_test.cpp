// What encoders use gives the same through the C interface as through the C++ one.
#include <bit>

#include "mvfield/mvfield.hpp"
#include "tests/engine/c/session.hpp"

namespace mvfield::test {
namespace {

class CEncoder : public testing::Test {
 protected:
  std::vector<Vector> packed_vectors() const {
    std::vector<Vector> vectors(estimator.grid().count());
    EXPECT_TRUE(ok(mvfield_field_vectors(
        session.field, 0, reinterpret_cast<mvfield_vector*>(vectors.data()), vectors.size())));
    return vectors;
  }

  static std::vector<Vector> vectors_of(const Field& field) {
    std::vector<Vector> vectors;
    for (const Match& match : field.matches()) vectors.push_back(match.vector);
    return vectors;
  }

  Session session;
  Estimator estimator{kFormat, {}, {.backend = Backend::cpu}};
  Pair pair{estimator.prepare(session.now.view()), estimator.prepare(session.before.view())};
  Field field = estimator.estimate(pair);
};

TEST_F(CEncoder, SeedsCostsAndWeightsReachTheSearch) {
  OwnedField first;
  ASSERT_TRUE(ok(mvfield_estimate(session.estimator, &session.pair, 1, &first)));
  const std::uint16_t costs[] = {0, 300, 900};
  const mvfield_seeds c_seeds{first, -1, 1};
  const mvfield_weight weight{60, 3};
  session.pair.seeds = &c_seeds;
  session.pair.seeds_count = 1;
  session.pair.vector_costs = costs;
  session.pair.vector_cost_count = 3;
  session.pair.weight = &weight;
  ASSERT_TRUE(ok(session.estimate()));

  const mvfield::Seeds seeds{field, -1, 1};
  pair.seeds = {&seeds, 1};
  pair.vector_costs = costs;
  pair.weight = {60, 3};
  EXPECT_EQ(packed_vectors(), vectors_of(estimator.estimate(pair)));
  EXPECT_NE(packed_vectors(), vectors_of(field));
  mvfield_vector one{};
  EXPECT_TRUE(refused(mvfield_field_vectors(session.field, 0, &one, 1), "45"));
}

TEST_F(CEncoder, APairOfTheFirstReleaseEndsBeforeItsSeeds) {
  session.pair.struct_size = offsetof(mvfield_pair, seeds);
  session.pair.seeds_count = 99;
  ASSERT_TRUE(ok(session.estimate()));
  EXPECT_EQ(packed_vectors(), vectors_of(field));
}

TEST_F(CEncoder, EstimatorsShareFrames) {
  const Session other({{"preset", "best"}, {"block", "8"}});
  OwnedField shared;
  EXPECT_TRUE(ok(mvfield_estimate(other.estimator, &session.pair, 1, &shared)));
}

TEST_F(CEncoder, BiPredictionsAreScoredAndWritten) {
  const Vector other{-3, 6};
  const auto second = sized<mvfield_second_reference>(
      {.frame = session.frame, .vectors = reinterpret_cast<const mvfield_vector*>(&other)});
  const Candidate candidate{{8, 8, 16, 8}, {13, -8}};
  const auto c_candidate = std::bit_cast<mvfield_candidate>(candidate);
  mvfield_match c_match{};
  ASSERT_TRUE(ok(mvfield_score_jointly(session.estimator, session.frame, session.reference, nullptr,
                                       &second, &c_candidate, 1, &c_match)));
  Match match;
  estimator.score(pair.frame, pair.reference, {&candidate, 1}, {&match, 1}, {},
                  {pair.frame, {&other, 1}});
  EXPECT_EQ(std::bit_cast<Match>(c_match), match);

  std::array<std::uint8_t, 128> samples{};
  const mvfield_prediction block{c_candidate.area, c_candidate.vector, {{samples.data(), 16}}};
  ASSERT_TRUE(
      ok(mvfield_predict(session.estimator, session.reference, nullptr, &second, &block, 1)));
  std::uint64_t sad = 0;
  const PlaneView luma = session.now.view().planes[0];
  for (int i = 0; i < 128; ++i) {
    const auto* row = static_cast<const std::uint8_t*>(luma.data) + (8 + i / 16) * luma.stride;
    sad += std::abs(row[8 + i % 16] - samples[i]);
  }
  EXPECT_EQ(sad, match.distortion);
}

TEST_F(CEncoder, DenseFlowAndAudits) {
  ASSERT_TRUE(ok(session.estimate()));
  std::vector<float> flow(std::size_t{2} * 136 * 72);
  std::vector<float> expected(flow.size());
  ASSERT_TRUE(ok(mvfield_dense_flow(session.field, flow.data(), flow.size())));
  dense_flow(field, expected);
  EXPECT_EQ(flow, expected);

  ASSERT_TRUE(ok(mvfield_options_set(session.options, "range", "8")));
  Owned<mvfield_auditor, mvfield_auditor_free> auditor;
  ASSERT_TRUE(ok(mvfield_auditor_create(&kCFormat, session.options, &auditor)));
  auto result = sized<mvfield_audit_result>();
  ASSERT_TRUE(ok(mvfield_audit(auditor, &session.picture, &session.reference_picture, session.field,
                               9, &result)));
  const Audit audit = Auditor(kFormat, {.range = 8}, {.backend = Backend::cpu})
                          .audit(session.now.view(), session.before.view(), field, 9);
  EXPECT_EQ(result.blocks, audit.blocks);
  EXPECT_EQ(result.cost, audit.cost);
  EXPECT_EQ(result.least_cost, audit.least_cost);
}

TEST(CDevices, AreThoseOfCpp) {
  const std::vector<Device> expected = devices();
  const mvfield_device* device = nullptr;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    ASSERT_TRUE(ok(mvfield_device_at(i, &device)));
    ASSERT_NE(device, nullptr);
    EXPECT_EQ(device->name, expected[i].name);
    EXPECT_EQ(device->available, expected[i].available);
  }
  ASSERT_TRUE(ok(mvfield_device_at(expected.size(), &device)));
  EXPECT_EQ(device, nullptr);
}

TEST(CLog, SaysWhichBackEndWasPicked) {
  std::string lines;
  OwnedOptions options;
  ASSERT_TRUE(ok(mvfield_options_create(&options)));
  const mvfield_log log = [](void* context, int /*level*/, const char* line) {
    *static_cast<std::string*>(context) += line;
  };
  ASSERT_TRUE(ok(mvfield_options_set_log(options, log, &lines)));
  ASSERT_TRUE(ok(mvfield_options_set_expected_pairs(options, 1)));
  OwnedEstimator estimator;
  ASSERT_TRUE(ok(mvfield_estimator_create(&kCFormat, options, &estimator)));
  EXPECT_NE(lines.find("cpu"), std::string::npos) << lines;
}

TEST(CVersion, OfTheHeaderIsThatOfTheLibrary) {
  EXPECT_EQ(mvfield_version(), std::to_string(MVFIELD_VERSION_MAJOR) + "." +
                                   std::to_string(MVFIELD_VERSION_MINOR) + "." +
                                   std::to_string(MVFIELD_VERSION_PATCH));
}

}  // namespace
}  // namespace mvfield::test
