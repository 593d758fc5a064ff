// Fits a pan, a zoom and a rotation to the vectors of a field.
#pragma once

#include <complex>
#include <vector>

#include "engine/state.hpp"
#include "mvfield/analysis.hpp"

namespace mvfield::detail {

/// In pixels. As complex numbers, zooming and rotating is one multiplication.
using Point = std::complex<double>;

struct Track {
  Rect area;
  Vector vector;
  Point place;  ///< From the picture's centre.
  Point shift;  ///< The vector, which a caller may refine.
};

/// An even sample of the blocks whose vectors are evidence of motion.
std::vector<Track> tracks_of(std::span<const Layer> layers, std::size_t most);

/// The motion that most of the tracks share, and how many of the layers' blocks follow it.
GlobalMotion fit_motion(std::span<const Track> tracks, std::span<const Layer> layers);

}  // namespace mvfield::detail
