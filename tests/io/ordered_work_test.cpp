#include "io/files/ordered_work.hpp"

#include <gtest/gtest.h>

#include <latch>
#include <numeric>
#include <stdexcept>

namespace mvfield::io {
namespace {

TEST(OrderedWork, RunsSideBySideAndEndsInOrder) {
  std::vector<int> ended, expected(40);
  std::latch together(4);
  OrderedWork work(4);
  for (int i = 0; i < 40; ++i) {
    work.add([&, i]() -> Ending {
      if (i < 4) together.arrive_and_wait();
      return [&, i] { ended.push_back(i); };
    });
  }
  work.finish();
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(ended, expected);
}

TEST(OrderedWork, EndsWhatCameBeforeAFailureAndNothingAfterIt) {
  std::vector<int> ended;
  OrderedWork work(3);
  const auto add_all = [&] {
    for (int i = 0; i < 20; ++i) {
      work.add([&, i]() -> Ending {
        if (i == 2) throw std::range_error("the third");
        return [&, i] { ended.push_back(i); };
      });
    }
  };
  EXPECT_THROW((add_all(), work.finish()), std::range_error);
  EXPECT_THROW(work.finish(), std::range_error);
  EXPECT_EQ(ended, (std::vector{0, 1}));
}

}  // namespace
}  // namespace mvfield::io
