#include "engine/backends.hpp"

#include <oneapi/tbb/info.h>

#include <algorithm>
#include <array>
#include <optional>

#include "kernels/cpu/cpu.hpp"
#include "kernels/cuda/cuda.hpp"
#include "kernels/gpu/executor.hpp"
#include "kernels/hip/hip.hpp"
#include "kernels/reference/reference.hpp"
#include "mvfield/error.hpp"
#include "mvfield/options.hpp"
#include "search/text.hpp"

namespace mvfield {
namespace {

using detail::ChosenBackend;
using kernels::Setup;
using kernels::gpu::Gpu;
using kernels::gpu::Vendor;

auto all_vendors() { return std::array{kernels::cuda::vendor(), kernels::hip::vendor()}; }

Device host_device(const kernels::HostKernels& kernels) {
  return {kernels.backend, 0, true, kernels::processor_name(), kernels.instructions, {}};
}

std::unique_ptr<kernels::Executor> cpu_executor(const Setup& setup) {
  return make_host_executor(setup, kernels::cpu_kernels(setup.execution.simd));
}

std::unique_ptr<kernels::Executor> gpu_executor(const Setup& setup, const Vendor& vendor,
                                                const Gpu& gpu) {
  return kernels::gpu::make_executor(setup, vendor.open(gpu));
}

ChosenBackend on_cpu(const Setup& setup, std::string reason = {}) {
  return {cpu_executor(setup), std::move(reason)};
}

ChosenBackend on_named_gpu(const Setup& setup, std::span<const Vendor> vendors) {
  const std::string_view name = name_of(setup.execution.backend);
  const auto vendor = std::ranges::find(vendors, setup.execution.backend, &Vendor::backend);
  if (vendor == vendors.end()) {
    throw BackendError(detail::text("this build has no {} back end; use cpu", name));
  }
  const std::vector<Gpu> gpus = vendor->gpus();
  const int index = setup.execution.device;
  const bool exists = index >= 0 && index < std::ssize(gpus);
  const Gpu& gpu = gpus[exists ? index : 0];
  if (!gpu.device.available && (exists || gpu.device.name.empty())) {
    throw BackendError(detail::text("{} cannot run: {}; use cpu", name, gpu.device.problem));
  }
  if (!exists) {
    throw BackendError(
        detail::text("there is no {} device {}; use 0 to {}", name, index, gpus.size() - 1));
  }
  return {gpu_executor(setup, *vendor, gpu), {}};
}

struct Contender {
  const Vendor* vendor;
  Gpu gpu;
  double seconds_per_pair;
};

/// Of each vendor's GPU with the index that the caller gave.
std::optional<Contender> fastest_gpu(const Setup& setup, std::span<const Vendor> vendors) {
  std::optional<Contender> best;
  for (const Vendor& vendor : vendors) {
    for (const Gpu& gpu : vendor.gpus()) {
      if (!gpu.device.available || gpu.device.index != setup.execution.device) continue;
      const double seconds = detail::seconds_per_pair_on_gpu(setup, gpu);
      if (!best || seconds < best->seconds_per_pair) best = Contender{&vendor, gpu, seconds};
    }
  }
  return best;
}

/// Even loading a driver takes a good part of a second, so a short job does not ask for one.
ChosenBackend on_fastest(const Setup& setup, std::span<const Vendor> vendors) {
  const Execution& execution = setup.execution;
  const int cores = tbb::info::default_concurrency();
  const int threads = execution.threads > 0 ? std::min(execution.threads, cores) : cores;
  const double cpu = detail::seconds_per_pair_on_cpu(setup, threads);
  const auto pairs = static_cast<double>(execution.expected_pairs);
  const double start = pairs > 0 ? detail::kGpuStartSeconds / pairs : 0;
  if (cpu <= start) return on_cpu(setup, "the job should be done before a GPU could start");

  const std::optional<Contender> rival = fastest_gpu(setup, vendors);
  if (!rival) return on_cpu(setup, "there is no GPU");
  const std::string& name = rival->gpu.device.name;
  const double ratio = cpu / (start + rival->seconds_per_pair);
  if (ratio <= 1) return on_cpu(setup, detail::text("it should finish before {} would", name));
  try {
    return {detail::with_fallback(gpu_executor(setup, *rival->vendor, rival->gpu),
                                  cpu_executor(setup), setup.execution.log),
            detail::text("it should be {:.1f} times as fast as the CPU{}", ratio,
                         pairs > 0 ? ", start-up included" : "")};
  } catch (const BackendError& error) {
    return {cpu_executor(setup), "the GPU did not start", detail::fallback_warning(name, error)};
  }
}

}  // namespace

std::string_view version() { return MVFIELD_RELEASE; }

std::vector<Device> devices() {
  std::vector<Device> found{host_device(*kernels::reference_kernels()),
                            host_device(*kernels::cpu_kernels(Simd::automatic))};
  for (const Vendor& vendor : all_vendors()) {
    for (const Gpu& gpu : vendor.gpus()) found.push_back(gpu.device);
  }
  return found;
}

ChosenBackend detail::choose_backend(const Setup& setup, std::span<const Vendor> vendors) {
  switch (setup.execution.backend) {
    case Backend::reference: return {make_host_executor(setup, kernels::reference_kernels()), {}};
    case Backend::cpu: return on_cpu(setup);
    case Backend::automatic: return on_fastest(setup, vendors);
    default: return on_named_gpu(setup, vendors);
  }
}

ChosenBackend detail::choose_backend(const Setup& setup) {
  return choose_backend(setup, all_vendors());
}

}  // namespace mvfield
