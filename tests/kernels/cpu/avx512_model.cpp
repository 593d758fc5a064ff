// AVX-512's kernels and its 16 lanes, on pairs of AVX2's registers. Neither QEMU nor most CI
// machines have the real thing, and this leaves only the end of x86.hpp to a processor that does.
#define MVFIELD_FOR_AVX512_MODEL
#include "kernels/cpu/simd/wide.hpp"
#include "search/rules/vectors.hpp"
#include "tests/kernels/cpu/sets.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::avx512_model {
namespace {

void golomb_bits_into(const std::int16_t* values, std::int16_t* bits) {
  store(bits, golomb_bits(load<V32>(values)));
}

void rates_into(int difference, int lambda, std::uint16_t* rates) {
  store(rates, rates_from(difference, lambda));
}

}  // namespace
}  // namespace mvfield::kernels::cpu::avx512_model
MVFIELD_END_SIMD

namespace mvfield::test {

namespace model = cpu::avx512_model;

const cpu::InstructionSet& avx512_model_set() {
  static const cpu::InstructionSet set = model::with_wide_kernels(cpu::avx2_set());
  return set;
}

namespace {

TEST(VectorRates, GolombBitsOfEveryValue) {
  if (!cpu::is_supported(Simd::avx2)) GTEST_SKIP() << "this processor has no AVX2";
  for (int first = INT16_MIN; first < INT16_MAX; first += 16) {
    std::int16_t values[16];
    std::int16_t bits[16];
    for (int i = 0; i < 16; ++i) values[i] = static_cast<std::int16_t>(first + i);
    model::golomb_bits_into(values, bits);
    for (int i = 0; i < 16; ++i) ASSERT_EQ(bits[i], search::golomb_bits(values[i])) << values[i];
  }
}

TEST(VectorRates, OfEveryDifference) {
  if (!cpu::is_supported(Simd::avx2)) GTEST_SKIP() << "this processor has no AVX2";
  constexpr int kReach = 2 * kMaxRange * search::kWholePixel;
  for (const int lambda : {0, 1, 4, model::kMostWordLambda}) {
    for (int first = -kReach; first <= kReach; ++first) {
      std::uint16_t rates[8];
      model::rates_into(first, lambda, rates);
      for (int i = 0; i < 8; ++i) {
        ASSERT_EQ(rates[i], lambda * search::golomb_bits(first + i * search::kWholePixel)) << first;
      }
    }
  }
}

}  // namespace
}  // namespace mvfield::test
