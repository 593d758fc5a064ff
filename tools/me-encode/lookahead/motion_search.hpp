// Everything that me-encode asks of mvfield: fields, fades and scene cuts.
#pragma once

#include <memory>
#include <vector>

#include "io/video/image.hpp"
#include "mvfield/mvfield.hpp"
#include "tools/me-encode/coding.hpp"
#include "tools/me-encode/encode.hpp"

namespace mvfield::encode {

/// The side of the blocks that fields, costs and QPs are kept for.
inline constexpr int kMacroblock = 16;

/// A frame of the input, ready to be searched. All costs are SADs of 8-bit luma.
struct Source {
  std::int64_t number = 0;
  io::Image image;
  io::Image luma;                ///< At 8 bits, and at the coded size.
  Frame prepared;                ///< For every search.
  double brightness = 0;         ///< The mean of its luma.
  double seconds = 0;            ///< Since the frame before.
  std::vector<int> intra_costs;  ///< For each macroblock.
};

/// A frame's motion towards one of its references.
struct Link {
  std::shared_ptr<const Source> reference;
  std::vector<Vector> vectors;  ///< For each macroblock.
  std::vector<int> costs;
  Weight weight;
};

class MotionSearch {
 public:
  MotionSearch(const Rules& rules, const Request& request);

  const Grid& grid() const { return grid_; }
  const Estimator& estimator() const { return search_; }
  /// That of a search which the CPU took over, if there is one.
  const BackendInfo& backend() const;

  std::shared_ptr<const Source> prepare(std::int64_t number, io::Image image, double seconds);
  /// The same frame, with other pixels to be coded in its place.
  std::shared_ptr<const Source> replace(const Source& source, io::Image image);
  /// At whole pixels, for all but a P frame's nearest reference. The units find the fractions for
  /// themselves.
  Link search_quickly(const Source& frame, std::shared_ptr<const Source> reference) const;
  /// For a P frame, whose costs also set the QPs of all that went before.
  Link search(const Source& frame, std::shared_ptr<const Source> reference) const;
  /// For the temporal filter.
  std::vector<Link> find_true_motion(
      const Source& frame, std::span<const std::shared_ptr<const Source>> references) const;
  /// Searches again with a weight, if the brightness has changed and a weight helps.
  void follow_fade(const Source& frame, Link& link) const;
  const SceneAnalyser& scenes() const { return scenes_; }

 private:
  io::Image coded_luma(const io::Image& image);
  void take(const Field& field, const Source& frame, Link& link) const;

  Vectors vectors_;
  Format format_;
  Estimator quick_;
  Estimator search_;
  Estimator fades_;
  Estimator true_motion_;
  SceneAnalyser scenes_;
  Grid grid_;
  io::BufferPool pool_;  ///< Any thread may take from it.
};

}  // namespace mvfield::encode
