// Which GPUs and drivers can run a build. It needs none of them.
#include "kernels/cuda/fatbin.hpp"

#include <gmock/gmock.h>

namespace mvfield::test {
namespace {

using kernels::cuda::Fatbin;
using testing::HasSubstr;

constexpr int kBeforeBlackwell[] = {75, 80, 90};

TEST(Fatbin, MachineCodeServesItsGenerationOnAnOlderDriver) {
  for (const int capability : {75, 80, 86, 89, 90}) {
    EXPECT_EQ((Fatbin{kBeforeBlackwell, 12090}.problem_with(capability, 12000)), "");
  }
}

TEST(Fatbin, PtxNeedsADriverAsNewAsTheToolkit) {
  const Fatbin fatbin{kBeforeBlackwell, 12090};
  EXPECT_EQ(fatbin.problem_with(120, 12090), "");
  EXPECT_THAT(fatbin.problem_with(120, 12080),
              HasSubstr("from CUDA 12.9, and NVIDIA's driver takes that of 12.8 at most"));
}

TEST(Fatbin, NamesAGpuThatIsOlderThanItsCode) {
  constexpr int kHopper[] = {90};
  const Fatbin fatbin{kHopper, 13000};
  EXPECT_EQ(fatbin.problem_with(86, 13000), "");
  EXPECT_THAT(fatbin.problem_with(75, 13000), HasSubstr("no code for sm_75"));
  EXPECT_THAT(fatbin.problem_with(61, 13000), HasSubstr("older than sm_75"));
}

}  // namespace
}  // namespace mvfield::test
