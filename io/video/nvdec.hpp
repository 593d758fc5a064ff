// When frames are decoded on a GPU, and where they are kept.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/video/image.hpp"

namespace mvfield::io {

enum class Decoder : std::uint8_t { automatic, cpu, nvdec };

inline constexpr const char* kDecoderChoices = "auto|cpu|nvdec";

/// Throws InvalidArgument.
Decoder parse_decoder(std::string_view word);
std::string_view name_of(Decoder decoder);

/// A job's GPU, as its readers see it. The functions are virtual so that the FFmpeg module calls
/// the program's own copy of the library.
class NvdecGpu {
 public:
  /// Frames stay in device memory if `resident` is set and the search may run on this GPU.
  NvdecGpu(Decoder asked, const Settings& settings, const Execution& execution, bool resident);
  NvdecGpu(const NvdecGpu&) = delete;
  NvdecGpu& operator=(const NvdecGpu&) = delete;
  virtual ~NvdecGpu() = default;

  bool is_required() const { return asked_ == Decoder::nvdec; }
  bool is_resident() const { return resident_; }
  int device() const { return execution_.device; }
  /// How many streams it decodes at once at full speed. Valid after start().
  int engines() const { return engines_; }
  /// The one that holds the frames, if it is also to search them.
  std::optional<Estimator> estimator() const { return resident_ ? estimator_ : std::nullopt; }

  /// Starts the GPU if it is required, or quicker for so many luma samples. Otherwise says why not.
  virtual std::string start(const Format& format, double samples, bool splits);
  /// A copy of a frame, with the layout that software gives. Any thread may call it.
  virtual Image keep(const Format& format, const PictureView& picture) const;

 private:
  bool is_quicker(double samples, int engines) const;

  Decoder asked_;
  Settings settings_;
  Execution execution_;
  bool resident_;
  int engines_ = 1;
  std::optional<Estimator> estimator_;
  PixelWork pixels_;
};

}  // namespace mvfield::io
