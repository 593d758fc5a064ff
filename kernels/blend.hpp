// What the temporal filter asks of a back end. blend_rules.hpp has its arithmetic.
#pragma once

#include "kernels/blend_rules.hpp"
#include "kernels/planes.hpp"

namespace mvfield::kernels {

inline constexpr int kBlendBlock = 16;  ///< The side of the luma blocks that have a vector each.

/// One plane of a frame and of its neighbours, with the motion between them. Chroma is predicted
/// with luma's filter, to a quarter of its own sample.
struct Neighbourhood {
  search::Rules rules;  ///< Its depth is at most kBlendDepth.
  int shift_x = 0;      ///< From luma to this plane.
  int shift_y = 0;
  Size blocks;
  Component frame;  ///< These are plain.
  Component neighbours[kMostNeighbours];
  int count = 0;
  const Vector* vectors = nullptr;  ///< A grid for each neighbour.

  MVFIELD_SHARED int block_count() const { return blocks.width * blocks.height; }

  /// The block nearest to a sample.
  MVFIELD_SHARED int block_at(int x, int y) const {
    return search::clamp((y << shift_y) / kBlendBlock, 0, blocks.height - 1) * blocks.width +
           search::clamp((x << shift_x) / kBlendBlock, 0, blocks.width - 1);
  }

  MVFIELD_SHARED Vector vector_at(int neighbour, int x, int y) const {
    const Vector luma = vectors[neighbour * block_count() + block_at(x, y)];
    return search::vector_of((luma.x + (1 << shift_x >> 1)) >> shift_x,
                             (luma.y + (1 << shift_y >> 1)) >> shift_y);
  }

  MVFIELD_SHARED int sample(int x, int y) const {
    return search::extended_sample(frame, frame.size, {}, x, y);
  }
};

/// Beyond the plane, the frame is extended, and no prediction differs from it.
struct Blend {
  Neighbourhood around;
  BlendShare shares[kMostNeighbours];
  BlendRule rule;
  const BlendTuning* tunings = nullptr;  ///< For each block.
  Component source;                      ///< The frame with all its bits.
  Component to;
  int depth = 8;  ///< Of those two.

  /// For the tile from (x, y): the mildest of the blocks that it touches.
  MVFIELD_SHARED BlendTuning tuning_at(int x, int y) const {
    BlendTuning mildest{UINT16_MAX, UINT16_MAX};
    for (int i = 0; i < 4; ++i) {
      mildest =
          milder(mildest, tunings[around.block_at(x + i % 2 * kTileStep, y + i / 2 * kTileStep)]);
    }
    return mildest;
  }

  MVFIELD_SHARED static BlendTuning milder(BlendTuning a, BlendTuning b) {
    return {search::least(a.tolerance, b.tolerance), search::least(a.emphasis, b.emphasis)};
  }
};

/// A sample of `depth` bits, with the sum of its tiles' changes.
MVFIELD_SHARED int changed_sample(int sample, int change, int depth) {
  return search::clamp(sample + ((change * (1 << (depth - 8)) + 8) >> 4), 0, (1 << depth) - 1);
}

/// What a tile shows of the noise. Each energy is a sum of squares.
struct NoiseProbe {
  int residual = 0;  ///< Of its difference from a prediction, about the mean.
  int own = 0;       ///< Of its samples, about their mean.
  int diagonal = 0;  ///< Of a - b - c + d, over its 16 squares of four samples.
  int drift = 0;     ///< The sum of its differences from the prediction.
  int ties = 0;      ///< How many of its 32 pairs of samples are equal.
};

/// `frame` and `prediction` give the samples of the tile.
template <class Frame, class Predicted>
MVFIELD_SHARED NoiseProbe probe_tile(const Frame& frame, const Predicted& prediction) {
  NoiseProbe probe;
  std::int64_t samples = 0, differences = 0;
  for (int y = 0; y < kTileSide; y += 2) {
    for (int x = 0; x < kTileSide; x += 2) {
      const int upper = frame(x, y) - frame(x + 1, y);
      const int lower = frame(x, y + 1) - frame(x + 1, y + 1);
      probe.diagonal += (upper - lower) * (upper - lower);
      probe.ties += (upper == 0 ? 1 : 0) + (lower == 0 ? 1 : 0);
    }
  }
  for (int y = 0; y < kTileSide; ++y) {
    for (int x = 0; x < kTileSide; ++x) {
      const int sample = frame(x, y), difference = prediction(x, y) - sample;
      samples += sample, probe.own += sample * sample;
      differences += difference, probe.residual += difference * difference;
    }
  }
  probe.own -= static_cast<int>(samples * samples / kTileSamples);
  probe.residual -= static_cast<int>(differences * differences / kTileSamples);
  probe.drift = static_cast<int>(differences);
  return probe;
}

/// An even spread of tiles over a plane, once for each neighbour, or once if there is none.
struct Probing {
  Neighbourhood around;
  Size places;

  MVFIELD_SHARED int place_count() const { return places.width * places.height; }
  MVFIELD_SHARED int count() const { return place_count() * search::greatest(around.count, 1); }

  MVFIELD_SHARED Rect tile(int probe) const {
    const int place = probe % place_count();
    const Size size = around.frame.size;
    return {(2 * (place % places.width) + 1) * size.width / (2 * places.width) & -kTileSide,
            (2 * (place / places.width) + 1) * size.height / (2 * places.height) & -kTileSide,
            kTileSide, kTileSide};
  }
};

/// Each function takes the planes of one frame, which share their vectors. Those and the tunings
/// lie on the host. It returns when its work is done.
class BlendKernels {
 public:
  BlendKernels() = default;
  BlendKernels(const BlendKernels&) = delete;
  BlendKernels& operator=(const BlendKernels&) = delete;
  virtual ~BlendKernels() = default;

  virtual void blend(std::span<const Blend> planes) = 0;
  /// The probes come plane by plane.
  virtual void probe(std::span<const Probing> planes, std::span<NoiseProbe> probes) = 0;
};

}  // namespace mvfield::kernels
