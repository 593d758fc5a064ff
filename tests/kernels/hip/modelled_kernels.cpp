#include "tests/kernels/hip/modelled_kernels.hpp"

#include "tests/kernels/gpu/host_isa.hpp"
#include "tests/kernels/hip/models.hpp"

namespace mvfield::test {
namespace {

template <int kLanes>
struct Amd : kernels::hip::WithSads<Modelled<FiberIsa<Amd<kLanes>, kLanes>>> {};

}  // namespace

HostKernelTable modelled_kernels(int wave) {
  return wave == 32 ? compile_for_host<Amd<32>>() : compile_for_host<Amd<64>>();
}

}  // namespace mvfield::test
