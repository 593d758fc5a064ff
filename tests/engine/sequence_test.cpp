// A sequence gives the fields of lone pairs, however it gathers them, in C++ and in C.
#include "mvfield/sequence.hpp"

#include <algorithm>

#include "mvfield/error.hpp"
#include "mvfield/sequence.h"
#include "tests/engine/c/session.hpp"
#include "tests/kernels/gpu/host_runtime.hpp"

namespace mvfield::test {
namespace {

constexpr Format kSmall{{48, 32}, 8, Chroma::yuv420};
constexpr Execution kOneThread{.backend = Backend::cpu, .threads = 1};
constexpr Execution kThreeThreads{.backend = Backend::cpu, .threads = 3};
using Numbers = std::vector<std::int64_t>;

SequenceFrame frame_of(int number, const Format& format = kSmall) {
  const auto picture = std::make_shared<Picture>(
      render(format, {.motion = {1.25, -1}, .noise = 2}, number), Layout{Stride::negative});
  return {format, picture->view(), picture};
}

std::vector<FrameResult> take_all(Sequence& sequence) {
  std::vector<FrameResult> results;
  while (auto result = sequence.take()) results.push_back(std::move(*result));
  return results;
}

std::vector<FrameResult> run(Sequence sequence, const std::vector<Format>& formats) {
  for (int number = 0; const Format& format : formats) sequence.push(frame_of(number++, format));
  sequence.finish();
  return take_all(sequence);
}

Numbers references_of(const FrameResult& result) {
  Numbers numbers;
  for (const auto& reference : result.references) numbers.push_back(reference.frame->number);
  return numbers;
}

void expect_same(const Field& found, const Field& expected) {
  ASSERT_EQ(found.layer_count(), expected.layer_count());
  for (int layer = 0; layer < found.layer_count(); ++layer) {
    EXPECT_TRUE(std::ranges::equal(found.layer(layer).matches(), expected.layer(layer).matches()));
  }
}

void expect_lone_fields(const FrameResult& result, bool bi = false) {
  const Estimator estimator(result.frame->format, {}, kOneThread);
  const Frame frame = estimator.prepare(result.frame->picture);
  std::vector<std::pair<Frame, Field>> lone;
  for (const auto& [reference, field, hints] : result.references) {
    const Frame other = estimator.prepare(reference->picture);
    lone.emplace_back(other, estimator.estimate({frame, other, {}, hints}));
    expect_same(field, lone.back().second);
  }
  ASSERT_EQ(static_cast<bool>(result.joint), bi && lone.size() >= 2);
  if (!result.joint) return;
  expect_same(result.joint, estimator.refine_jointly({frame, lone[0].first, lone[0].second,
                                                      lone[1].first, lone[1].second}));
}

TEST(Sequence, AnyBatchGivesTheFieldsOfLonePairsInOrder) {
  for (const Execution& execution : {kOneThread, kThreeThreads}) {
    for (const int batch : {0, 1, 4, 100}) {
      const auto results =
          run(Sequence({}, execution, {.offsets = {1, -2}, .bi = true, .batch = batch}),
              std::vector(7, kSmall));
      ASSERT_EQ(results.size(), 7U);
      for (std::int64_t n = 0; const FrameResult& result : results) {
        Numbers expected{n + 1, n - 2};
        std::erase_if(expected, [](auto number) { return number < 0 || number > 6; });
        EXPECT_EQ(result.frame->number, n++);
        EXPECT_EQ(references_of(result), expected);
        expect_lone_fields(result, true);
      }
    }
  }
}

TEST(Sequence, AGpuSearchesAndRefinesABatchAtOnce) {
  const auto launches = [](int frames) {
    HostLog log;
    const Estimator gpu = on_fibers(wave32_kernels(), Order::ascending, &log)(kSmall, {});
    const SequenceOptions options{.offsets = {-1, 1}, .bi = true, .batch = 16, .estimator = gpu};
    for (const FrameResult& result : run(Sequence({}, {}, options), std::vector(frames, kSmall))) {
      expect_lone_fields(result, true);
    }
    return log.launches;
  };
  EXPECT_EQ(launches(5), launches(3));
}

TEST(Sequence, AFlushFinishesWhatHasAllItsReferences) {
  Sequence back({}, kThreeThreads, {.batch = 8});
  Sequence ahead({}, kThreeThreads, {.offsets = {2}});
  for (int n = 0; n < 4; ++n) {
    for (Sequence* sequence : {&back, &ahead}) {
      sequence->push(frame_of(n));
      sequence->flush();
    }
    EXPECT_EQ(take_all(back).size(), 1U);
    EXPECT_EQ(take_all(ahead).size(), n < 2 ? 0U : 1U);
  }
}

TEST(Sequence, AFrameIsMatchedOnlyWithThoseThatFitIt) {
  const Format wide{{64, 32}}, deep{kSmall.size, 10}, grey{kSmall.size};
  const auto results = run(Sequence({}, kThreeThreads, {.offsets = {-1, -3}, .history = 2}),
                           {kSmall, grey, wide, wide, kSmall, deep});
  const std::vector<Numbers> expected{{}, {0}, {}, {2}, {1}, {}};
  ASSERT_EQ(results.size(), expected.size());
  for (std::size_t n = 0; n < results.size(); ++n) {
    EXPECT_EQ(references_of(results[n]), expected[n]);
    EXPECT_EQ(results[n].history.size(), std::min<std::size_t>(n, 2));
    expect_lone_fields(results[n]);
  }
  EXPECT_EQ(results[5].misfits.size(), 2U);
  EXPECT_EQ(results[5].history[1]->format, wide);
}

TEST(Sequence, ASecondClipIsReadOnlyAsFarAsItIsNeeded) {
  Sequence sequence({}, kThreeThreads, {.offsets = {0, 1}, .second_clip = true});
  int references = 0;
  for (int n = 0; n < 5; ++n) {
    sequence.push(frame_of(n));
    while (sequence.wants_reference() && references < 4) {
      sequence.push_reference(frame_of(10 + references++));
    }
    EXPECT_EQ(references, std::min(n + 2, 4));
    if (sequence.wants_reference()) sequence.finish_references();
  }
  sequence.finish();
  const std::vector<Numbers> expected{{0, 1}, {1, 2}, {2, 3}, {3}, {}};
  for (const Numbers& numbers : expected) {
    const FrameResult result = sequence.take().value();
    EXPECT_EQ(references_of(result), numbers);
    expect_lone_fields(result);
  }
}

TEST(Sequence, FramesMayHaveGapsHintsAndNoSearch) {
  const auto hints = [](std::int64_t frame, std::int64_t reference) {
    return std::vector<Hint>(frame + reference, {{0, 0, 48, 32}, {8, 8}});
  };
  Sequence sequence({}, kOneThread, {.hints = hints});
  for (const int number : {5, 0, 0, 9}) {
    SequenceFrame frame = frame_of(number);
    frame.number = number;

    sequence.push(frame);
  }
  sequence.finish();
  const auto results = take_all(sequence);
  EXPECT_EQ(results.back().frame->number, 9);
  EXPECT_TRUE(results.back().references.empty());

  Sequence skipping({}, kOneThread, {.hints = hints});
  for (int n = 0; n < 3; ++n) {
    SequenceFrame frame = frame_of(n);
    frame.skip_search = n == 1;
    skipping.push(frame);
  }
  skipping.finish();
  const auto skipped = take_all(skipping);
  EXPECT_FALSE(skipped.at(1).references.at(0).field);
  EXPECT_EQ(skipped.at(2).references.at(0).hints.size(), 3U);
  expect_lone_fields(skipped[2]);
}

TEST(Sequence, PixelsAreCopiedUnlessTheyHaveAnOwner) {
  for (const Format& format : {kSmall, Format::p010({47, 31})}) {
    Sequence copying({.chroma = true}, kThreeThreads, {.batch = 8});
    for (int n = 0; n < 3; ++n) {
      const SequenceFrame frame = frame_of(n, format);  // Its pages are unmapped when it goes.
      copying.push({format, frame.picture});
    }
    copying.finish();
    const auto owned = run(Sequence({.chroma = true}, kOneThread), std::vector(3, format));
    expect_same(take_all(copying).at(2).references.at(0).field, owned[2].references[0].field);
  }
}

TEST(Sequence, AFrameGoesWhenNothingNeedsIt) {
  Sequence sequence({}, kOneThread, {.offsets = {-2}});
  std::vector<std::weak_ptr<const void>> owners;
  for (int n = 0; n < 6; ++n) {
    SequenceFrame frame = frame_of(n);
    owners.push_back(frame.owner);
    sequence.push(std::move(frame));
    sequence.flush();
    take_all(sequence);
    EXPECT_EQ(std::ranges::count(owners, false, &std::weak_ptr<const void>::expired),
              std::min(n + 1, 2));
  }
  sequence.finish();
  EXPECT_TRUE(owners.back().expired());
}

TEST(Sequence, RgbHasOneLuma) {
  const std::array<std::uint8_t, 16> bgra{0, 0, 255, 9, 0, 255, 0, 9, 255, 0, 0, 9, 77, 77, 77, 9};
  Sequence sequence({}, kOneThread);
  sequence.push({.format = {{4, 1}, 8, Chroma::yuv444},
                 .picture = {{{{&bgra[2], 16}, {&bgra[1], 16}, {bgra.data(), 16}}}},
                 .rgb_step = 4});
  sequence.finish();
  const SharedFrame grey = sequence.take().value().frame;
  const auto* luma = static_cast<const std::uint8_t*>(grey->picture.planes[0].data);
  EXPECT_EQ(std::vector(luma, luma + 4), (std::vector<std::uint8_t>{76, 150, 29, 77}));
  EXPECT_EQ(grey->format.chroma, Chroma::none);

  const std::uint16_t white = 65535;
  std::uint16_t deep = 0;
  rgb_to_luma({{1, 1}, 16}, {{{{&white, 2}, {&white, 2}, {&white, 2}}}}, 1, {&deep, 2});
  EXPECT_EQ(deep, white);
}

TEST(Sequence, WrongOptionsAreRefused) {
  const Estimator other(kSmall, {.intra = true}, kOneThread);
  for (const SequenceOptions& options : std::vector<SequenceOptions>{{.offsets = {}},
                                                                     {.offsets = {0}},
                                                                     {.offsets = {1, -1, 1}},
                                                                     {.bi = true},
                                                                     {.history = -1},
                                                                     {.batch = -1},
                                                                     {.estimator = other}}) {
    EXPECT_THROW(Sequence({}, kOneThread, options), InvalidArgument);
  }
}

TEST(Sequence, AFrameThatIsRefusedChangesNothing) {
  Sequence sequence({}, kOneThread);
  EXPECT_THROW(sequence.estimator(), InvalidArgument);
  sequence.push(frame_of(0));
  sequence.push(frame_of(1));
  std::vector wrong(5, frame_of(2));
  wrong[0].picture.planes[0].data = nullptr;
  wrong[1].format.size.width = 0;
  wrong[2].number = 1;
  wrong[3].rgb_step = 9;
  wrong[4].picture.memory = Memory::device;
  wrong[4].owner = nullptr;
  for (const SequenceFrame& frame : wrong) EXPECT_THROW(sequence.push(frame), InvalidArgument);
  EXPECT_THROW(sequence.push_reference(frame_of(2)), InvalidArgument);
  sequence.push(frame_of(2));
  sequence.finish();
  EXPECT_EQ(references_of(take_all(sequence).at(2)), Numbers{1});
  EXPECT_THROW(sequence.push(frame_of(3)), InvalidArgument);
}

TEST(Sequence, TheResultsBeforeAFailureComeFirst) {
  const auto hints = [](std::int64_t frame, std::int64_t /*reference*/) {
    if (frame == 4) throw Error("no hints");
    return std::vector<Hint>();
  };
  Sequence sequence({}, kThreeThreads, {.batch = 2, .hints = hints});
  for (int n = 0; n < 5; ++n) sequence.push(frame_of(n));
  EXPECT_THROW(sequence.push(frame_of(5)), Error);
  sequence.finish();
  for (int n = 0; n < 4; ++n) expect_lone_fields(sequence.take().value());
  EXPECT_THROW(sequence.take(), Error);
}

using OwnedSequence = Owned<mvfield_sequence, mvfield_sequence_free>;
using OwnedResult = Owned<const mvfield_result, mvfield_result_free>;

void count_release(void* tag) { ++*static_cast<int*>(tag); }

TEST(CSequence, ResultsOutliveItAndFramesAreReleasedOnce) {
  Session session;
  ASSERT_TRUE(ok(session.estimate()));
  static constexpr mvfield_hint kTooFar{{0, 0, 136, 72}, {8000, 0}};
  const std::array offsets{-1, 1};
  const auto options = sized<mvfield_sequence_options>(
      {.offsets = offsets.data(),
       .offset_count = 2,
       .bi = 1,
       .history = 1,
       .hints = [](void*, std::int64_t, std::int64_t, const mvfield_hint** hints) -> std::size_t {
         *hints = &kTooFar;
         return 1;
       }});
  OwnedSequence sequence;
  ASSERT_TRUE(ok(mvfield_sequence_create(session.options, &options, &sequence)));
  std::array<int, 3> released{};
  for (int& count : released) {
    const auto frame = sized<mvfield_sequence_frame>(
        {0, &kCFormat, &count == &released[1] ? &session.picture : &session.reference_picture,
         count_release, &count});
    ASSERT_TRUE(ok(mvfield_sequence_push(sequence, &frame)));
  }
  ASSERT_TRUE(ok(mvfield_sequence_finish(sequence)));
  OwnedResult owned;
  for (int n = 0; n < 2; ++n) ASSERT_TRUE(ok(mvfield_sequence_take(sequence, &owned)));
  sequence.reset();

  const mvfield_result* result = owned;
  ASSERT_EQ(result->reference_count, 2U);
  EXPECT_EQ(result->frame->tag, &released[1]);
  EXPECT_EQ(result->references[1]->number, 2);
  EXPECT_EQ(result->history[0]->picture->planes[0].data, session.reference_picture.planes[0].data);
  auto found = sized<mvfield_layer>(), expected = found;
  ASSERT_TRUE(ok(mvfield_field_layer(result->fields[0], 0, &found)));
  ASSERT_TRUE(ok(mvfield_field_layer(session.field, 0, &expected)));
  for (int i = 0; i < found.grid.columns * found.grid.rows; ++i) {
    EXPECT_EQ(found.matches[i].cost, expected.matches[i].cost);
  }
  auto info = sized<mvfield_field_info>();
  ASSERT_TRUE(ok(mvfield_field_describe(result->fields[0], &info)));
  EXPECT_EQ(info.skipped_hints, 1);
  ASSERT_TRUE(ok(mvfield_field_describe(result->joint, &info)));
  EXPECT_EQ(info.reference_count, 2);
  EXPECT_EQ(released, (std::array{0, 0, 0}));
  owned.reset();
  EXPECT_EQ(released, (std::array{1, 1, 1}));
}

TEST(CSequence, MisuseIsAStatus) {
  const Session session;
  OwnedSequence sequence;
  auto options = sized<mvfield_sequence_options>({.offset_count = 1});
  EXPECT_TRUE(refused(mvfield_sequence_create(nullptr, &options, &sequence), "offsets is null"));
  options = {};
  EXPECT_TRUE(refused(mvfield_sequence_create(nullptr, &options, &sequence), "struct_size"));
  EXPECT_TRUE(refused(mvfield_sequence_flush(sequence), "sequence is null"));
  EXPECT_FALSE(mvfield_sequence_wants_reference(sequence));

  ASSERT_TRUE(ok(mvfield_sequence_create(session.options, nullptr, &sequence)));
  int released = 0;
  const auto frame =
      sized<mvfield_sequence_frame>({0, &kCFormat, &session.picture, count_release, &released, -1});
  EXPECT_TRUE(refused(mvfield_sequence_push(sequence, &frame), "number -1"));
  EXPECT_TRUE(refused(mvfield_sequence_push(sequence, nullptr), "frame is null"));
  EXPECT_TRUE(refused(mvfield_sequence_push_reference(sequence, &frame), "no second clip"));
  EXPECT_TRUE(refused(mvfield_sequence_finish_references(sequence), "no second clip"));
  EXPECT_TRUE(refused(mvfield_sequence_take(sequence, nullptr), "result is null"));
  OwnedResult result;
  EXPECT_TRUE(ok(mvfield_sequence_take(sequence, &result)));
  EXPECT_EQ(result, nullptr);
  sequence.reset();
  EXPECT_EQ(released, 0);
}

}  // namespace
}  // namespace mvfield::test
