// What kernels/hip/library.hpp declares, against AMD's own header and library.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <hip/hip_runtime_api.h>

#include "kernels/hip/library.hpp"

namespace mvfield::test {
namespace {

namespace ours = kernels::hip;

/// The real type for each of ours.
namespace real {

using Status = hipError_t;
using Attribute = hipDeviceAttribute_t;
using CopyKind = hipMemcpyKind;
using Properties = hipDeviceProp_t;
using Module = hipModule_t;
using Function = hipFunction_t;
using Stream = hipStream_t;
using Event = hipEvent_t;

/// Looks for the C function among its overloads, and compiles only if one has that very type.
template <class Type>
constexpr bool has_type(Type* /*function*/) {
  return true;
}

#define MVFIELD_HIP_FUNCTION(name, ...) static_assert(has_type<__VA_ARGS__>(name));
#include "kernels/hip/functions.inc"
#undef MVFIELD_HIP_FUNCTION

}  // namespace real

template <class Ours, class Real>
constexpr bool same(Ours ours, Real real) {
  return sizeof(Ours) == sizeof(Real) && static_cast<unsigned>(ours) == static_cast<unsigned>(real);
}

TEST(HipDeclarations, ConstantsAreTheHeaders) {
  EXPECT_TRUE(same(ours::Status::success, hipSuccess));
  EXPECT_TRUE(same(ours::Status::out_of_memory, hipErrorOutOfMemory));
  EXPECT_TRUE(same(ours::Status::no_device, hipErrorNoDevice));
  EXPECT_TRUE(same(ours::Attribute::kilohertz, hipDeviceAttributeClockRate));
  EXPECT_TRUE(same(ours::Attribute::compute_units, hipDeviceAttributeMultiprocessorCount));
  EXPECT_TRUE(same(ours::CopyKind::by_address, hipMemcpyDefault));
  EXPECT_TRUE(same(ours::kStreamNonBlocking, hipStreamNonBlocking));
  EXPECT_TRUE(same(ours::kEventWithoutTiming, hipEventDisableTiming));
  EXPECT_TRUE(same(ours::kHostMapped, hipHostMallocMapped));
  EXPECT_TRUE(same(ours::kHostCoherent, hipHostMallocCoherent));
  EXPECT_EQ(reinterpret_cast<void*>(ours::kArgumentData), HIP_LAUNCH_PARAM_BUFFER_POINTER);
  EXPECT_EQ(reinterpret_cast<void*>(ours::kArgumentBytes), HIP_LAUNCH_PARAM_BUFFER_SIZE);
  EXPECT_EQ(reinterpret_cast<void*>(ours::kArgumentEnd), HIP_LAUNCH_PARAM_END);
}

TEST(HipDeclarations, TypesHaveTheHeadersShape) {
  EXPECT_TRUE(std::is_pointer_v<hipModule_t> && std::is_pointer_v<hipFunction_t> &&
              std::is_pointer_v<hipStream_t> && std::is_pointer_v<hipEvent_t>);
  EXPECT_GE(sizeof(ours::Properties), sizeof(hipDeviceProp_t));
  EXPECT_GE(alignof(ours::Properties), alignof(hipDeviceProp_t));
  EXPECT_EQ(offsetof(ours::Properties, name), offsetof(hipDeviceProp_t, name));
  EXPECT_EQ(sizeof(ours::Properties::name), sizeof(hipDeviceProp_t::name));
}

TEST(HipDeclarations, TheRealRuntimeHasEveryFunction) {
  void* runtime = dlopen(MVFIELD_REAL_HIP, RTLD_NOW | RTLD_LOCAL);
  ASSERT_NE(runtime, nullptr) << dlerror();
#define MVFIELD_HIP_FUNCTION(name, ...) EXPECT_NE(dlsym(runtime, #name), nullptr) << #name;
#include "kernels/hip/functions.inc"
#undef MVFIELD_HIP_FUNCTION
}

}  // namespace
}  // namespace mvfield::test
