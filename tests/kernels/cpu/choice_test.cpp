// Which instruction set an estimator gets.
#include "mvfield/error.hpp"
#include "mvfield/options.hpp"
#include "tests/kernels/cpu/harness.hpp"

namespace mvfield::test {
namespace {

Estimator estimator_with(Simd simd) {
  return Estimator(Format{{32, 32}}, {}, {.backend = Backend::cpu, .threads = 1, .simd = simd});
}

TEST(SetChoice, ANamedSetIsUsedOrRefused) {
  for (const Simd simd : {Simd::portable, Simd::sse41, Simd::avx2, Simd::avx512, Simd::neon}) {
    if (cpu::is_supported(simd)) {
      EXPECT_EQ(estimator_with(simd).backend().instructions,
                get_option({}, {.simd = simd}, "simd"));
    } else {
      EXPECT_THROW(estimator_with(simd), BackendError);
    }
  }
}

TEST(SetChoice, AutoTakesVectorsWhereThereAreAny) {
  const bool has_vectors = cpu::is_supported(Simd::sse41) || cpu::is_supported(Simd::avx2) ||
                           cpu::is_supported(Simd::neon);
  EXPECT_EQ(estimator_with(Simd::automatic).backend().instructions != "portable", has_vectors);
  EXPECT_EQ(compare_with_reference(random_case(1), on({.backend = Backend::cpu})), "");
}

}  // namespace
}  // namespace mvfield::test
