// The four SADs round a whole pixel, at once. They share the block's loads and the last additions,
// and the upper match and the lower share most of their rows.
#pragma once

#include "kernels/cpu/simd/operations.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

template <int Side>
V16 diamond_sads(const std::uint8_t* packed, Rows<const std::uint8_t> centre) {
  using V = VectorOf<std::min(kRegisterBytes, 2 * Side)>;
  constexpr int kRows = sizeof(V) / Side;
  constexpr int kKept = 2 / kRows;  // The lower match is two rows on from the upper.
  const auto rows = [&](const std::uint8_t* at) {
    return load_pieces<V, Side>([&](int i) { return at + i * centre.stride; });
  };
  V kept[kKept];
  for (int i = 0; i < kKept; ++i) kept[i] = rows(centre[i * kRows - 1]);
  V sums[4] = {};
  const std::uint8_t* at = centre.data;
#pragma GCC unroll 16
  for (int i = 0; i < Side / kRows; ++i, at += kRows * centre.stride) {
    pin(at);
    const V block = load<V>(packed + i * sizeof(V));
    const V matches[] = {kept[i % kKept], rows(at - 1), rows(at + 1), rows(at + centre.stride)};
    kept[i % kKept] = matches[3];
#pragma GCC unroll 4
    for (int j = 0; j < 4; ++j) {
      sums[j] = i == 0 ? sads(matches[j], block) : add32(sums[j], sads(matches[j], block));
      pin(sums[j]);
    }
  }
  // Each sum is in the low half of its 64 bits.
  const auto pair = [&](int j) { return sums[j] | left64(sums[j + 1], 32); };
  return fold_add32(add32(zip_low64(pair(0), pair(2)), zip_high64(pair(0), pair(2))));
}

template <int Side>
[[gnu::flatten]] void score_diamonds(std::uint64_t lanes, Rows<const std::uint8_t> packed,
                                     const Places<std::uint8_t>& centres, int* sums) {
  const Rows<const std::uint8_t> plane = centres.plane;
  for_each_bit(lanes, [&](std::size_t i) {
    store(sums + 4 * i,
          diamond_sads<Side>(packed[static_cast<int>(i)], plane.at(centres.offsets[i], 0)));
  });
}

/// TileKernels::score_diamonds.
template <class Sample, int Width, int Height, Metric Kind>
constexpr decltype(TileKernels<Sample>::score_diamonds) diamond_kernel() {
  if constexpr (sizeof(Sample) == 1 && Width == Height && Kind == Metric::sad) {
    return score_diamonds<Width>;
  } else {
    return nullptr;
  }
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
