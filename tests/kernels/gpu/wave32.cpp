#include "tests/kernels/gpu/host_isa.hpp"

namespace mvfield::test {
namespace {

struct Wave32 : FiberIsa<Wave32, 32> {};

}  // namespace

HostKernelTable wave32_kernels() { return compile_for_host<Wave32>(); }

}  // namespace mvfield::test
