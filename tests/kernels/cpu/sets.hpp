// The instruction sets, as parameters of tests.
#pragma once

#include <gtest/gtest.h>

#include "kernels/cpu/tuned.hpp"

namespace mvfield::test {

namespace cpu = kernels::cpu;

const cpu::InstructionSet& avx512_model_set();

struct TestedSet {
  const char* name;
  Simd needs;
  const cpu::InstructionSet& (*get)();

  friend void PrintTo(const TestedSet& set, std::ostream* out) { *out << set.name; }
};

inline constexpr TestedSet kSets[] = {
    {"portable", Simd::portable, cpu::portable_set},
#ifdef __x86_64__
    {"avx2", Simd::avx2, cpu::avx2_set},
    {"narrow_avx2", Simd::avx2, cpu::narrow_avx2_set},
#endif
#ifdef MVFIELD_ALL_SIMD
    {"sse41", Simd::sse41, cpu::sse41_set},
    {"avx512", Simd::avx512, cpu::avx512_set},
    {"avx512_model", Simd::avx2, avx512_model_set},
#elif defined(__aarch64__)
    {"neon", Simd::neon, cpu::neon_set},
#endif
};

inline auto all_sets() { return testing::ValuesIn(kSets); }
inline auto vector_sets() { return testing::ValuesIn(std::begin(kSets) + 1, std::end(kSets)); }

inline std::string set_name(const testing::TestParamInfo<TestedSet>& info) {
  return info.param.name;
}

class OnEachSet : public testing::TestWithParam<TestedSet> {
 protected:
  void SetUp() override {
    if (!cpu::is_supported(GetParam().needs)) GTEST_SKIP() << "this processor lacks the set";
  }

  static const cpu::InstructionSet& set() { return GetParam().get(); }
};

}  // namespace mvfield::test
