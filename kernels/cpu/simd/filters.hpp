// Interpolation and the other kernels that write samples.
#pragma once

#include "kernels/cpu/loops.hpp"
#include "kernels/cpu/simd/tiles.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

/// A portable loop, compiled with these instructions.
template <auto Loop, class... Arguments>
void widened(Arguments... arguments) {
  Loop(arguments...);
}

/// Sets each sample of `to` from those of `a` and `b` in the same place.
template <class Sample, class Combine>
[[gnu::always_inline]] inline void combine_rows(Rows<const Sample> a, Rows<const Sample> b,
                                                Rows<Sample> to, Size size, Combine combine) {
  constexpr int kBytes = sizeof(Sample);
  const auto strip = [&](int x, int count) {
    for (int y = 0; y < size.height; ++y) {
      store_some(to[y] + x, combine(load_some(a[y] + x, count), load_some(b[y] + x, count)), count);
    }
  };
  int x = 0;
  for (; (size.width - x) * kBytes >= 32; x += 32 / kBytes) {
    for (int y = 0; y < size.height; ++y)
      store(to[y] + x, combine(load<V32>(a[y] + x), load<V32>(b[y] + x)));
  }
  if ((size.width - x) * kBytes >= 16) strip(std::exchange(x, x + 16 / kBytes), 16);
  if ((size.width - x) * kBytes >= 8) strip(std::exchange(x, x + 8 / kBytes), 8);
  if (x < size.width) strip(x, (size.width - x) * kBytes);
}

template <class Sample>
[[gnu::flatten]] void average(Rows<const Sample> a, Rows<const Sample> b, Rows<Sample> to,
                              Size size) {
  combine_rows(a, b, to, size, [](auto p, auto q) { return average_of<Sample>(p, q); });
}

template <class Sample>
[[gnu::flatten]] void weigh(Rows<const Sample> from, Rows<Sample> to, Size size, Weight weight,
                            int peak) {
  combine_rows(from, from, to, size,
               [=](auto p, auto /*same*/) { return weighted<Sample>(p, weight, peak); });
}

/// Each sample of a row of `Width`, which is 8 or 4, beside the one after it. The rows of two
/// planes stand side by side.
template <int Width, class Sample>
auto with_next(Rows<const Sample> from, int y) {
  const V16 left = load_some(from[y], Width * sizeof(Sample));
  const V16 right = load_some(from[y] + 1, Width * sizeof(Sample));
  if constexpr (sizeof(Sample) == 1) {
    return zip_low8(left, right);
  } else {
    return joined<VectorOf<4 * Width>>(
        [&](int high) { return high ? zip_high16(left, right) : zip_low16(left, right); }, 1);
  }
}

template <int Width, class Sample>
auto with_next(Rows<const Sample> first, Rows<const Sample> second, int y) {
  if constexpr (Width * sizeof(Sample) == 4) {
    return zip_low64(with_next<Width>(first, y), with_next<Width>(second, y));
  } else {
    return join(with_next<Width>(first, y), with_next<Width>(second, y));
  }
}

/// `Width` is that of a row from all the planes.
template <int Width, class Row>
void chroma_strip(Row row, Rows<std::uint8_t> to, int height, const search::ChromaShift& shift) {
  using V = decltype(row(0));
  const V across = words<V>(16 - shift.fraction_x + 256 * shift.fraction_x);
  const V down = words<V>(shift.fraction_y);
  V upper = dot_u8_i8(row(0), across);
  for (int y = 0; y < height; ++y) {
    const V lower = dot_u8_i8(row(y + 1), across);
    const V sum = add16(left16(upper, 4), mul16(sub16(lower, upper), down));
    const V16 packed =
        fold(right_u16(add16(sum, words<V>(128)), 8), [](auto a, auto b) { return pack_u8(a, b); });
    store_some(to[y], Width == 16 ? packed : pack_u8(packed, packed), Width);
    upper = lower;
  }
}

/// Less 32768, a sample of any depth is a signed lane.
template <int Width, class Row>
void chroma_strip(Row row, Rows<std::uint16_t> to, int height, const search::ChromaShift& shift) {
  using V = decltype(row(0));
  const auto weights = [&](int of_row) {
    return dwords<V>(of_row * (16 - shift.fraction_x + 65536 * shift.fraction_x));
  };
  const V of_upper = weights(16 - shift.fraction_y);
  const V of_lower = weights(shift.fraction_y);
  V upper = add16(row(0), words<V>(0x8000));
  for (int y = 0; y < height; ++y) {
    const V lower = add16(row(y + 1), words<V>(0x8000));
    const V sum = add32(add32(dot_i16(upper, of_upper), dot_i16(lower, of_lower)), dwords<V>(128));
    const V16 packed = fold(right_i32(sum, 8), [](auto a, auto b) { return pack_i16(a, b); });
    store_some(to[y], add16(Width == 8 ? packed : pack_i16(packed, packed), words<V16>(0x8000)),
               2 * Width);
    upper = lower;
  }
}

template <int Width, class Sample>
void chroma_strips(Rows<const Sample> from, Rows<Sample> to, Size size,
                   const search::ChromaShift& shift) {
  for (int next = 0; next < size.width; next += Width) {
    const int x = std::min(next, size.width - Width);
    chroma_strip<Width>([&](int y) { return with_next<Width>(from.at(x, 0), y); }, to.at(x, 0),
                        size.height, shift);
  }
}

template <class Sample>
[[gnu::flatten]] void chroma(Rows<const Sample> from, Rows<Sample> to, Size size,
                             const search::ChromaShift& by) {
  const search::ChromaShift shift = by;  // A copy, which the stores cannot alias.
  if (size.width < 4) return Loops<Sample>::chroma(from, to, size, shift);
  if (size.width < 8) return chroma_strips<4>(from, to, size, shift);
  chroma_strips<8>(from, to, size, shift);
}

template <class Sample>
[[gnu::flatten]] void chroma_pair(Rows<const Sample> cb, Rows<const Sample> cr, Rows<Sample> to,
                                  Size size, const search::ChromaShift& by) {
  const search::ChromaShift shift = by;
  const auto in_strips_of = [&]<int Width>() {
    for (int x = 0; x < size.width; x += Width) {
      chroma_strip<2 * Width>([&](int y) { return with_next<Width>(cb.at(x, 0), cr.at(x, 0), y); },
                              to.at(2 * x, 0), size.height, shift);
    }
  };
  if constexpr (sizeof(Sample) == 1) {
    if (chroma_strip_width<Sample>(size.width) == 8) return in_strips_of.template operator()<8>();
  }
  in_strips_of.template operator()<4>();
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
void add_filters(PixelKernels<Sample>& kernels) {
  kernels.h264 = widened<Loops<Sample>::h264>;
  kernels.hide = widened<Loops<Sample>::hide>;
  kernels.weigh = weigh<Sample>;
  kernels.average = average<Sample>;
  kernels.chroma = chroma<Sample>;
  kernels.chroma_pair = chroma_pair<Sample>;
  kernels.gather_extended = gather_extended<Sample>;
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
