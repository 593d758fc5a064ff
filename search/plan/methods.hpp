// The published methods, the hierarchical one, and the presets that tune it.
#pragma once

#include "mvfield/settings.hpp"
#include "search/plan/builder.hpp"
#include "search/plan/moves.hpp"

namespace mvfield::search {

/// The whole-pixel moves of a published method: any but `hier` and `full`.
Moves moves_of(Method method, int range);

/// `rough` is for seeds that an exhaustive search follows, which finds what they miss.
enum class Effort : std::uint8_t { rough, quick, thorough };

/// The level at which a pyramid starts.
int top_level(const Builder& builder);

/// The 8x8 blocks that every coarse level uses.
Shape coarse_shape(int level);

/// Searches from the top of the pyramid down to `last_level`, or just the top if that is lower.
Slot add_pyramid(Builder& builder, int last_level, Effort effort);

/// Whole-pixel vectors that are good enough to predict from, at the least effort.
Slot add_rough_search(Builder& builder, const Shape& shape);

/// The whole hierarchical search for one shape.
Slot add_hierarchy(Builder& builder, Preset preset, const Shape& shape, int precision, Slot target);

/// Searches the other shapes of a tree, which start from its finished 16x16 blocks.
void add_partitions(Builder& builder, std::span<const Slot> shapes);

/// Refines whole-pixel vectors to the builder's precision, keeping their predictors.
Slot add_fractions(Builder& builder, Slot whole, Slot target);

/// A 1080p picture has 270 of these, so a few pairs fill a GPU. They are tall because two of a
/// predictor's three neighbours are in the row above.
inline constexpr Size kPatch{4, 8};

}  // namespace mvfield::search
