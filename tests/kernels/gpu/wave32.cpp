#include <array>
#include <bit>

#include "kernels/cuda/matrix_scan.hpp"
#include "tests/kernels/gpu/host_isa.hpp"

namespace mvfield::test {
namespace {

using namespace kernels::gpu;  // NOLINT(google-build-using-namespace): shortcuts.inc needs it.

struct SlimIsa : FiberIsa<SlimIsa, 32 / kSlimWaves> {
  static constexpr bool kHasSignedDot = true;
  static constexpr int kAbreast = kSlimWaves;
};

struct Isa : FiberIsa<Isa, 32> {
  using Slim = SlimIsa;
  static constexpr bool kHasSignedDot = true;
  static constexpr bool kHasSparseProducts = true;

  /// PTX's mma.m16n8k32. Lane 4g + t holds rows g and g + 8 of `a` and of the sums, columns 2t and
  /// 2t + 1 of the sums, and column g of `b`. Along the inner index it holds a word of each half.
  static void multiply(Chunk& sums, const Chunk& a, Word b0, Word b1) {
    const int g = lane() / 4;
    const int t = lane() % 4;
    Wide rows[2][4];
    Wide columns[2][4];
    for (int i = 0; i < 2; ++i) {
      std::copy_n(fiber::exchange(wide_of(a.words[i + 2], a.words[i])) + 4 * g, 4, rows[i]);
    }
    const Wide* b = fiber::exchange(wide_of(b1, b0));
    for (int i = 0; i < 2; ++i) std::copy_n(b + 4 * (2 * t + i), 4, columns[i]);
    for (int i = 0; i < 4; ++i) {
      for (int k = 0; k < 4; ++k) {
        const Wide row = rows[i / 2][k];
        const Wide column = columns[i % 2][k];
        sums.words[i] += dot(low_of(row), low_of(column), dot(high_of(row), high_of(column), 0));
      }
    }
  }

  /// PTX's mma.sp.m16n8k64. Lane 4g + t holds, of each half of the inner index, the four samples
  /// that `a` has among 8t to 8t + 7, and words t and 4 + t of `b`. Their places within a word come
  /// from lane 4g + 2 * half for row g, and from the next for row g + 8.
  static void multiply_sparse(Chunk& sums, const Chunk& a, const Chunk& b, Word places) {
    const int g = lane() / 4;
    const int t = lane() % 4;
    Wide all_places[4];
    std::copy_n(fiber::exchange(places) + 4 * g, 4, all_places);
    for (int half = 0; half < 2; ++half) {
      Wide rows[4];
      std::copy_n(fiber::exchange(wide_of(a.words[2 * half + 1], a.words[2 * half])) + 4 * g, 4,
                  rows);
      const Wide* columns = fiber::exchange(wide_of(b.words[2 * half + 1], b.words[2 * half]));
      for (int i = 0; i < 4; ++i) {
        for (int k = 0; k < 16; ++k) {
          const Wide place = all_places[2 * half + i / 2] >> 2 * k & 3;
          const Wide words = columns[4 * (2 * t + i % 2) + k / 2 % 4];
          sums.words[i] += (rows[k / 4] >> (i / 2 * 32 + k % 4 * 8) & 0xff) *
                           (words >> (k / 8 * 32 + place * 8) & 0xff);
        }
      }
    }
  }

  /// PTX's ldmatrix.x4. Word i of lane 4g + t is word t of the row that lane 8i + g names.
  static Chunk load_fragments(const Chunk* row) {
    const Wide* rows = fiber::exchange(std::bit_cast<Wide>(row));
    Chunk chunk;
    for (int i = 0; i < 4; ++i) {
      chunk.words[i] = std::bit_cast<const Chunk*>(rows[8 * i + lane() / 4])->words[lane() % 4];
    }
    return chunk;
  }
};

struct TuringIsa : Isa {
  static constexpr bool kHasSparseProducts = false;
};

constexpr HostKernel kTable[] = {
#define MVFIELD_KERNEL(name, threads, ...) host_kernel<Isa, __VA_ARGS__, threads>(),
#include "kernels/gpu/kernels.inc"
#include "kernels/gpu/shortcuts.inc"
#undef MVFIELD_KERNEL
};

}  // namespace

HostKernelTable wave32_kernels() { return kTable; }

HostKernelTable turing_kernels() {
  static const auto table = [] {
    auto kernels = std::to_array(kTable);
    kernels[static_cast<std::size_t>(Kernel::matrix_ssd16)] =
        host_kernel<TuringIsa, MatrixScan<TuringIsa>, kMatrixThreads>();
    return kernels;
  }();
  return table;
}

}  // namespace mvfield::test
