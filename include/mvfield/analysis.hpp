// What fields say about a video. None of it changes a vector.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "mvfield/estimator.hpp"

namespace mvfield {

/// The similarity transform, about the picture's centre c, that best explains a field: the point p
/// of the frame comes from c + zoom * rotate(p - c) + pan in the reference.
struct GlobalMotion {
  double pan_x = 0;  ///< Pixels.
  double pan_y = 0;
  double zoom = 1;
  double rotation = 0;  ///< Degrees, clockwise on the screen.
  double inliers = 0;   ///< The share of blocks that follow it.
};

/// Follows the largest group of blocks that move as one. With Settings::intra, flat blocks and
/// those that found no match have no say. Without such a group, there is no motion and no inlier.
GlobalMotion global_motion(const Field& field);

struct MotionStats {
  GlobalMotion global;
  double mean = 0;  ///< Of the lengths of the blocks' motions, in heights of a pixel.
  double percentile_95 = 0;
};

/// `pixel_aspect` is a pixel's width over its height.
MotionStats motion_stats(const Field& field, double pixel_aspect = 1);

struct FrameStats {
  bool scene_cut = false;    ///< The frame is the first of a new shot.
  double badly_matched = 0;  ///< The share of blocks that the previous frame does not explain.
  GlobalMotion motion;
  Weight weight;  ///< The change of brightness from the previous frame, for 8-bit samples.
  /// The error that the previous frame leaves, over that which an unrelated picture leaves. It is
  /// near 1 at a cut or a flash. Of two frames alone, scene_cut is set above 0.71.
  double novelty = 0;
  double mean_motion = 0;  ///< These two are as in MotionStats.
  double motion_95 = 0;
};

/// Describes frames with a search of its own, so that the answer does not depend on the block size,
/// metric or depth of any other. The pictures lie on the host, or all on its GPU.
class SceneAnalyser {
 public:
  /// The frames round one that tell a cut from a flash, a fade or noise. Fewer will do.
  static constexpr int kFramesBefore = 5;
  static constexpr int kFramesAfter = 4;

  explicit SceneAnalyser(const Format& format, const Execution& execution = {});
  /// A copy for pixels whose width over their height is not 1.
  SceneAnalyser with_pixel_aspect(double aspect) const;

  FrameStats analyse(const PictureView& frame, const PictureView& previous) const;
  /// For each of a run of frames but its first. That is quicker, above all on a GPU.
  std::vector<FrameStats> analyse(std::span<const PictureView> frames) const;
  /// For `count` of them, from `first` on, which is at least 1.
  std::vector<FrameStats> analyse(std::span<const PictureView> frames, int first, int count) const;

  /// FrameStats::scene_cut alone, in a fraction of the time.
  bool is_cut(const PictureView& frame, const PictureView& previous) const;
  /// The same for one of a run. Unless that is `complete`, the answer is empty if it depends on
  /// frames that are yet to come. For most frames it does not.
  std::optional<bool> is_cut(std::span<const PictureView> frames, int frame, bool complete) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// Writes a vector for each pixel: x then y, in pixels, in raster order. Without overlap, a pixel
/// takes its block's vector. With overlap, it takes a blend of the blocks around it, less their
/// strays. The field of a region defines only the pixels of its blocks.
void dense_flow(const Field& field, std::span<float> flow);
/// The same for a field that was stored: every block of `grid` in raster order or, if they do not
/// overlap, any blocks of its picture.
void dense_flow(const Grid& grid, std::span<const Block> blocks, std::span<float> flow);

/// A field's costs beside the least that an exhaustive search finds, over sampled blocks.
struct Audit {
  std::int64_t blocks = 0;
  std::int64_t optimal = 0;  ///< Blocks for which the exhaustive search found nothing cheaper.
  std::uint64_t cost = 0;
  std::uint64_t least_cost = 0;
  std::uint64_t worst_excess = 0;

  Audit& operator+=(const Audit& other);
};

/// Measures how far the fields of a search with `settings` are from optimal.
class Auditor {
 public:
  Auditor(const Format& format, const Settings& settings, const Execution& execution = {});
  /// Searches up to `samples` evenly spread blocks exhaustively, each with its own predictor. With
  /// Settings::partitions, they are of the 16x16 layer.
  Audit audit(const PictureView& frame, const PictureView& reference, const Field& field,
              int samples) const;

 private:
  Estimator estimator_;
};

}  // namespace mvfield
