// NVIDIA's instructions, as kernels/gpu/device/isa.hpp asks for them.
#pragma once

#include "kernels/gpu/device/isa.hpp"
#include "kernels/gpu/launches.hpp"

namespace mvfield::kernels::cuda {

using gpu::Chunk;
using gpu::Wide;
using gpu::Word;

struct SlimIsa;

struct Isa : gpu::Portable<Isa> {
  using Slim = SlimIsa;
  static constexpr int kWave = 32;
  static constexpr unsigned kAll = ~0U;
  static constexpr bool kHasSignedDot = true;
#if __CUDA_ARCH__ >= 800
  static constexpr bool kHasSparseProducts = true;
#else
  static constexpr bool kHasSparseProducts = false;
#endif

  MVFIELD_DEVICE static int thread() { return static_cast<int>(threadIdx.x); }
  MVFIELD_DEVICE static int group_x() { return static_cast<int>(blockIdx.x); }
  MVFIELD_DEVICE static int group_y() { return static_cast<int>(blockIdx.y); }
  MVFIELD_DEVICE static int group_z() { return static_cast<int>(blockIdx.z); }
  MVFIELD_DEVICE static void sync_wave() { __syncwarp(); }
  MVFIELD_DEVICE static void sync_group() { __syncthreads(); }

  MVFIELD_DEVICE static Word load(const Word* from) { return __ldg(from); }
  MVFIELD_DEVICE static Wide load(const Wide* from) { return __ldg(from); }
  MVFIELD_DEVICE static Chunk load(const Chunk* from) {
    const uint4 chunk = __ldg(reinterpret_cast<const uint4*>(from));
    return {{chunk.x, chunk.y, chunk.z, chunk.w}};
  }
  MVFIELD_DEVICE static void atomic_add(Wide* to, Wide value) { atomicAdd(native(to), value); }
  MVFIELD_DEVICE static void atomic_min(Wide* to, Wide value) { atomicMin(native(to), value); }

  MVFIELD_DEVICE static Word shuffle(Word word, int lane) { return __shfl_sync(kAll, word, lane); }
  MVFIELD_DEVICE static Word shuffle_xor(Word word, int mask) {
    return __shfl_xor_sync(kAll, word, mask);
  }
  MVFIELD_DEVICE static bool any(bool condition) { return __any_sync(kAll, condition) != 0; }
  MVFIELD_DEVICE static Wide ballot(bool condition) { return __ballot_sync(kAll, condition); }
  MVFIELD_DEVICE static int count_ones(Wide bits) { return __popcll(bits); }
  MVFIELD_DEVICE static int first_lane(bool condition) {
    return __ffs(static_cast<int>(__ballot_sync(kAll, condition))) - 1;
  }
  MVFIELD_DEVICE static Word wave_min(Word word) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(kAll, word);
#else
    for (int mask = 1; mask < kWave; mask *= 2) word = min(word, shuffle_xor(word, mask));
    return word;
#endif
  }

