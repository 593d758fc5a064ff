#include "io/video/nvdec.hpp"

#include "io/files/ordered_work.hpp"
#include "io/files/text.hpp"
#include "mvfield/devices.hpp"

namespace mvfield::io {
namespace {

// Luma samples a second, for H.264 at a usual bit rate.
constexpr double kEngineSpeed = 1.2e9;
constexpr double kCoreSpeed = 1.5e8;
constexpr double kStartSeconds = 1;
/// Below this, the time for each frame outweighs that for its samples.
constexpr int kLeastSamples = 640 * 360;
constexpr int kMostEngines = 7;

/// The driver does not tell. By NVIDIA's tables, only its cards for data centres have many.
int engines_of(const Device& gpu) {
  if (gpu.instructions == "sm_80") return 5;
  return gpu.instructions == "sm_90" || gpu.instructions == "sm_100" ? kMostEngines : 1;
}

}  // namespace

Decoder parse_decoder(std::string_view word) {
  return static_cast<Decoder>(parse_choice("--decoder", kDecoderChoices, word));
}

std::string_view name_of(Decoder decoder) {
  return split(kDecoderChoices, '|')[static_cast<std::size_t>(decoder)];
}

NvdecGpu::NvdecGpu(Decoder asked, const Settings& settings, const Execution& execution,
                   bool resident)
    : asked_(asked),
      settings_(settings),
      execution_(execution),
      resident_(resident &&
                (execution.backend == Backend::automatic || execution.backend == Backend::cuda)) {
  execution_.backend = Backend::cuda;
}

bool NvdecGpu::is_quicker(double samples, int engines) const {
  return samples / (kCoreSpeed * thread_count(execution_.threads)) >
         samples / (kEngineSpeed * engines) + kStartSeconds;
}

std::string NvdecGpu::start(const Format& format, double samples, bool splits) {
  constexpr const char* kSlower = "it would be no quicker";
  const bool small = format.size.width * format.size.height < kLeastSamples;
  if (!is_required() && !resident_) return "the search is not on its GPU";
  // Loading the driver takes time too.
  if (!is_required() && (small || !is_quicker(samples, kMostEngines))) return kSlower;
  if (estimator_) return "";
  for (const Device& gpu : devices()) {
    if (gpu.backend != Backend::cuda || (gpu.available && gpu.index != device())) continue;
    if (!gpu.available && (gpu.name.empty() || gpu.index == device())) return gpu.problem;
    engines_ = engines_of(gpu);
  }
  if (!is_required() && !is_quicker(samples, splits ? engines_ : 1)) return kSlower;
  try {
    pixels_ = PixelWork(estimator_.emplace(format, settings_, execution_));
  } catch (const BackendError& error) {
    return std::string(split(error.what(), ';')[0]);
  }
  return "";
}

Image NvdecGpu::keep(const Format& format, const PictureView& picture) const {
  return as_image(pixels_.copy(format, picture, resident_ ? Memory::device : Memory::host),
                  pixels_);
}

}  // namespace mvfield::io
