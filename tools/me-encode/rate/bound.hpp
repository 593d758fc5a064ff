// x265 cannot take a frame back, so whether one fits the decoder's buffer must be known before.
#pragma once

#include "tools/me-encode/decide/decider.hpp"

namespace mvfield::encode {

/// More bits than x265 will spend on the frame, and usually about twice as many. It transforms the
/// residual of every plane, from cruder predictions than x265's.
double bits_at_most(const Scene& scene, const Coding& coding);

/// The picture with half its contrast, for a key frame that is too large at every QP.
io::Image faded(const io::Image& image, io::BufferPool& pool);

}  // namespace mvfield::encode
