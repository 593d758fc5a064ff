// Interpolation and the other kernels that write samples.
#include "kernels/cpu/avx2/intrinsics.hpp"
#include "kernels/cpu/avx2/kernels.hpp"
#include "kernels/cpu/loops.hpp"

MVFIELD_BEGIN_AVX2
namespace mvfield::kernels::cpu::avx2 {
namespace {

/// A portable loop, compiled for AVX2.
template <auto Loop, class... Arguments>
void widened(Arguments... arguments) {
  Loop(arguments...);
}

void halve8(const std::uint8_t* upper, const std::uint8_t* lower, std::uint8_t* to, int count) {
  if (count < 32) return Loops<std::uint8_t>::halve(upper, lower, to, count);
  const auto means = [&](std::ptrdiff_t x) {
    const __m256i ones = _mm256_set1_epi8(1);
    const __m256i sums = _mm256_add_epi16(_mm256_maddubs_epi16(load32(upper + 2 * x), ones),
                                          _mm256_maddubs_epi16(load32(lower + 2 * x), ones));
    return _mm256_srli_epi16(_mm256_add_epi16(sums, words(2)), 2);
  };
  for (int next = 0; next < count; next += 32) {
    const int x = std::min(next, count - 32);
    // The first level reads the caller's frame from memory, so ask for the rows of a later call.
    for (const int row : {4, 5}) prefetch(upper, row * (lower - upper) + std::ptrdiff_t{2} * x);
    store32(to + x, _mm256_permute4x64_epi64(_mm256_packus_epi16(means(x), means(x + 16)), 0xd8));
  }
}

void halve16(const std::uint16_t* upper, const std::uint16_t* lower, std::uint16_t* to, int count) {
  if (count < 16) return Loops<std::uint16_t>::halve(upper, lower, to, count);
  const auto means = [&](std::ptrdiff_t x) {
    const __m256i sums =
        _mm256_add_epi32(widen_pairs(load32(upper + 2 * x)), widen_pairs(load32(lower + 2 * x)));
    return _mm256_srli_epi32(_mm256_add_epi32(sums, _mm256_set1_epi32(2)), 2);
  };
  for (int next = 0; next < count; next += 16) {
    const int x = std::min(next, count - 16);
    store32(to + x, _mm256_permute4x64_epi64(_mm256_packus_epi32(means(x), means(x + 8)), 0xd8));
  }
}

template <class Sample>
void average(Rows<const Sample> a, Rows<const Sample> b, Rows<Sample> to, Size size) {
  constexpr int kLanes = 16 / sizeof(Sample);
  int x = 0;
  for (; x + kLanes <= size.width; x += kLanes) {
    for (int y = 0; y < size.height; ++y) {
      const __m128i first = load16(a[y] + x);
      const __m128i second = load16(b[y] + x);
      store16(to[y] + x,
              sizeof(Sample) == 1 ? _mm_avg_epu8(first, second) : _mm_avg_epu16(first, second));
    }
  }
  if (x < size.width)
    Loops<Sample>::average(a.at(x, 0), b.at(x, 0), to.at(x, 0), {size.width - x, size.height});
}

/// Taps 2i and 2i + 1 in every pair of bytes, and in every pair of 16-bit lanes.
__m256i byte_taps(const std::int8_t* taps, std::ptrdiff_t i) {
  return words((taps[2 * i] & 0xff) | taps[2 * i + 1] * 256);
}
__m256i word_taps(const std::int8_t* taps, std::ptrdiff_t i) {
  return _mm256_cvtepi8_epi16(low_half(byte_taps(taps, i)));
}

/// Eight columns, two rows at a time. The first pass of 8-bit samples fits 16 bits.
void separable_strip(Rows<const std::uint8_t> from, Rows<std::uint8_t> to, int height,
                     const search::Taps& taps) {
  // The second half of a row is loaded from one sample less far on, to end with the last tap.
  const __m128i pairs = _mm_setr_epi8(0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8);
  const auto row = [&](int y) {
    const std::uint8_t* at = from[std::min(y, height + search::kTaps - 2) - search::kTapsBefore];
    return _mm_or_si128(load8(at - search::kTapsBefore), _mm_slli_si128(load8(at + 4), 7));
  };
  __m128i middle[kMaxBlockSide + search::kTaps + 2];
  for (int y = 0; y < height + search::kTaps; y += 2) {
    const __m256i rows = _mm256_set_m128i(row(y + 1), row(y));
    __m256i sum = words(taps.first_bias);
    for (int i = 0; i < 4; ++i) {
      const __m256i order =
          both_halves(_mm_add_epi8(pairs, _mm_set1_epi8(static_cast<char>(2 * i))));
      sum = _mm256_add_epi16(
          sum, _mm256_maddubs_epi16(_mm256_shuffle_epi8(rows, order), byte_taps(taps.across, i)));
    }
    store32(middle + y, _mm256_sra_epi16(sum, _mm_cvtsi32_si128(taps.first_shift)));
  }
  const __m128i shift = _mm_cvtsi32_si128(12 - taps.first_shift);
  for (int y = 0; y < height; y += 2) {
    __m256i low = _mm256_set1_epi32(2048 >> taps.first_shift);
    __m256i high = low;
    for (std::ptrdiff_t i = 0; i < 4; ++i) {
      const __m256i upper = load32(middle + y + 2 * i);
      const __m256i lower = load32(middle + y + 2 * i + 1);
      low = _mm256_add_epi32(
          low, _mm256_madd_epi16(_mm256_unpacklo_epi16(upper, lower), word_taps(taps.down, i)));
      high = _mm256_add_epi32(
          high, _mm256_madd_epi16(_mm256_unpackhi_epi16(upper, lower), word_taps(taps.down, i)));
    }
    const __m256i sums =
        _mm256_packs_epi32(_mm256_sra_epi32(low, shift), _mm256_sra_epi32(high, shift));
    const __m256i samples = _mm256_packus_epi16(sums, sums);
    _mm_storeu_si64(to[y], low_half(samples));
    if (y + 1 < height) _mm_storeu_si64(to[y + 1], high_half(samples));
  }
}

void separable8(Rows<const std::uint8_t> from, Rows<std::uint8_t> to, Size size,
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

void chroma8(Rows<const std::uint8_t> from, Rows<std::uint8_t> to, Size size,
             const search::ChromaShift& shift) {
  if (size.width < 8) return Loops<std::uint8_t>::chroma(from, to, size, shift);
  const __m128i across = low_half(words(16 - shift.fraction_x + 256 * shift.fraction_x));
  const __m128i down = low_half(words(shift.fraction_y));
  for (int next = 0; next < size.width; next += 8) {
    const int x = std::min(next, size.width - 8);
    const auto blend = [&](int y) {
      return _mm_maddubs_epi16(_mm_unpacklo_epi8(load8(from[y] + x), load8(from[y] + x + 1)),
                               across);
    };
    __m128i upper = blend(0);
    for (int y = 0; y < size.height; ++y) {
      const __m128i lower = blend(y + 1);
      const __m128i sum = _mm_add_epi16(_mm_slli_epi16(upper, 4),
                                        _mm_mullo_epi16(_mm_sub_epi16(lower, upper), down));
      const __m128i samples = _mm_srli_epi16(_mm_add_epi16(sum, _mm_set1_epi16(128)), 8);
      _mm_storeu_si64(to[y] + x, _mm_packus_epi16(samples, samples));
      upper = lower;
    }
  }
}

}  // namespace
}  // namespace mvfield::kernels::cpu::avx2
MVFIELD_END_AVX2

namespace mvfield::kernels::cpu::avx2 {
namespace {

template <class Sample>
void add_widened_loops(PixelKernels<Sample>& kernels) {
  kernels.h264 = widened<Loops<Sample>::h264>;
  kernels.weigh = widened<Loops<Sample>::weigh>;
  kernels.hide = widened<Loops<Sample>::hide>;
  kernels.average = average<Sample>;
}

}  // namespace

void add_filters(KernelTable& table) {
  add_widened_loops(table.shallow);
  add_widened_loops(table.deep);
  table.shallow.separable = separable8;
  table.deep.separable = widened<Loops<std::uint16_t>::separable>;
  table.shallow.chroma = chroma8;
  table.deep.chroma = widened<Loops<std::uint16_t>::chroma>;
  table.shallow.halve = halve8;
  table.deep.halve = halve16;
}

}  // namespace mvfield::kernels::cpu::avx2
