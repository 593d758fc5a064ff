#include "engine/engine.hpp"
#include "kernels/cpu/cpu.hpp"
#include "tests/kernels/cpu/sets.hpp"
#include "tests/support/blend_cases.hpp"

namespace mvfield::test {
namespace {

using TemporalKernels = OnEachSet;

TEST_P(TemporalKernels, BlendAsTheReferenceDoesInAnyNumberOfBands) {
  const auto on_the_set = [](const kernels::Setup& setup) {
    return kernels::make_host_executor(setup, std::make_unique<cpu::CpuKernels>(set()));
  };
  sweep_blends(detail::Engine::estimator_over(on_the_set, {{16, 16}}, {}, {.threads = 3}),
               Memory::host, 24, 150);
}

INSTANTIATE_TEST_SUITE_P(Sets, TemporalKernels, vector_sets(), set_name);

}  // namespace
}  // namespace mvfield::test
