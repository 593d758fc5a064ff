#include <set>

#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

Settings parsed(std::string_view name, std::string_view value) {
  Settings settings;
  Execution execution;
  set_option(settings, execution, name, value);
  return settings;
}

TEST(Options, CarryEverySettingThroughText) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const Settings original = random_case(seed).settings;
    Settings copy;
    Execution execution;
    for (const Option& option : options()) {
      const std::string value = get_option(original, {}, option.name);
      if (!value.empty()) set_option(copy, execution, option.name, value);
    }
    ASSERT_TRUE(copy == original) << "seed " << seed;
    ASSERT_TRUE(resolved(resolved(original)) == resolved(original)) << "seed " << seed;
  }
}

TEST(Options, HaveDistinctNamesAndHelp) {
  std::set<std::string_view> names;
  for (const Option& option : options()) {
    EXPECT_TRUE(names.insert(option.name).second) << option.name;
    EXPECT_FALSE(option.help.empty() || option.values.empty() || option.fallback.empty())
        << option.name;
  }
}

TEST(Options, ReadEachKindOfValue) {
  EXPECT_EQ(parsed("method", "esa").method, Method::full);
  EXPECT_EQ(parsed("block", "8").block, (Size{8, 8}));
  EXPECT_EQ(parsed("block", "32x4").block, (Size{32, 4}));
  EXPECT_EQ(parsed("limit-x", "16").limit_x, (Interval{-64, 64}));
  EXPECT_EQ(parsed("limit-y", "-512:511.75").limit_y, (Interval{-2048, 2047}));
  EXPECT_TRUE(parsed("top-8-bits", "true").top_8_bits);

  Settings settings;
  Execution execution;
  set_option(settings, execution, "backend", "hip");
  set_option(settings, execution, "threads", "3");
  EXPECT_EQ(name_of(execution.backend), "hip");
  EXPECT_EQ(execution.threads, 3);
}

TEST(Options, RefuseBadTextAndSayWhatTheyTake) {
  expect_refusal("there is no option 'speed'", [] { parsed("speed", "1"); });
  expect_refusal("metric cannot be 'SAD'; it takes sad|ssd|satd", [] { parsed("metric", "SAD"); });
  for (const char* text : {"", "-1", "2049", "4.5", "4 ", "99999999999"}) {
    expect_refusal("it takes 0..2048", [&] { parsed("range", text); });
  }
  for (const char* text : {"8x", "x8", "3", "8x8x8"})
    expect_refusal("N or WxH", [&] { parsed("block", text); });
  for (const char* text : {"0.1", "nan", "inf", "1:", "1e30"})
    expect_refusal("to the quarter", [&] { parsed("limit-x", text); });
}

TEST(Presets, FillInOnlyWhatIsLeftOpen) {
  const auto choices = [](const Settings& given) {
    const Settings s = resolved(given);
    return std::vector{s.block.value_or(Size{}).width, s.overlap.value_or(-1), s.range.value_or(-1),
                       s.subpel.value_or(-1), s.lambda.value_or(-1)};
  };
  EXPECT_EQ(choices({}), (std::vector{16, 0, 256, 4, 4}));
  EXPECT_EQ(choices({.preset = Preset::fast, .method = Method::full}),
            (std::vector{16, 0, 32, 1, 4}));
  EXPECT_EQ(choices({.preset = Preset::smooth, .lambda = 9}), (std::vector{8, 4, 256, 4, 9}));
  EXPECT_EQ(choices({.preset = Preset::fast, .subpel = 2, .partitions = true}),
            (std::vector{64, 0, 256, 2, 4}));
}

}  // namespace
}  // namespace mvfield::test
