#include "engine/backends.hpp"

#include "kernels/cpu/cpu.hpp"
#include "kernels/reference/reference.hpp"
#include "mvfield/error.hpp"
#include "mvfield/options.hpp"

namespace mvfield {
namespace {

Device host_device(const kernels::HostKernels& kernels) {
  return {kernels.backend, 0, true, kernels::processor_name(), kernels.instructions, {}};
}

}  // namespace

std::string_view version() { return MVFIELD_VERSION; }

std::vector<Device> devices() {
  return {host_device(kernels::reference_kernels()),
          host_device(kernels::cpu_kernels(Simd::automatic))};
}

detail::ChosenBackend detail::choose_backend(const kernels::Setup& setup) {
  const Execution& execution = setup.execution;
  switch (execution.backend) {
    case Backend::reference: return {make_host_searcher(setup, kernels::reference_kernels()), {}};
    case Backend::cpu: return {make_host_searcher(setup, kernels::cpu_kernels(execution.simd)), {}};
    case Backend::automatic:
      return {make_host_searcher(setup, kernels::cpu_kernels(execution.simd)), "there is no GPU"};
    default:
      throw BackendError("this build has no " + std::string(name_of(execution.backend)) +
                         " back end; use cpu");
  }
}

}  // namespace mvfield
