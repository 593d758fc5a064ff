// Costs, worked from the manual and the codecs' specifications. It shares no code with the library.
#pragma once

#include <span>
#include <vector>

#include "mvfield/match.hpp"
#include "mvfield/settings.hpp"
#include "tests/support/image.hpp"

namespace mvfield::test {

/// A reference, and how a block is taken from it.
struct Source {
  const Image& image;
  Vector vector;
  Weight weight{};
};

/// It takes images at the source's depth, and works at the depth of the search.
class Oracle {
 public:
  Oracle(const Format& format, const Settings& settings,
         std::vector<std::uint16_t> vector_costs = {});

  /// One sample of a plane. Two sources are averaged. `block` is the size that a codec would see.
  int predict(std::span<const Source> sources, int plane, int x, int y, Size block) const;
  std::uint64_t distortion(const Image& frame, Rect area, std::span<const Source> sources,
                           Size block) const;
  std::uint64_t distortion(const Image& frame, Rect area, const Source& source) const;
  /// The cheapest of the four intra modes.
  std::uint64_t intra_cost(const Image& frame, Rect area) const;

  std::uint64_t rate(Vector v, Vector predictor, int lambda) const;
  /// Whether a block may take a vector, by the range, the limits and the edge rule.
  bool allows(Rect area, Vector v) const;

  /// Every whole-pixel vector that the block may take, best first.
  std::vector<Match> brute_force(const Image& frame, const Image& reference, Rect area,
                                 Vector predictor, int lambda, Weight weight = {}) const;

 private:
  int sample(const Image& image, int plane, int x, int y) const;
  int luma(const Source& source, int x, int y, Size block) const;
  int chroma(const Source& source, int plane, int x, int y) const;
  std::uint64_t measure(const Samples& residual) const;

  Format format_;
  Settings settings_;
  int depth_;
  std::vector<std::uint16_t> vector_costs_;
};

}  // namespace mvfield::test
