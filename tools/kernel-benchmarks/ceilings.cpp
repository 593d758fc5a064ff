#include "tools/kernel-benchmarks/ceilings.hpp"

#include "kernels/cpu/simd/operations.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {
namespace {

constexpr int kTurns = 100'000;
constexpr int kAtOnce = 12;

/// The compiler must compute it.
void keep(Wide v) {
#ifdef __aarch64__
  asm volatile("" : : "w"(v));
#else
  asm volatile("" : : "v"(v));
#endif
}

/// Returns how many bytes of operands went through.
template <class Operation>
[[gnu::flatten]] double repeat(Operation operation) {
  Wide a = bytes<Wide>(3);
  Wide b = bytes<Wide>(5);
  pin(b);
  for (int turn = 0; turn < kTurns; ++turn) {
#pragma GCC unroll 12
    for (int i = 0; i < kAtOnce; ++i) {
      pin(a);
      keep(operation(a, b, i));
    }
  }
  return 1.0 * kTurns * kAtOnce * kWideBytes;
}

double probe(Instruction instruction) {
  Wide lines[kAtOnce];
  const auto put = [&](Wide a, Wide /*b*/, int i) {
    *static_cast<volatile Wide*>(lines + i) = a;
    return a;
  };
  switch (instruction) {
    case Instruction::sad: return repeat([&](Wide a, Wide b, int) { return sads(a, b); });
    case Instruction::sliding_sad:
      return 2 * repeat([&](Wide a, Wide b, int) { return slide<0>(a, b); });
    case Instruction::byte_multiply:
      return repeat([&](Wide a, Wide b, int) { return dot_u8_i8(a, b); });
    case Instruction::word_multiply:
      return repeat([&](Wide a, Wide b, int) { return dot_i16(a, b); }) / 2;
    case Instruction::word_add: return repeat([&](Wide a, Wide b, int) { return add16(a, b); }) / 2;
    case Instruction::store: return repeat(put);
  }
  return 0;
}

}  // namespace
}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD

namespace mvfield::kernels::cpu::MVFIELD_ISA {
[[maybe_unused]] const bool kAdded = probes().emplace(kSetName, probe).second;
}
