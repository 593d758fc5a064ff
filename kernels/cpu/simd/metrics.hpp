// SAD, SSD and SATD for blocks of any size. They go down one strip of columns at a time.
#pragma once

#include "kernels/cpu/simd/tiles.hpp"
#include "kernels/cpu/tuned.hpp"

MVFIELD_BEGIN_SIMD
namespace mvfield::kernels::cpu::MVFIELD_ISA {

using Bytes = Rows<const std::uint8_t>;
using Words = Rows<const std::uint16_t>;

inline std::uint64_t sad8(Bytes a, Bytes b, Size size) {
  V32 broad = V32{};
  V16 narrow = V16{};
  int x = 0;
  for (; x + 32 <= size.width; x += 32) {
    for (int y = 0; y < size.height; ++y) {
      broad = add_sads(broad, load<V32>(a[y] + x), load<V32>(b[y] + x));
    }
  }
  for (; x < size.width; x += 16) {
    const int count = size.width - x;
    for (int y = 0; y < size.height; ++y) {
      narrow = add_sads(narrow, load_some(a[y] + x, count), load_some(b[y] + x, count));
    }
  }
  return total_of_sads(broad) + total_of_sads(narrow);
}

/// 16 differences of 8-bit samples in 16-bit lanes, or 8 of deeper ones in 32-bit lanes. Those
/// beyond the block are zero.
template <class Sample>
struct Differences {
  Rows<const Sample> a;
  Rows<const Sample> b;
  Size size;

  V32 operator()(int x, int y) const {
    const int count = (size.width - x) * static_cast<int>(sizeof(Sample));
    const V16 first = load_some(a[y] + x, count);
    const V16 second = load_some(b[y] + x, count);
    if constexpr (sizeof(Sample) == 1) {
      return sub16(widen_u8(first), widen_u8(second));
    } else {
      return sub32(widen_u16(first), widen_u16(second));
    }
  }
};

inline std::uint64_t sad16(Words a, Words b, Size size) {
  const Differences<std::uint16_t> differences{a, b, size};
  V32 sum = V32{};
  int x = 0;
  for (; x + 16 <= size.width; x += 16) {
    for (int y = 0; y < size.height; ++y) {
      sum = add32(sum, widen_pairs(distance_u16(load<V32>(a[y] + x), load<V32>(b[y] + x))));
    }
  }
  for (; x < size.width; x += 8) {
    for (int y = 0; y < size.height; ++y) sum = add32(sum, abs32(differences(x, y)));
  }
  return total32(sum);
}

inline void sliding_sad16(Words block, Words strip, Size size, int count, std::uint32_t* sums) {
  for (int i = 0; i < count; ++i) {
    sums[i] = static_cast<std::uint32_t>(sad16(block, strip.at(i, 0), size));
  }
}

inline std::uint64_t ssd8(Bytes a, Bytes b, Size size) {
  const Differences<std::uint8_t> differences{a, b, size};
  V32 sum = V32{};
  for (int x = 0; x < size.width; x += 16) {
    for (int y = 0; y < size.height; ++y) {
      const V32 d = differences(x, y);
      sum = add32(sum, dot_i16(d, d));
    }
  }
  return total32(sum);
}

inline std::uint64_t ssd16(Words a, Words b, Size size) {
  const Differences<std::uint16_t> differences{a, b, size};
  V32 sum = V32{};
  for (int x = 0; x < size.width; x += 8) {
    for (int y = 0; y < size.height; ++y) {
      const V32 even = abs32(differences(x, y));
      const V32 odd = right_u64(even, 32);
      sum = add64(sum, add64(mul_even_u32(even, even), mul_even_u32(odd, odd)));
    }
  }
  return total64(sum);
}

inline std::uint64_t satd8(Bytes a, Bytes b, Size size) {
  V16 sum{};
  for (int x = 0; x < size.width; x += 16) {
    for (int y = 0; y < size.height; y += 4) {
      const auto rows_of = [&](Bytes plane) {
        return four_of<V16>([&](int i) {
          return y + i < size.height ? load_some(plane[y + i] + x, size.width - x) : V16{};
        });
      };
      sum = add_satd8(sum, rows_of(a), rows_of(b));
    }
  }
  return total32(sum);
}

/// The absolute sum of the transforms of the rows of two cells, in 32-bit lanes.
inline V32 hadamard_across(V32 rows) {
  const V32 neighbours =
      look_up(rows, pattern<V32, std::uint32_t>(0x07060504, 0x03020100, 0x0f0e0d0c, 0x0b0a0908));
  const V32 odd = filled<V32>(std::uint64_t{0xffff'ffff'0000'0000});
  const V32 first = abs32(blend(odd, sub32(neighbours, rows), add32(neighbours, rows)));
  return max_u32(first, zip_low64(zip_high64(first, first), first));
}

inline std::uint64_t satd16(Words a, Words b, Size size) {
  const Differences<std::uint16_t> differences{a, b, size};
  V32 sum{};
  for (int x = 0; x < size.width; x += 8) {
    for (int y = 0; y < size.height; y += 4) {
      const auto [rows] =
          four_of<V32>([&](int i) { return y + i < size.height ? differences(x, y + i) : V32{}; });
      const V32 upper[] = {add32(rows[0], rows[1]), sub32(rows[0], rows[1])};
      const V32 lower[] = {add32(rows[2], rows[3]), sub32(rows[2], rows[3])};
      for (int i = 0; i < 2; ++i) {
        sum = add32(sum, add32(hadamard_across(add32(upper[i], lower[i])),
                               hadamard_across(sub32(upper[i], lower[i]))));
      }
    }
  }
  return total32(sum) / 2;
}

template <int Width, Metric Kind>
[[gnu::flatten]] std::uint64_t sum_of_tiles(Bytes a, Bytes b, Size size) {
  using T = Tile<std::uint8_t, Width, 8, Kind>;
  std::uint64_t sum = 0;
  for (int y = 0; y < size.height; y += 8) {
    for (int x = 0; x < size.width; x += Width) {
      sum += T::measure(typename T::InPlane(a.at(x, y)), typename T::InPlane(b.at(x, y)));
    }
  }
  return sum;
}

template <Metric Kind, auto AnySize>
std::uint64_t by_tiles(Bytes a, Bytes b, Size size) {
  if ((size.width | size.height) % 8 != 0) return AnySize(a, b, size);
  return size.width % 16 == 0 ? sum_of_tiles<16, Kind>(a, b, size)
                              : sum_of_tiles<8, Kind>(a, b, size);
}

inline void add_metrics(InstructionSet& set) {
  const auto add = [&](Metric metric, auto shallow, auto deep) {
    set.table.shallow.distortion[static_cast<int>(metric)] = shallow;
    set.table.deep.distortion[static_cast<int>(metric)] = deep;
  };
  add(Metric::sad, by_tiles<Metric::sad, sad8>, sad16);
  add(Metric::ssd, by_tiles<Metric::ssd, ssd8>, ssd16);
  add(Metric::satd, by_tiles<Metric::satd, satd8>, satd16);
  set.table.deep.sliding_sad = sliding_sad16;
}

}  // namespace mvfield::kernels::cpu::MVFIELD_ISA
MVFIELD_END_SIMD
