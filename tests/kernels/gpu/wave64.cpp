#include "tests/kernels/gpu/host_isa.hpp"

namespace mvfield::test {
namespace {

struct Wave64 : FiberIsa<Wave64, 64> {};

}  // namespace

HostKernelTable wave64_kernels() { return compile_for_host<Wave64>(); }

}  // namespace mvfield::test
