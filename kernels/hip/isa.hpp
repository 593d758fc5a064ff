// AMD's instructions, through clang's builtins alone, so that the build needs nothing of ROCm.
#pragma once

#include "kernels/hip/sads.hpp"

namespace mvfield::kernels::hip {

template <class Isa>
struct Builtins : gpu::Portable<Isa> {
#ifdef __GFX9__
  static constexpr int kWave = 64;
#else
  static constexpr int kWave = 32;
#endif

  /// Hides that all lanes have the same value. Most of a search's state follows from its
  /// workgroup's indices, and it would not fit the hundred scalar registers.
  template <class T>
  MVFIELD_DEVICE static T in_each_lane(T value) {
    asm("" : "+v"(value));
    return value;
  }

  MVFIELD_DEVICE static int thread() { return __builtin_amdgcn_workitem_id_x(); }
  MVFIELD_DEVICE static int group_x() { return in_each_lane(__builtin_amdgcn_workgroup_id_x()); }
  MVFIELD_DEVICE static int group_y() { return in_each_lane(__builtin_amdgcn_workgroup_id_y()); }
  MVFIELD_DEVICE static int group_z() { return in_each_lane(__builtin_amdgcn_workgroup_id_z()); }

  MVFIELD_DEVICE static void sync_wave() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
  }
  MVFIELD_DEVICE static void sync_group() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  }

  /// A pointer that was read from memory might be to shared memory, unless the compiler is told.
  template <class T>
  MVFIELD_DEVICE static T load(const T* from) {
    using Global = const __attribute__((address_space(1))) T;
    T value;
    __builtin_memcpy(&value, (Global*)from, sizeof(T));
    return value;
  }
  MVFIELD_DEVICE static void atomic_add(Wide* to, Wide value) {
    __hip_atomic_fetch_add(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  }
  MVFIELD_DEVICE static void atomic_min(Wide* to, Wide value) {
    __hip_atomic_fetch_min(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  }

  MVFIELD_DEVICE static Word shuffle(Word word, int lane) {
    return __builtin_amdgcn_ds_bpermute(4 * lane, word);
  }
  MVFIELD_DEVICE static Wide ballot(bool condition) {
    return __builtin_amdgcn_ballot_w64(condition);
  }
  /// The result is a scalar, so that branches on it are too.
  MVFIELD_DEVICE static Word wave_min(Word word) {
    MVFIELD_UNROLL
    for (int mask = 1; mask < kWave; mask *= 2) {
      word = search::least(word, Isa::shuffle_xor(word, mask));
    }
    return __builtin_amdgcn_readfirstlane(word);
  }

  MVFIELD_DEVICE static Word funnel(Word low, Word high, int bits) {
    return __builtin_amdgcn_alignbit(high, low, bits);
  }
  MVFIELD_DEVICE static Word average(Word a, Word b) {
    return __builtin_amdgcn_lerp(a, b, 0x01010101);
  }
#if __has_builtin(__builtin_amdgcn_udot4)
  MVFIELD_DEVICE static Word dot(Word a, Word b, Word sum) {
    return __builtin_amdgcn_udot4(a, b, sum, false);
  }
#endif

  MVFIELD_DEVICE static Word sad_u8(Word a, Word b, Word sum) {
    return __builtin_amdgcn_sad_u8(a, b, sum);
  }
  MVFIELD_DEVICE static Word sad_hi_u8(Word a, Word b, Word sum) {
    return __builtin_amdgcn_sad_hi_u8(a, b, sum);
  }
  MVFIELD_DEVICE static Word sad_u16(Word a, Word b, Word sum) {
    return __builtin_amdgcn_sad_u16(a, b, sum);
  }
  MVFIELD_DEVICE static Word msad_u8(Word a, Word b, Word sum) {
    return __builtin_amdgcn_msad_u8(a, b, sum);
  }
  MVFIELD_DEVICE static Wide qsad_pk_u16_u8(Wide a, Word b, Wide sums) {
    return __builtin_amdgcn_qsad_pk_u16_u8(a, b, sums);
  }
  MVFIELD_DEVICE static Wide mqsad_pk_u16_u8(Wide a, Word b, Wide sums) {
    return __builtin_amdgcn_mqsad_pk_u16_u8(a, b, sums);
  }
  MVFIELD_DEVICE static Chunk mqsad_u32_u8(Wide a, Word b, Chunk sums) {
    using Words = Word __attribute__((ext_vector_type(4)));
    return __builtin_bit_cast(Chunk,
                              __builtin_amdgcn_mqsad_u32_u8(a, b, __builtin_bit_cast(Words, sums)));
  }
};

struct Isa : WithSads<Builtins<Isa>> {};

}  // namespace mvfield::kernels::hip
