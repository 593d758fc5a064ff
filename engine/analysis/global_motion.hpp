// Fits a pan, a zoom and a rotation to the vectors of a field.
#pragma once

#include <complex>
#include <functional>
#include <vector>

#include "engine/state.hpp"
#include "mvfield/analysis.hpp"

namespace mvfield::detail {

/// In pixels that are as wide as they are high. As complex numbers, zooming and rotating is one
/// multiplication.
using Point = std::complex<double>;

struct Track {
  Rect area;
  Vector vector;
  Point place;  ///< From the picture's centre.
  Point shift;  ///< The vector, which a caller may refine.
  bool is_evidence = false;
};

struct Similarity {
  Point pan;
  Point growth;  ///< The zoom and rotation, less one.

  Point shift_at(Point place) const { return pan + growth * place; }
  double squared_miss(const Track& track) const {
    const Point miss = track.shift - shift_at(track.place);
    return miss.real() * miss.real() + miss.imag() * miss.imag();
  }
};

/// Throws InvalidArgument.
void check_pixel_aspect(double aspect);

/// One for each block.
std::vector<Track> tracks_of(std::span<const Layer> layers, double pixel_aspect);
/// An even sample of those that are evidence of motion.
std::vector<Track> evidence_in(std::span<const Track> tracks, std::size_t most);

/// Whether more of the picture moves in this way than stands still.
using Poll = std::function<bool(const Similarity&)>;

/// The motion that most of the evidence shares, and how all the tracks compare with it.
MotionStats fit_motion(std::span<const Track> evidence, std::span<const Track> tracks,
                       double pixel_aspect, const Poll& poll);

}  // namespace mvfield::detail
