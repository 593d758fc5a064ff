#include "kernels/cuda/matrix_scan.hpp"
#include "tests/kernels/gpu/host_isa.hpp"

namespace mvfield::test {
namespace {

using namespace kernels::gpu;  // NOLINT(google-build-using-namespace): shortcuts.inc needs it.

struct Isa : FiberIsa<Isa, 32> {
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
};

constexpr HostKernel kTable[] = {
#define MVFIELD_KERNEL(name, threads, ...) host_kernel<Isa, __VA_ARGS__, threads>(),
#include "kernels/gpu/kernels.inc"
#include "kernels/gpu/shortcuts.inc"
#undef MVFIELD_KERNEL
};

}  // namespace

HostKernelTable wave32_kernels() { return kTable; }

}  // namespace mvfield::test
