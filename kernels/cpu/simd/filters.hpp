// Interpolation and the other kernels that write samples.
#pragma once

#include "kernels/cpu/loops.hpp"
#include "kernels/cpu/simd/operations.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// A portable loop, compiled with these instructions.
template <auto Loop, class... Arguments>
void widened(Arguments... arguments) {
  Loop(arguments...);
}

template <class Sample>
void average(Rows<const Sample> a, Rows<const Sample> b, Rows<Sample> to, Size size) {
  constexpr int kSamples = 16 / sizeof(Sample);
  int x = 0;
  for (; x + kSamples <= size.width; x += kSamples) {
    for (int y = 0; y < size.height; ++y) {
      const V16 first = load<V16>(a[y] + x);
      const V16 second = load<V16>(b[y] + x);
      store(to[y] + x,
            sizeof(Sample) == 1 ? average_u8(first, second) : average_u16(first, second));
    }
  }
  if (x < size.width)
    Loops<Sample>::average(a.at(x, 0), b.at(x, 0), to.at(x, 0), {size.width - x, size.height});
}

/// Taps 2i and 2i + 1 in every pair of bytes, and in every pair of 16-bit lanes.
inline V32 byte_taps(const std::int8_t* taps, std::ptrdiff_t i) {
  return words<V32>((taps[2 * i] & 0xff) | taps[2 * i + 1] * 256);
}
inline V32 word_taps(const std::int8_t* taps, std::ptrdiff_t i) {
  return dwords<V32>((taps[2 * i] & 0xffff) | taps[2 * i + 1] * 65536);
}

/// Eight columns, two rows at a time. The first pass of 8-bit samples fits 16 bits.
[[gnu::flatten]] inline void separable_strip(Rows<const std::uint8_t> from, Rows<std::uint8_t> to,
                                             int height, const search::Taps& taps) {
  // The second half of a row is loaded from one sample less far on, to end with the last tap.
  const V32 pairs = pattern<V32, std::uint8_t>(0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8);
  const V32 closed = pattern<V32, std::uint8_t>(0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15);
  const auto row = [&](int y) {
    const std::uint8_t* at = from[std::min(y, height + search::kTaps - 2) - search::kTapsBefore];
    return load8_pair(at - search::kTapsBefore, at + 4);
  };
  V16 middle[kMaxBlockSide + search::kTaps + 2];
  for (int y = 0; y < height + search::kTaps; y += 2) {
    const V32 rows = join(row(y), row(y + 1));
    V32 sum = words<V32>(taps.first_bias);
    for (int i = 0; i < 4; ++i) {
      const V32 order = look_up(closed, add8(pairs, bytes<V32>(2 * i)));
      sum = add16(sum, dot_u8_i8(look_up(rows, order), byte_taps(taps.across, i)));
    }
    store(middle + y, right_i16(sum, taps.first_shift));
  }
  const int shift = 12 - taps.first_shift;
  for (int y = 0; y < height; y += 2) {
    V32 low = dwords<V32>(2048 >> taps.first_shift);
    V32 high = low;
    for (std::ptrdiff_t i = 0; i < 4; ++i) {
      const V32 upper = load<V32>(middle + y + 2 * i);
      const V32 lower = load<V32>(middle + y + 2 * i + 1);
      low = add32(low, dot_i16(zip_low16(upper, lower), word_taps(taps.down, i)));
      high = add32(high, dot_i16(zip_high16(upper, lower), word_taps(taps.down, i)));
    }
    const V32 sums = pack_i16(right_i32(low, shift), right_i32(high, shift));
    const V32 samples = pack_u8(sums, sums);
    store8<0>(to[y], low_half(samples));
    if (y + 1 < height) store8<0>(to[y + 1], high_half(samples));
  }
}

inline void separable8(Rows<const std::uint8_t> from, Rows<std::uint8_t> to, Size size,
                       const search::Taps& filter) {
  if (size.width < 8) return Loops<std::uint8_t>::separable(from, to, size, filter);
  // Local copies, which the stores cannot alias.
  std::int8_t across[search::kTaps];
  std::int8_t down[search::kTaps];
  std::memcpy(across, filter.across, sizeof across);
  std::memcpy(down, filter.down, sizeof down);
  const search::Taps taps{across, down, filter.first_bias, filter.first_shift, filter.peak};
  for (int next = 0; next < size.width; next += 8) {
    const int x = std::min(next, size.width - 8);
    separable_strip(from.at(x, 0), to.at(x, 0), size.height, taps);
  }
}

inline void chroma8(Rows<const std::uint8_t> from, Rows<std::uint8_t> to, Size size,
                    const search::ChromaShift& shift) {
  if (size.width < 8) return Loops<std::uint8_t>::chroma(from, to, size, shift);
  const V16 across = words<V16>(16 - shift.fraction_x + 256 * shift.fraction_x);
  const V16 down = words<V16>(shift.fraction_y);
  for (int next = 0; next < size.width; next += 8) {
    const int x = std::min(next, size.width - 8);
    const auto mixed = [&](int y) {
      return dot_u8_i8(zip_low8(load8(from[y] + x), load8(from[y] + x + 1)), across);
    };
    V16 upper = mixed(0);
    for (int y = 0; y < size.height; ++y) {
      const V16 lower = mixed(y + 1);
      const V16 sum = add16(left16(upper, 4), mul16(sub16(lower, upper), down));
      const V16 samples = right_u16(add16(sum, words<V16>(128)), 8);
      store8<0>(to[y] + x, pack_u8(samples, samples));
      upper = lower;
    }
  }
}

/// PixelKernels::gather_extended.
template <class Sample>
void gather_extended(const search::Surface& from, Rect tile, Rows<Sample> to) {
  constexpr int kRun = 16 / sizeof(Sample);
  const search::Surface plane = from;  // A copy, which the stores cannot alias.
  const V16 counting =
      pattern<V16, std::int8_t>(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const V16 part = counting & bytes<V16>(sizeof(Sample) - 1);
  for (int x = 0; x < tile.width; x += kRun) {
    const int start = std::clamp(tile.x + x, 0, plane.size.width - kRun);
    const int shift = std::clamp(tile.x + x - start, -kRun, kRun) * int{sizeof(Sample)};
    const V16 order = min_i8(max_i8(add8(counting, bytes<V16>(shift)), part),
                             part | bytes<V16>(16 - sizeof(Sample)));
    const Sample* row = plane.at<Sample>(start, std::clamp(tile.y, 0, plane.size.height - 1));
    for (int y = 0; y < tile.height; ++y) {
      store(to[y] + x, look_up(load<V16>(row), order));
      const bool goes_on = static_cast<unsigned>(tile.y + y) < plane.size.height - 1U;
      row += goes_on ? plane.stride : 0;
    }
  }
}

template <class Sample>
void add_widened_loops(PixelKernels<Sample>& kernels) {
  kernels.h264 = widened<Loops<Sample>::h264>;
  kernels.weigh = widened<Loops<Sample>::weigh>;
  kernels.hide = widened<Loops<Sample>::hide>;
  kernels.average = average<Sample>;
}

inline void add_filters(InstructionSet& set) {
  add_widened_loops(set.table.shallow);
  add_widened_loops(set.table.deep);
  set.table.shallow.separable = separable8;
  set.table.deep.separable = widened<Loops<std::uint16_t>::separable>;
  set.table.shallow.chroma = chroma8;
  set.table.deep.chroma = widened<Loops<std::uint16_t>::chroma>;
  set.table.shallow.gather_extended = gather_extended<std::uint8_t>;
  set.table.deep.gather_extended = gather_extended<std::uint16_t>;
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
