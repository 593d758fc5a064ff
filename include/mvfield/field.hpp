// The result of a search.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "mvfield/geometry.hpp"
#include "mvfield/match.hpp"
#include "mvfield/settings.hpp"

namespace mvfield {

namespace detail {
class Engine;
struct FieldState;
struct LayerState;
}  // namespace detail

/// Everything known about one block.
struct Block {
  Rect area;
  Match match;
  std::uint64_t intra_cost = 0;  ///< With Settings::intra.
  bool consistent = false;       ///< With Settings::consistency.
  friend constexpr bool operator==(const Block&, const Block&) = default;
};

/// A match for each block of a uniform grid. It is a view, valid while its Field lives.
class Layer {
 public:
  explicit Layer(const detail::LayerState& state) : state_(&state) {}

  const Grid& grid() const;
  std::span<const Match> matches() const;
  /// Writes the vectors alone, 4 bytes for each block.
  void copy_vectors(std::span<Vector> vectors) const;
  /// The matches in the GPU's memory, or null on a CPU. Known as soon as submit() returns.
  const Match* device_matches() const;
  Block block(int index) const;

 private:
  const detail::LayerState* state_;
};

/// A cheap, shared handle. The storage returns to the estimator when the last copy goes.
class Field {
 public:
  Field() = default;
  explicit Field(std::shared_ptr<const detail::FieldState> state) : state_(std::move(state)) {}
  explicit operator bool() const { return state_ != nullptr; }

  /// Those of the search, with the preset's choices filled in.
  const Settings& settings() const;

  /// The best match of each block: with Settings::partitions, of each root.
  Layer best() const { return layer(0); }
  const Grid& grid() const { return best().grid(); }
  std::span<const Match> matches() const { return best().matches(); }

  /// The layers, by what was asked for:
  /// - Settings::candidates: the ranks, best first. One that nothing filled costs kNoCost.
  /// - Settings::partitions: 64x64, 64x32, 32x64, 32x32, 32x16, 16x32, 16x16, 16x8, 8x16, 8x8.
  ///   A root of 32 or 16 starts at its own size.
  /// - Estimator::refine_jointly(): the vectors into the first and the second reference.
  int layer_count() const;
  Layer layer(int index) const;
  /// Whether it comes from Estimator::refine_jointly().
  bool is_joint() const;

  /// How much more the runner-up costs, or kNoCost if there is none. Needs two candidates or more.
  std::uint64_t margin(int block) const;

  /// With Settings::partitions, the cheapest split of each tree: the roots in raster
  /// order, and their parts in Z order.
  std::span<const Block> split() const;

  /// With Settings::fades or Pair::weight, the weight of the reference (for a joint field, of
  /// either one).
  Weight weight(int reference = 0) const;

  /// Distortions computed, over all stages. Unlike the matches, it depends on the back end.
  std::uint64_t candidates_scored() const;
  /// Hints that broke the range or the edge rule for a block that they cover.
  int skipped_hints() const;

 private:
  friend class detail::Engine;
  const detail::FieldState& state() const;
  std::shared_ptr<const detail::FieldState> state_;
};

}  // namespace mvfield
