#include <cstdint>
#include <thread>

#include "tests/engine/c/session.hpp"

namespace mvfield::test {
namespace {

/// Calls `function` as given, which must succeed, and with each pointer null in turn.
template <class... Parameters>
void expect_nulls_refused(mvfield_status (*function)(Parameters...),
                          std::type_identity_t<Parameters>... arguments) {
  const auto without = [&](auto& argument) {
    if constexpr (std::is_pointer_v<std::remove_reference_t<decltype(argument)>>) {
      if (argument == nullptr) return;
      const auto given = std::exchange(argument, nullptr);
      EXPECT_TRUE(refused(function(arguments...), "null"));
      argument = given;
    }
  };
  (without(arguments), ...);
  EXPECT_TRUE(ok(function(arguments...)));
}

TEST(CMisuse, NullPointersAreRefusedInSettingUp) {
  Session session;
  OwnedOptions options;
  const mvfield_option_info* option = nullptr;
  expect_nulls_refused(mvfield_option_at, 0, &option);
  expect_nulls_refused(mvfield_options_create, &options);
  expect_nulls_refused(mvfield_options_set, options, "range", "8");
  expect_nulls_refused(mvfield_options_set_stream, options, nullptr);
  expect_nulls_refused(mvfield_options_set_fields_on_device, options, false);
  expect_nulls_refused(mvfield_options_set_expected_pairs, options, 1);

  OwnedEstimator estimator;
  auto info = sized<mvfield_estimator_info>();
  char text[64] = "";
  mvfield_grid grid;
  int rows = 0;
  expect_nulls_refused(mvfield_estimator_create, &kCFormat, nullptr, &estimator);
  expect_nulls_refused(mvfield_estimator_describe, estimator, &info);
  expect_nulls_refused(mvfield_estimator_option, estimator, "range", text, sizeof text);
  expect_nulls_refused(mvfield_estimator_grid, estimator, nullptr, &grid);
  expect_nulls_refused(mvfield_rows_needed, estimator, nullptr, &rows);

  OwnedFrame frame;
  OwnedBuffer buffer;
  expect_nulls_refused(mvfield_prepare, estimator, &session.picture, &frame);
  expect_nulls_refused(mvfield_prepare_by_rows, estimator, &session.picture, &frame);
  expect_nulls_refused(mvfield_rows_ready, estimator, frame, 8);
  expect_nulls_refused(mvfield_buffer_create, estimator, 64, MVFIELD_MEMORY_DEVICE, &buffer);
  expect_nulls_refused(mvfield_buffer_write, buffer, 0, text, sizeof text);
  expect_nulls_refused(mvfield_buffer_read, buffer, 0, text, sizeof text);
  EXPECT_EQ(mvfield_buffer_data(nullptr), nullptr);
  EXPECT_EQ(mvfield_buffer_memory(nullptr), MVFIELD_MEMORY_HOST);
}

TEST(CMisuse, NullPointersAreRefusedInSearching) {
  Session s;
  auto info = sized<mvfield_field_info>();
  auto layer = sized<mvfield_layer>();
  auto block = sized<mvfield_block>();
  mvfield_motion motion;
  expect_nulls_refused(mvfield_estimate, s.estimator, &s.pair, 1, &s.field);
  expect_nulls_refused(mvfield_submit, s.estimator, &s.pair, 1, &s.field);
  expect_nulls_refused(mvfield_wait, s.field);
  expect_nulls_refused(mvfield_field_describe, s.field, &info);
  expect_nulls_refused(mvfield_field_layer, s.field, 0, &layer);
  expect_nulls_refused(mvfield_field_block, s.field, 0, 0, &block);
  expect_nulls_refused(mvfield_global_motion, s.field, &motion);

  const mvfield_candidate candidate{{0, 0, 8, 8}};
  const auto joint =
      sized<mvfield_joint>({0, s.frame, {s.reference, s.reference}, {s.field, s.field}});
  const mvfield_mutable_plane no_planes[3] = {};
  mvfield_match match;
  OwnedField refined;
  expect_nulls_refused(mvfield_score, s.estimator, s.frame, s.reference, nullptr, &candidate, 1,
                       &match);
  expect_nulls_refused(mvfield_refine_jointly, s.estimator, &joint, &refined);
  expect_nulls_refused(mvfield_compensate, s.field, &s.reference_picture, nullptr, no_planes);

  OwnedAnalyser analyser;
  auto stats = sized<mvfield_frame_stats>();
  expect_nulls_refused(mvfield_analyser_create, &kCFormat, nullptr, &analyser);
  expect_nulls_refused(mvfield_analyse, analyser, &s.picture, &s.reference_picture, &stats);
}

TEST(CMisuse, NullMembersAreRefused) {
  Session session;
  const mvfield_pair good = session.pair;
  for (const auto count :
       {&mvfield_pair::hint_count, &mvfield_pair::predictor_count, &mvfield_pair::lambda_count}) {
    session.pair = good;
    session.pair.*count = 1;
    EXPECT_TRUE(refused(session.estimate(), "is null"));
  }
  session.pair = sized<mvfield_pair>({.frame = session.frame});
  EXPECT_TRUE(refused(session.estimate(), "reference is null"));
  EXPECT_TRUE(ok(mvfield_estimate(session.estimator, nullptr, 0, nullptr)));
}

TEST(CMisuse, BadStridesAndPlanesAreRefused) {
  const Session session({{"chroma", "1"}});
  const auto prepare = [&](int plane, mvfield_plane value) {
    mvfield_picture picture = session.picture;
    picture.planes[plane] = value;
    auto* frame = static_cast<mvfield_frame*>(session.frame);
    const mvfield_status status = mvfield_prepare(session.estimator, &picture, &frame);
    EXPECT_EQ(frame, nullptr);
    return status;
  };
  const void* data = session.picture.planes[0].data;
  for (const std::ptrdiff_t stride : {0L, 135L, -135L, PTRDIFF_MIN, PTRDIFF_MAX}) {
    EXPECT_TRUE(refused(prepare(0, {data, stride}), "luma stride")) << stride;
  }
  EXPECT_TRUE(refused(prepare(2, {data, 67}), "Cr stride"));
  EXPECT_TRUE(refused(prepare(1, {nullptr, 68}), "Cb plane is null"));
}

TEST(CMisuse, BadValuesAreNamed) {
  Session session;
  EXPECT_TRUE(refused(mvfield_options_set(session.options, "rang", "8"), "rang"));
  EXPECT_TRUE(refused(mvfield_options_set(session.options, "range", "-1"), "0..2048"));
  OwnedEstimator estimator;
  mvfield_format format = kCFormat;
  format.chroma = 256;
  EXPECT_TRUE(refused(mvfield_estimator_create(&format, nullptr, &estimator), "chroma is 256"));
  char small[5];
  EXPECT_TRUE(refused(mvfield_estimator_option(session.estimator, "block", small, 5), "6 bytes"));
  OwnedBuffer buffer;
  EXPECT_TRUE(refused(mvfield_buffer_create(session.estimator, 4, -1, &buffer), "memory is -1"));

  ASSERT_TRUE(ok(session.estimate()));
  auto block = sized<mvfield_block>();
  EXPECT_TRUE(refused(mvfield_field_block(session.field, 1, 0, &block), "no layer 1"));
  EXPECT_TRUE(refused(mvfield_field_block(session.field, MVFIELD_SPLIT, 0, &block), "no block 0"));
}

TEST(CMisuse, AnAbsentDeviceIsTheBackEndsError) {
  Session session;
  ASSERT_TRUE(ok(mvfield_options_set(session.options, "backend", "cuda")));
  ASSERT_TRUE(ok(mvfield_options_set(session.options, "device", "255")));
  EXPECT_EQ(mvfield_estimator_create(&kCFormat, session.options, &session.estimator),
            MVFIELD_BACKEND_ERROR);
}

TEST(CMisuse, CallsOutOfOrderAreRefusedAndHarmless) {
  Session s;
  auto layer = sized<mvfield_layer>();
  ASSERT_TRUE(ok(mvfield_submit(s.estimator, &s.pair, 1, &s.field)));
  EXPECT_TRUE(refused(mvfield_field_layer(s.field, 0, &layer), "mvfield_wait"));
  EXPECT_TRUE(ok(mvfield_wait(s.field)));
  EXPECT_TRUE(ok(mvfield_wait(s.field)));
  EXPECT_TRUE(ok(mvfield_field_layer(s.field, 0, &layer)));

  ASSERT_TRUE(ok(mvfield_prepare_by_rows(s.estimator, &s.reference_picture, &s.reference)));
  s.pair.reference = s.reference;
  ASSERT_TRUE(ok(mvfield_rows_ready(s.estimator, s.reference, 32)));
  EXPECT_TRUE(refused(s.estimate(), "32 ready"));
  EXPECT_TRUE(refused(mvfield_rows_ready(s.estimator, s.reference, 16), "32 to 72"));
  ASSERT_TRUE(ok(mvfield_rows_ready(s.estimator, s.reference, 72)));
  EXPECT_TRUE(ok(s.estimate()));

  EXPECT_TRUE(ok(mvfield_submit(s.estimator, &s.pair, 1, &s.field)));  // Never waited for.
}

template <class Struct>
struct Grown {
  Struct known;
  std::uint64_t later_member = 0;

