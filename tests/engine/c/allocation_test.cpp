// Fails each allocation of a whole session in turn. The sanitizers see any leak.
#include "tests/engine/c/session.hpp"
#include "tests/support/heap.hpp"

namespace mvfield::test {
namespace {

/// Makes every call that allocates, repeats the one that runs out of memory, and sums the results.
class Persistent {
 public:
  int refusals() const { return refusals_; }

  std::uint64_t run(const Session& model) {
    OwnedEstimator estimator;
    OwnedFrame frame;
    OwnedFrame reference;
    OwnedField field;
    call([&] { return mvfield_estimator_create(&kCFormat, model.options, &estimator); });
    call([&] { return mvfield_prepare(estimator, &model.picture, &frame); });
    call([&] { return mvfield_prepare(estimator, &model.reference_picture, &reference); });
    const mvfield_hint hint{{0, 0, 64, 64}, {13, -8}};
    const auto pair = sized<mvfield_pair>({0, frame, reference, {}, &hint, 1});
    call([&] {
      const mvfield_status status = mvfield_submit(estimator, &pair, 1, &field);
      return status == MVFIELD_OK ? mvfield_wait(field) : status;
    });

    OwnedBuffer buffer;
    const mvfield_candidate candidate{{0, 0, 16, 16}, {5, 5}};
    mvfield_match match{};
    mvfield_motion motion{};
    call(
        [&] { return mvfield_score(estimator, frame, reference, nullptr, &candidate, 1, &match); });
    call([&] { return mvfield_global_motion(field, &motion); });
    call([&] { return mvfield_buffer_create(estimator, 136 * 72, MVFIELD_MEMORY_HOST, &buffer); });
    const mvfield_mutable_plane planes[3] = {{mvfield_buffer_data(buffer), 136}};
    call([&] { return mvfield_compensate(field, &model.reference_picture, nullptr, planes); });
    return match.cost + total_cost(field);
  }

 private:
  template <class Call>
  void call(Call attempt) {
    mvfield_status status = attempt();
    if (status == MVFIELD_OUT_OF_MEMORY) {
      ++refusals_;
      status = attempt();
    }
    EXPECT_TRUE(ok(status));
  }

  static std::uint64_t total_cost(const mvfield_field* field) {
    auto layer = sized<mvfield_layer>();
    EXPECT_TRUE(ok(mvfield_field_layer(field, 0, &layer)));
    std::uint64_t sum = 0;
    for (int i = 0; i < layer.grid.columns * layer.grid.rows; ++i) sum += layer.matches[i].cost;
    return sum;
  }

  int refusals_ = 0;
};

void expect_recovery_from_every_failure(const Session& model) {
  Persistent caller;
  const std::uint64_t expected = caller.run(model);
  for (std::uint64_t nth = 1, reached = 1; nth <= reached; ++nth) {
    const std::uint64_t before = allocations;
    failing_allocation = before + nth;
    const std::uint64_t result = caller.run(model);
    failing_allocation = 0;
    reached = allocations - before;
    ASSERT_EQ(result, expected) << "allocation " << nth;
  }
  EXPECT_GT(caller.refusals(), 20);
}

TEST(CAllocations, AFailedOneIsReportedAndTheCallMayBeRepeated) {
  expect_recovery_from_every_failure(Session({{"threads", "1"}, {"consistency", "1"}}));
  expect_recovery_from_every_failure(
      Session({{"threads", "1"}, {"method", "full"}, {"range", "4"}, {"partitions", "1"}}));
}

TEST(CAllocations, AFailedOneLeavesNoHandleAndSaysWhy) {
  mvfield_options* options = nullptr;
  failing_allocation = allocations + 1;
  const mvfield_status status = mvfield_options_create(&options);
  EXPECT_EQ(status, MVFIELD_OUT_OF_MEMORY);
  EXPECT_EQ(options, nullptr);
  EXPECT_TRUE(std::string(mvfield_last_error()).starts_with("out of memory"));
}

TEST(CAllocations, ABufferBeyondAllMemoryIsOutOfMemory) {
  const Session session;
  OwnedBuffer buffer;
  EXPECT_EQ(mvfield_buffer_create(session.estimator, SIZE_MAX, MVFIELD_MEMORY_HOST, &buffer),
            MVFIELD_OUT_OF_MEMORY);
}

}  // namespace
}  // namespace mvfield::test
