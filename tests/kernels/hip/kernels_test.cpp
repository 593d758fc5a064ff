// The HIP kernels' source, on the host, against the reference.
#include <gmock/gmock.h>

#include "tests/kernels/hip/modelled_kernels.hpp"
#include "tests/kernels/hip/models.hpp"
#include "tests/kernels/hip/sad_cases.hpp"
#include "tests/support/rig.hpp"

namespace mvfield::test {
namespace {

/// The parameter is the size of a wave.
class HipKernels : public testing::TestWithParam<int> {
 protected:
  static EstimatorMaker maker(std::uint64_t seed) {
    return on_fibers(modelled_kernels(GetParam()),
                     seed % 2 == 0 ? Order::ascending : Order::descending);
  }

  static void sweep(int count, const std::function<Case(std::uint64_t)>& make_case) {
    const Seeds seeds = sweep_seeds(count);
    for (std::uint64_t seed = seeds.first; seed < seeds.end; ++seed) {
      ASSERT_EQ(compare_with_reference(make_case(seed * 100 + GetParam()), maker(seed)), "");
    }
  }

  /// Every sample of `frame` that counts is 255 from the reference's, wherever the block goes.
  static void expect_greatest_sums(const Image& frame, const Settings& settings) {
    const Picture current(frame);
    const Picture reference(Image(frame.format, 255 - frame.luma().at(0, 0)));
    const Estimator estimator = maker(0)(frame.format, settings);
    const Field field = estimator.estimate(
        {estimator.prepare(current.view()), estimator.prepare(reference.view())});
    for (int i = 0; i < field.grid().count(); ++i) {
      const Rect area = field.grid().area(i);
      const int ignored = i == 0 && !frame.mask.values.empty() ? 1 : 0;
      ASSERT_EQ(field.matches()[i].distortion, 255U * (area.width * area.height - ignored))
          << "block " << i << " of side " << field.grid().block.width;
    }
  }
};

TEST_P(HipKernels, EqualTheReferenceOnRandomCases) {
  sweep(80, [](std::uint64_t seed) {
    return random_case(seed, {.max_side = 200, .milliseconds = 20});
  });
}

TEST_P(HipKernels, EqualTheReferenceOnMaskedPartialAndLetterboxedBlocks) { sweep(200, sad_case); }

TEST_P(HipKernels, BlackAgainstWhiteCountsInFullAndDoesNotWrap) {
  for (const int level : {0, 255}) {
    Image frame({.size = {75, 70}}, level);
    for (const bool masked : {false, true}) {
      if (masked) {
        frame.mask = Samples(frame.format.size);
        frame.mask.at(5, 6) = 1;
      }
      for (const int side : {8, 16, 32, 64}) {
        for (const Method method : {Method::hier, Method::full}) {
          expect_greatest_sums(frame, {.method = method, .block = Size{side, side}, .range = 4});
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Waves, HipKernels, testing::Values(32, 64),
                         testing::PrintToStringParamName());

// A model that forgave what the instruction does not would hide a fault in the kernels.
TEST(HipModels, SkipZerosAndWrapAsTheInstructionsDo) {
  using Model = Modelled<kernels::gpu::Nothing>;
  EXPECT_EQ(Model::sad_u8(0x0a000a00, 0x00050300, 0x1ffff), 0x1ffffU + 22);
  EXPECT_EQ(Model::sad_hi_u8(0x0a000a00, 0x00050300, 7), 22U << 16 | 7);
  EXPECT_EQ(Model::sad_u16(0xffff0001, 0x00000100, 1), 0xffffU + 255 + 1);
  EXPECT_EQ(Model::msad_u8(0x0a000a00, 0x00050300, 0), 12U);
  constexpr std::uint64_t kRamp = 0xff07060504030201;
  EXPECT_EQ(Model::qsad_pk_u16_u8(kRamp, 1, 0xffff), 0x00150011000d0008U);
  EXPECT_EQ(Model::mqsad_pk_u16_u8(kRamp, 1, 0xffff0000), 0x0003000200000000U);
  EXPECT_THAT(Model::mqsad_u32_u8(kRamp, 1, {{0, 0xffff, 0, 0}}).words,
              testing::ElementsAre(0, 0x10000, 2, 3));
}

}  // namespace
}  // namespace mvfield::test