  explicit Grown(Struct value) : known(value) { known.struct_size = sizeof *this; }
};

TEST(CMisuse, StructsFromANewerHeaderWorkUnlessTheyAskForMore) {
  Session session;
  Grown<mvfield_pair> pairs[] = {Grown(session.pair), Grown(session.pair)};
  mvfield_field* fields[2];
  ASSERT_TRUE(ok(mvfield_estimate(session.estimator, &pairs[0].known, 2, fields)));
  Grown info(mvfield_field_info{});
  info.later_member = 7;
  EXPECT_TRUE(ok(mvfield_field_describe(fields[1], &info.known)));
  EXPECT_EQ(info.known.struct_size, sizeof info);
  EXPECT_EQ(info.known.layer_count, 1);
  EXPECT_EQ(info.later_member, 0U);
  for (mvfield_field* field : fields) mvfield_field_free(field);

  pairs[1].later_member = 1;
  EXPECT_TRUE(refused(mvfield_estimate(session.estimator, &pairs[0].known, 2, fields), "newer"));
  EXPECT_EQ(fields[0], nullptr);
  for (const std::size_t size : {0UL, offsetof(mvfield_pair, seeds) - 8, SIZE_MAX}) {
    session.pair.struct_size = size;
    EXPECT_TRUE(refused(session.estimate(), "struct_size"));
  }
}

TEST(CMisuse, EachThreadHasItsOwnMessage) {
  const mvfield_status status = mvfield_wait(nullptr);
  std::thread([] { EXPECT_TRUE(refused(mvfield_options_create(nullptr), "options")); }).join();
  EXPECT_TRUE(refused(status, "field is null"));
}

}  // namespace
}  // namespace mvfield::test
