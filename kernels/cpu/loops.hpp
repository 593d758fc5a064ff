// The portable kernels, as loops that a compiler can vectorise. They are always inlined, so that an
// instruction set can also compile them with its own, wider instructions.
#pragma once

#include <array>
#include <cstdlib>

#include "kernels/cpu/table.hpp"
#include "search/rules/metrics.hpp"

namespace mvfield::kernels::cpu {

template <class Sample>
struct Loops {
  using In = Rows<const Sample>;
  using Out = Rows<Sample>;

  [[gnu::always_inline]] static std::uint64_t sad(In a, In b, Size size) {
    int sum = 0;
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) sum += std::abs(a[y][x] - b[y][x]);
    }
    return static_cast<std::uint64_t>(sum);
  }

  [[gnu::always_inline]] static std::uint64_t ssd(In a, In b, Size size) {
    std::conditional_t<sizeof(Sample) == 1, std::uint32_t, std::uint64_t> sum = 0;
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        const auto difference = static_cast<std::uint32_t>(a[y][x] - b[y][x]);
        const std::uint32_t square = difference * difference;
        sum += square;
      }
    }
    return sum;
  }

  template <Metric kMetric>
  [[gnu::always_inline]] static std::uint64_t distortion(In a, In b, Size size) {
    if constexpr (kMetric == Metric::sad) return sad(a, b, size);
    if constexpr (kMetric == Metric::ssd) return ssd(a, b, size);
    return search::block_distortion(kMetric, [&](int x, int y) { return a[y][x] - b[y][x]; },
                                    {0, 0, size.width, size.height});
  }

  [[gnu::always_inline]] static void sliding_sad(In block, In strip, Size size, int count,
                                                 std::uint32_t* sums) {
    for (int i = 0; i < count; ++i)
      sums[i] = static_cast<std::uint32_t>(sad(block, strip.at(i, 0), size));
  }

  [[gnu::always_inline]] static std::uint32_t probe(In thumbnail, In tile, int shift) {
    std::uint32_t best = UINT32_MAX;
    for (int row = 0; row < search::kProbeSide; ++row) {
      std::int16_t sads[search::kProbeSide] = {};
      for (int i = 0; i < search::kThumbnailSide * search::kThumbnailSide; ++i) {
        const int own = thumbnail[i / search::kThumbnailSide][i % search::kThumbnailSide] >> shift;
        const Sample* other = tile[row + i / search::kThumbnailSide] + i % search::kThumbnailSide;
        for (int x = 0; x < search::kProbeSide; ++x) sads[x] += std::abs(own - (other[x] >> shift));
      }
      for (int x = 0; x < search::kProbeSide; ++x)
        best = std::min(best, search::CoarseProbe::key_of(sads[x], x, row));
    }
    return best;
  }

  [[gnu::always_inline]] static void h264(In from, Out to, Size size, int quarter_x, int quarter_y,
                                          int peak) {
    const search::HalfPair pair = search::h264_half_pair(quarter_x, quarter_y);
    half_plane(from, to, size, pair.x0, pair.y0, peak);
    if (((quarter_x | quarter_y) & 1) == 0) return;
    TileBuffer<Sample, kMaxBlockSide, kMaxBlockSide> second;
    half_plane(from, second.rows(), size, pair.x1, pair.y1, peak);
    average(to, second.rows(), to, size);
  }

  [[gnu::always_inline]] static void half_planes(In from, Out to, std::ptrdiff_t plane_step,
                                                 int peak) {
    for (int plane = 0; plane < 4; ++plane) {
      half_plane(from, {to.data + plane * plane_step, to.stride}, kHalfTile, plane & 1, plane >> 1,
                 peak);
    }
  }

  [[gnu::always_inline]] static void separable(In from, Out to, Size size,
                                               const search::Taps& filter) {
    const search::Taps taps = filter;
    const auto across = widened(taps.across);
    const auto down = widened(taps.down);
    TileBuffer<int, kMaxBlockSide, kMaxBlockSide + search::kTaps> buffer;
    const Rows<int> middle = buffer.rows();
    for (int y = 0; y < size.height + search::kTaps - 1; ++y) {
      const Sample* in = from[y - search::kTapsBefore] - search::kTapsBefore;
      for (int x = 0; x < size.width; ++x) middle[y][x] = taps.first_pass(dot(across, in + x, 1));
    }
    fill(to, size,
         [&](int x, int y) { return taps.second_pass(dot(down, middle[y] + x, middle.stride)); });
  }

  [[gnu::always_inline]] static void chroma(In from, Out to, Size size,
                                            const search::ChromaShift& by) {
    fill(to, size, [from, shift = by](int x, int y) {
      return search::chroma_blend(from[y][x], from[y][x + 1], from[y + 1][x], from[y + 1][x + 1],
                                  shift);
    });
  }

  static void chroma_pair(In cb, In cr, Out to, Size size, const search::ChromaShift& shift) {
    const Size strip{chroma_strip_width<Sample>(size.width), size.height};
    for (int x = 0; x < size.width; x += strip.width) {
      chroma(cb.at(x, 0), to.at(2 * x, 0), strip, shift);
      chroma(cr.at(x, 0), to.at(2 * x + strip.width, 0), strip, shift);
    }
  }

  [[gnu::always_inline]] static void average(In a, In b, Out to, Size size) {
    fill(to, size, [=](int x, int y) { return search::average(a[y][x], b[y][x]); });
  }

  [[gnu::always_inline]] static void weigh(In from, Out to, Size size, Weight weight, int peak) {
    fill(to, size, [=](int x, int y) { return search::weighted(from[y][x], weight, peak); });
  }

  [[gnu::always_inline]] static void hide(In from, In current, Rows<const std::uint8_t> mask,
                                          Out to, Size size) {
    fill(to, size, [=](int x, int y) {
      const Sample predicted = from[y][x];
      const Sample actual = current[y][x];
      return mask[y][x] != 0 ? actual : predicted;
    });
  }

  [[gnu::always_inline]] static void halve(const Sample* upper, const Sample* lower, Sample* to,
                                           int count) {
    const In rows{upper, lower - upper};
    const auto at = [=](int x, int y) { return int{rows[y][x]}; };
    fill({to, 0}, {count, 1}, [=](int x, int y) { return search::halved(at, x, y); });
  }

 private:
  /// A sample of `to` may feed only itself, which is what lets the rows be vectorised unchecked.
  template <class Value>
  [[gnu::always_inline]] static void fill(Out to, Size size, Value value) {
    for (int y = 0; y < size.height; ++y) {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
      for (int x = 0; x < size.width; ++x) to[y][x] = static_cast<Sample>(value(x, y));
    }
  }

  template <class T>
  [[gnu::always_inline]] static int six_taps(const T* at, std::ptrdiff_t step) {
    return search::six_taps(at[-2 * step], at[-step], at[0], at[step], at[2 * step], at[3 * step]);
  }

  [[gnu::always_inline]] static void half_plane(In whole, Out to, Size size, int half_x, int half_y,
                                                int peak) {
    const In from = whole.at(half_x >> 1, half_y >> 1);
    if (((half_x | half_y) & 1) == 0)
      return fill(to, size, [=](int x, int y) { return from[y][x]; });
    if ((half_x & half_y & 1) != 0) return centre_plane(from, to, size, peak);
    const std::ptrdiff_t step = (half_x & 1) != 0 ? 1 : from.stride;
    fill(to, size, [=](int x, int y) {
      return search::clamp((six_taps(from[y] + x, step) + 16) >> 5, 0, peak);
    });
  }

  [[gnu::always_inline]] static void centre_plane(In from, Out to, Size size, int peak) {
    TileBuffer<int, kMaxBlockSide, kMaxBlockSide + 5> buffer;
    const Rows<int> middle = buffer.rows().at(0, 2);
    for (int y = -2; y < size.height + 3; ++y) {
      for (int x = 0; x < size.width; ++x) middle[y][x] = six_taps(from[y] + x, 1);
    }
    fill(to, size, [=](int x, int y) {
      return search::clamp((six_taps(middle[y] + x, middle.stride) + 512) >> 10, 0, peak);
    });
  }

  using WideTaps = std::array<std::int16_t, search::kTaps>;

  [[gnu::always_inline]] static WideTaps widened(const std::int8_t* taps) {
    WideTaps wide{};
    std::copy_n(taps, wide.size(), wide.begin());
    return wide;
  }

  template <class T>
  [[gnu::always_inline]] static int dot(const WideTaps& taps, const T* at, std::ptrdiff_t step) {
    int sum = 0;
    for (int i = 0; i < search::kTaps; ++i) sum += taps[i] * at[i * step];
    return sum;
  }
};

}  // namespace mvfield::kernels::cpu
