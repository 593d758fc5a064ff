// One frame and its neighbours, in the terms of the back end's blend kernels.
#pragma once

#include <vector>

#include "kernels/blend.hpp"
#include "mvfield/temporal.hpp"

namespace mvfield::detail {

/// Throws InvalidArgument unless there are none, or one for each block.
void check_strengths(std::span<const std::uint8_t> strengths, Size picture);

class FrameBlend {
 public:
  /// Takes what blend() does, and checks it.
  FrameBlend(const Estimator& estimator, const Format& format, const PictureView& frame,
             std::span<const BlendSource> neighbours);

  /// Of each plane, in 8-bit levels.
  std::array<double, 3> measure_noise() const;

  /// `source` is the frame with all the bits of `to_format`, in plain planes.
  void write(const Blending& blending, const PictureView& source, const Format& to_format,
             const PictureView& to) const;

 private:
  void probe();
  std::span<const kernels::NoiseProbe> probes_of(int plane) const;
  std::vector<kernels::BlendTuning> tunings_for(const Blending& blending, int plane) const;

  kernels::BlendKernels& kernels_;
  std::vector<Vector> vectors_;
  std::vector<double> weights_;
  std::vector<kernels::Probing> planes_;
  std::vector<kernels::NoiseProbe> probes_;
};

/// The noise's standard deviation in 8-bit levels, from a plane's probes.
double noise_level(const kernels::Probing& probing, std::span<const kernels::NoiseProbe> probes);
/// BlendShare::fade for one neighbour, from the same.
int fade_to(const kernels::Probing& probing, std::span<const kernels::NoiseProbe> probes,
            int neighbour);

}  // namespace mvfield::detail