  /// Left alone, the compiler turns this one instruction into two to four additions.
  MVFIELD_DEVICE static const gpu::Byte* row_at(const gpu::Byte* first, int stride, int row) {
    const gpu::Byte* start;
    asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(start) : "r"(stride), "r"(row), "l"(first));
    return start;
  }

  MVFIELD_DEVICE static Word funnel(Word low, Word high, int bits) {
    return __funnelshift_r(low, high, bits);
  }
  MVFIELD_DEVICE static Word permute(Word low, Word high, Word picks) {
    return __byte_perm(low, high, picks);
  }
  /// __vsadu4() would add the sum with a second instruction.
  MVFIELD_DEVICE static Word sad(Word a, Word b, Word sum) {
    Word total;
    asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;" : "=r"(total) : "r"(a), "r"(b), "r"(sum));
    return total;
  }
  MVFIELD_DEVICE static Word deep_sad(Word a, Word b, Word sum) {
    return __usad(a >> 16, b >> 16, __usad(a & 0xffff, b & 0xffff, sum));
  }
  MVFIELD_DEVICE static Word dot(Word a, Word b, Word sum) { return __dp4a(a, b, sum); }
  MVFIELD_DEVICE static int signed_dot(Word samples, Word taps, int sum) {
    int total;
    asm("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(total) : "r"(samples), "r"(taps), "r"(sum));
    return total;
  }
  MVFIELD_DEVICE static int wide_dot(Word low, Word high, Word taps, int sum) {
    const auto bytes = static_cast<int>(taps);
    return __dp2a_hi(static_cast<int>(high), bytes, __dp2a_lo(static_cast<int>(low), bytes, sum));
  }
  MVFIELD_DEVICE static int pair_dot(Word pair, int low, int high, int sum) {
    const int factors = (low & 0xff) | (high & 0xff) << 8;
    asm("dp2a.lo.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(pair), "r"(factors));
    return sum;
  }
  MVFIELD_DEVICE static Word ssd(Word a, Word b, Word sum) {
    const Word distances = __vabsdiffu4(a, b);
    return dot(distances, distances, sum);
  }

  MVFIELD_DEVICE static Word saturated(int a, int b, int c, int d) {
    Word word;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(word) : "r"(d), "r"(c));
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(b), "r"(a));
    return word;
  }

  /// See bands.hpp. Turing's products are a quarter of the size, with fragments that match.
  MVFIELD_DEVICE static void multiply(Chunk& sums, const Chunk& a, Word b0, Word b1) {
    Word* const c = sums.words;
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
        : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "r"(b0), "r"(b1));
#else
    MVFIELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+r"(c[i % 2 * 2]), "+r"(c[i % 2 * 2 + 1])
          : "r"(a.words[i]), "r"(i < 2 ? b0 : b1));
    }
#endif
  }

  MVFIELD_DEVICE static void multiply_sparse(Chunk& sums, const Chunk& a, const Chunk& b,
                                             Word places) {
    Word* const c = sums.words;
    asm(
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1205
        "mma.sp::ordered_metadata"
#else
        "mma.sp"
#endif
        ".sync.aligned.m16n8k64.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9, %10, %11}, {%0, %1, %2, %3}, %12, 0;"
        : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
        : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "r"(b.words[0]),
          "r"(b.words[1]), "r"(b.words[2]), "r"(b.words[3]), "r"(places));
  }

  MVFIELD_DEVICE static Chunk load_fragments(const Chunk* row) {
    Chunk chunk;
    Word* const w = chunk.words;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                 : "r"(static_cast<Word>(__cvta_generic_to_shared(row))));
    return chunk;
  }

 private:
  MVFIELD_DEVICE static unsigned long long* native(Wide* wide) {
    return reinterpret_cast<unsigned long long*>(wide);
  }
};

/// Parts of a warp, which may go different ways.
struct SlimIsa : Isa {
  static constexpr int kWave = Isa::kWave / gpu::kSlimWaves;
  static constexpr int kAbreast = gpu::kSlimWaves;

  MVFIELD_DEVICE static int lane() { return thread() & (kWave - 1); }
  MVFIELD_DEVICE static void sync_wave() { __syncwarp(members()); }
  MVFIELD_DEVICE static Word shuffle(Word word, int lane) {
    return __shfl_sync(members(), word, lane, kWave);
  }
  MVFIELD_DEVICE static Word shuffle_xor(Word word, int mask) {
    return __shfl_xor_sync(members(), word, mask);
  }
  MVFIELD_DEVICE static Wide ballot(bool condition) {
    return (__ballot_sync(members(), condition) & members()) >> (thread() & -kWave);
  }
  MVFIELD_DEVICE static bool any(bool condition) { return ballot(condition) != 0; }
  MVFIELD_DEVICE static int first_lane(bool condition) {
    return __ffs(static_cast<int>(ballot(condition))) - 1;
  }
  MVFIELD_DEVICE static Word wave_min(Word word) {
    MVFIELD_UNROLL
    for (int mask = 1; mask < kWave; mask *= 2) word = min(word, shuffle_xor(word, mask));
    return word;
  }

 private:
  MVFIELD_DEVICE static unsigned members() { return ((1U << kWave) - 1) << (thread() & -kWave); }
};

}  // namespace mvfield::kernels::cuda
