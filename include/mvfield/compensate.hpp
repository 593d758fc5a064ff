// Builds the picture that a field predicts. The prediction lies where the references do: on the
// host, or in the memory of the GPU that found the field.
#pragma once

#include "mvfield/field.hpp"
#include "mvfield/picture.hpp"

namespace mvfield {

/// Predicts the field's blocks (with partitions, its split) from `reference`, with the filter, the
/// edge rule and the weight of the search. Overlapping blocks are blended. `format` has the size
/// and depth of the search, and any chroma. A null plane is left out.
void compensate(const Format& format, const Field& field, const PictureView& reference,
                const MutablePicture& prediction);

/// The same for a field from Estimator::refine_jointly().
void compensate(const Format& format, const Field& joint, const PictureView& first_reference,
                const PictureView& second_reference, const MutablePicture& prediction);

}  // namespace mvfield
